//! Applies a partial update to an endpoint.

use std::mem;

use tracing::instrument;

use super::endpoint::{EndpointRecord, remove_query};
use super::headers::{self, Header, ReceiverAuth};
use super::subscription::{normalize_channels, normalize_event_types};
use super::{
    DeliverySettingsPatch, DisabledReason, Endpoint, Endpoints, PinChange, validate_description,
};
use crate::audit::Action;
use crate::auth::WorkspaceAdmin;
use crate::catalog::Snapshot;
use crate::crypto::Vault;
use crate::error::{Error, Result};
use crate::ids::WorkspaceKey;

/// A change to an endpoint. `None` leaves a field unchanged, and `Some(None)` resets it.
#[derive(Clone, Default)]
pub struct EndpointPatch {
    pub url: Option<String>,
    pub description: Option<String>,
    pub enabled: Option<bool>,
    pub event_types: Option<Option<Vec<String>>>,
    pub channels: Option<Option<Vec<String>>>,
    pub pins: Option<PinChange>,
    pub settings: DeliverySettingsPatch,
    pub receiver_auth: Option<Option<ReceiverAuth>>,
    /// Replaces all custom headers.
    pub headers: Option<Vec<Header>>,
}

impl Endpoints {
    /// Applies `patch`, and resets the endpoint's health if it is enabled or gets a new URL.
    #[instrument(name = "endpoints.update", level = "debug", skip_all)]
    pub async fn update(
        &self,
        permission: &WorkspaceAdmin,
        id: &str,
        patch: EndpointPatch,
    ) -> Result<Endpoint> {
        let workspace = permission.workspace();
        let catalog = self.catalog.snapshot().await?;
        let patch = self.validate_patch(&catalog, workspace, patch)?;
        let field_names = patch.list_set_fields();

        let update = |record: &mut EndpointRecord| {
            let resets_health = patch.resets_health(&record.endpoint);
            patch.clone().apply(record, &catalog, &self.vault)?;
            if resets_health {
                record.health_generation += 1;
                record.endpoint.failing_since = None;
                record.endpoint.probe_at = None;
                record.endpoint.throttled_until = None;
            }
            let detail = patch.describe(&record.endpoint);
            Ok((Action::EndpointUpdated, detail))
        };
        let endpoint = self.edit(permission, id, update).await?;

        // Any field but the description can unblock pending deliveries.
        if field_names != ["description"] {
            self.notifier.request_queue_reread(endpoint.key());
        }
        Ok(endpoint)
    }

    /// Runs the checks that do not need the stored endpoint, and returns the normalized patch.
    fn validate_patch(
        &self,
        catalog: &Snapshot,
        workspace: WorkspaceKey,
        mut patch: EndpointPatch,
    ) -> Result<EndpointPatch> {
        if patch.is_empty() {
            return Err(Error::invalid_input_with_detail(
                "input",
                "At least one endpoint field must be updated",
                "input sets no field. A null url or enabled is ignored",
            ));
        }
        if let Some(url) = &mut patch.url {
            *url = self.validate_url(url)?;
        }
        if let Some(description) = &patch.description {
            validate_description(description)?;
        }
        if let Some(entries) = &mut patch.event_types {
            *entries = normalize_event_types(catalog, workspace, entries.take())?;
        }
        if let Some(change) = &patch.pins {
            change.validate(catalog)?;
        }
        patch.settings.validate()?;
        if let Some(channels) = &mut patch.channels {
            *channels = normalize_channels(channels.take())?;
        }
        if let Some(Some(auth)) = &patch.receiver_auth {
            headers::validate_credential(auth)?;
        }
        if let Some(custom_headers) = &patch.headers {
            headers::validate_headers(custom_headers, &self.config.brand)?;
        }
        Ok(patch)
    }
}

impl EndpointPatch {
    pub fn is_empty(&self) -> bool {
        self.list_set_fields().is_empty()
    }

    /// Returns the API names of the fields that the patch sets.
    fn list_set_fields(&self) -> Vec<&'static str> {
        let mut fields = vec![
            ("url", self.url.is_some()),
            ("description", self.description.is_some()),
            ("enabled", self.enabled.is_some()),
            ("eventTypes", self.event_types.is_some()),
            ("channels", self.channels.is_some()),
            ("eventVersions", self.pins.is_some()),
        ];
        fields.extend(self.settings.list_fields());
        fields.push(("receiverAuth", self.receiver_auth.is_some()));
        fields.push(("headers", self.headers.is_some()));
        fields
            .into_iter()
            .filter_map(|(name, is_set)| is_set.then_some(name))
            .collect()
    }

    fn changes_url(&self, endpoint: &Endpoint) -> bool {
        self.url.as_ref().is_some_and(|url| *url != endpoint.url)
    }

    /// Earlier failures no longer count after the URL changes or the endpoint is re-enabled.
    fn resets_health(&self, endpoint: &Endpoint) -> bool {
        let is_reenabled = self.enabled == Some(true) && endpoint.disabled_reason.is_some();
        is_reenabled || self.changes_url(endpoint)
    }

    fn apply(self, record: &mut EndpointRecord, catalog: &Snapshot, vault: &Vault) -> Result<()> {
        if self.changes_url(&record.endpoint) {
            self.require_write_only_fields(record)?;
        }

        let endpoint = &mut record.endpoint;
        if let Some(url) = self.url {
            endpoint.url = url;
        }
        if let Some(description) = self.description {
            endpoint.description = description;
        }
        if let Some(enabled) = self.enabled {
            endpoint.disabled_reason = (!enabled).then_some(DisabledReason::Paused);
        }
        if self.event_types.is_some() || self.pins.is_some() {
            endpoint.adopt_automatic_pins(catalog);
        }
        if let Some(change) = self.pins {
            change.apply(&mut endpoint.own_versions);
        }
        if let Some(event_types) = self.event_types {
            endpoint.event_types = event_types;
        }
        if let Some(channels) = self.channels {
            endpoint.channels = channels;
        }
        endpoint.settings = self.settings.apply(mem::take(&mut endpoint.settings));
        if let Some(auth) = self.receiver_auth {
            endpoint.receiver_auth_kind = auth.as_ref().map(|auth| auth.kind);
            record.encrypted_credential =
                auth.map(|auth| headers::encrypt_credential(vault, endpoint.id, &auth));
        }
        if let Some(custom_headers) = self.headers {
            endpoint.header_names = headers::collect_names(&custom_headers);
            record.encrypted_header_values =
                headers::encrypt_values(vault, endpoint.id, &custom_headers);
        }
        headers::validate_no_auth_conflict(endpoint.receiver_auth_kind, &endpoint.header_names)
    }

    /// Requires the patch to replace or clear each stored write-only value. Otherwise a user could
    /// read the values by changing the URL to a server of their own.
    fn require_write_only_fields(&self, record: &EndpointRecord) -> Result<()> {
        let missing_field = if record.encrypted_credential.is_some() && self.receiver_auth.is_none()
        {
            "receiverAuth"
        } else if record.encrypted_header_values.is_some() && self.headers.is_none() {
            "headers"
        } else {
            return Ok(());
        };
        let message = format!("Changing url requires {missing_field} to be given again or cleared");
        Err(Error::invalid_input(missing_field, message))
    }

    /// Describes the applied patch for the audit log, with the values of three of its fields.
    fn describe(&self, endpoint: &Endpoint) -> String {
        let descriptions: Vec<_> = self
            .list_set_fields()
            .into_iter()
            .map(|name| match (name, &self.pins) {
                ("url", _) => format!("url to {}", remove_query(&endpoint.url)),
                ("enabled", _) => format!("enabled to {}", endpoint.disabled_reason.is_none()),
                ("eventVersions", Some(change)) => change.describe(),
                _ => name.to_owned(),
            })
            .collect();
        format!("Set {}", descriptions.join(", "))
    }
}
