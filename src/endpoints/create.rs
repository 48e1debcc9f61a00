//! Creates an endpoint.

use tracing::instrument;

use super::endpoint::remove_query;
use super::headers::{self, Header, ReceiverAuth};
use super::pins::{EventVersion, validate_pins};
use super::store::endpoints::{self as store, NewRecord};
use super::subscription::{normalize_channels, normalize_event_types};
use super::{DeliverySettings, Endpoint, Endpoints, validate_description};
use crate::audit::{Action, NewEntry};
use crate::auth::WorkspaceAdmin;
use crate::crypto::SigningSecret;
use crate::crypto::keyring::Keyring;
use crate::error::Result;
use crate::ids::EndpointId;
use crate::workspaces::quota::{self, Resource};

/// The input of [`Endpoints::create`].
pub struct NewEndpoint {
    pub url: String,
    pub description: String,
    pub event_types: Option<Vec<String>>,
    pub channels: Option<Vec<String>>,
    pub pins: Vec<EventVersion>,
    /// A signing secret imported from another service. Without it, one is generated.
    pub secret: Option<String>,
    pub settings: DeliverySettings,
    pub receiver_auth: Option<ReceiverAuth>,
    pub headers: Vec<Header>,
}

impl Endpoints {
    /// Creates an enabled endpoint, and returns it with its signing secret.
    #[instrument(name = "endpoints.create", level = "debug", skip_all)]
    pub async fn create(
        &self,
        permission: &WorkspaceAdmin,
        input: NewEndpoint,
    ) -> Result<(Endpoint, SigningSecret)> {
        let workspace = permission.workspace();
        let url = self.validate_url(&input.url)?;
        validate_description(&input.description)?;
        input.settings.validate()?;
        let catalog = self.catalog.snapshot().await?;
        let event_types = normalize_event_types(&catalog, workspace, input.event_types)?;
        let own_versions = validate_pins(&catalog, &input.pins)?;
        let secret = SigningSecret::parse_or_generate(input.secret.as_deref())?;
        let channels = normalize_channels(input.channels)?;
        if let Some(auth) = &input.receiver_auth {
            headers::validate_credential(auth)?;
        }
        headers::validate_headers(&input.headers, &self.config.brand)?;
        let receiver_auth_kind = input.receiver_auth.as_ref().map(|auth| auth.kind);
        let header_names = headers::collect_names(&input.headers);
        headers::validate_no_auth_conflict(receiver_auth_kind, &header_names)?;

        let id = EndpointId::generate();
        let record = NewRecord {
            workspace,
            id,
            url,
            description: input.description,
            event_types,
            channels,
            own_versions,
            automatic_pin_number: catalog.automatic_pin_number,
            settings: input.settings,
            receiver_auth_kind,
            header_names,
            encrypted_credential: input
                .receiver_auth
                .map(|auth| headers::encrypt_credential(&self.vault, id, &auth)),
            encrypted_header_values: headers::encrypt_values(&self.vault, id, &input.headers),
            keyring: Keyring::new(&self.vault, id.0, &secret),
        };

        let audit_entry = NewEntry {
            actor: &permission.actor(),
            action: Action::EndpointCreated,
            detail: remove_query(&record.url),
        };
        let pool = self.database.pool();
        let Some(endpoint) = store::insert(&pool, &record, &audit_entry).await? else {
            return Err(quota::explain_rejection(&pool, workspace, Resource::Endpoint).await);
        };
        Ok((endpoint, secret))
    }
}
