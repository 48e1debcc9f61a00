//! Loads the decrypted configuration that an attempt needs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use hyper::header::{HeaderName, HeaderValue};
use sqlx::PgConnection;

use super::endpoint::EndpointRecord;
use super::{DeliverySettings, headers, store};
use crate::catalog::Pins;
use crate::crypto::{SigningSecret, Vault};
use crate::duration::saturating_between;
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey, RowVersion};

/// An enabled endpoint's URL, settings and plaintext secrets, at the time that they were loaded.
pub struct EndpointConfig {
    pub id: EndpointId,
    pub url: String,
    /// The valid signing secrets, oldest first. There is at least one.
    pub secrets: Vec<SigningSecret>,
    pub settings: DeliverySettings,
    pub pins: Pins,
    /// The credential's header and the custom headers.
    pub headers: Vec<(HeaderName, HeaderValue)>,
    /// Identifies the health state that an attempt with this configuration applies to.
    pub health_generation: i32,
    /// The time until the next probe, while the receiver is down.
    pub probe_delay: Option<Duration>,
    /// The rest of the pause that the receiver requested.
    pub throttle_delay: Option<Duration>,
    version: RowVersion,
    next_secret_expiry: Option<DateTime<Utc>>,
}

impl EndpointConfig {
    /// Returns whether reloading would give the same configuration, if the row has `version` and
    /// the database's clock is at `now`.
    pub fn is_current(&self, version: RowVersion, now: DateTime<Utc>) -> bool {
        self.version == version
            && self.probe_delay.is_none()
            && self.throttle_delay.is_none()
            && self.next_secret_expiry.is_none_or(|expiry| expiry > now)
    }

    /// Returns `None` if a secret or header value is corrupt.
    fn decrypt(vault: &Vault, record: EndpointRecord) -> Option<Self> {
        let now = record.loaded_at;
        let secrets = record.keyring.decrypt_valid(vault, now)?;
        let headers = headers::decrypt_headers(vault, &record)?;
        let endpoint = record.endpoint;
        Some(Self {
            pins: endpoint.to_pins(),
            id: endpoint.id,
            url: endpoint.url,
            secrets,
            settings: endpoint.settings,
            headers,
            health_generation: record.health_generation,
            probe_delay: endpoint
                .probe_at
                .map(|probe_at| saturating_between(now, probe_at)),
            throttle_delay: endpoint
                .throttled_until
                .filter(|until| *until > now)
                .map(|until| saturating_between(now, until)),
            version: record.version,
            next_secret_expiry: record.keyring.next_expiry(now),
        })
    }
}

/// Loads the configurations of `keys`. Disabled, deleted and corrupt endpoints are omitted.
pub async fn load_configs(
    connection: &mut PgConnection,
    vault: &Vault,
    keys: &[EndpointKey],
) -> Result<HashMap<EndpointKey, Arc<EndpointConfig>>> {
    let mut configs = HashMap::new();
    for record in store::endpoints::load_for_delivery(connection, keys).await? {
        let key = record.endpoint.key();
        let id = record.endpoint.id;
        if let Some(config) = EndpointConfig::decrypt(vault, record) {
            configs.insert(key, Arc::new(config));
        } else {
            tracing::error!(
                endpoint = %id,
                "a secret or credential is corrupt; deliveries stay pending until it is replaced"
            );
        }
    }
    Ok(configs)
}
