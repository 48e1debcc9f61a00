//! The endpoint model.

use chrono::{DateTime, Utc};

use super::{AuthKind, DeliverySettings};
use crate::auth::{Principal, WorkspaceRead};
use crate::catalog::VersionsByType;
use crate::crypto::keyring::Keyring;
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey, RowVersion};

/// An endpoint as its owner sees it, without secrets or header values.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) key: EndpointKey,
    pub id: EndpointId,
    pub url: String,
    pub description: String,
    /// `None` while it is enabled.
    pub disabled_reason: Option<DisabledReason>,
    /// Event type names and wildcards. `None` subscribes to all types that are not opt-in.
    pub event_types: Option<Vec<String>>,
    /// `None` subscribes to all channels, and to events that have none.
    pub channels: Option<Vec<String>>,
    /// Automatic pins can apply too, so read its pins through [`Self::to_pins`].
    pub own_versions: VersionsByType,
    pub(super) automatic_pin_number: i64,
    pub settings: DeliverySettings,
    pub receiver_auth_kind: Option<AuthKind>,
    pub header_names: Vec<String>,
    /// The time of the first failure since the last success.
    pub failing_since: Option<DateTime<Utc>>,
    /// The time of the next probe, while the receiver is down.
    pub probe_at: Option<DateTime<Utc>>,
    /// The end of the pause that the receiver requested with `Retry-After`. It may be in the past.
    pub throttled_until: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// Why an endpoint receives no attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DisabledReason {
    /// Its owner disabled it.
    Paused,
    /// The receiver responded with 410.
    Gone,
    /// All attempts failed for `HOOKYARD_DISABLE_AFTER`.
    Failing,
}

/// An endpoint with the stored fields that never leave this module.
pub(super) struct EndpointRecord {
    pub endpoint: Endpoint,
    pub keyring: Keyring,
    pub encrypted_credential: Option<Vec<u8>>,
    pub encrypted_header_values: Option<Vec<u8>>,
    /// Incremented when the health is reset. Attempts from an earlier generation do not affect it.
    pub health_generation: i32,
    pub version: RowVersion,
    /// The database's clock when the row was read.
    pub loaded_at: DateTime<Utc>,
}

/// An endpoint's key, together with the permission to read the endpoint and its deliveries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EndpointRef {
    permission: WorkspaceRead,
    key: i64,
}

impl Endpoint {
    pub fn key(&self) -> EndpointKey {
        self.key
    }

    /// Returns a reference to this endpoint, if `principal` is allowed to read it.
    pub fn to_ref(&self, principal: &Principal) -> Result<EndpointRef> {
        let permission = principal.require_workspace_read(self.key.workspace)?;
        Ok(EndpointRef::new(permission, self.key.key))
    }
}

/// Returns `url` for the audit log. The query is omitted because it can contain a secret.
pub(super) fn remove_query(url: &str) -> &str {
    match url.split_once('?') {
        Some((base, _query)) => base,
        None => url,
    }
}

impl EndpointRef {
    /// Refers to the endpoint with `key` in the workspace of `permission`.
    pub fn new(permission: WorkspaceRead, key: i64) -> Self {
        Self { permission, key }
    }

    pub fn permission(self) -> WorkspaceRead {
        self.permission
    }

    pub fn key(self) -> EndpointKey {
        EndpointKey::new(self.permission.workspace(), self.key)
    }
}
