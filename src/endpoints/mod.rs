//! Webhook endpoints: their URLs, subscriptions, settings, secrets and health.

pub mod address_policy;
mod config;
mod create;
mod edit;
mod endpoint;
mod headers;
pub mod health;
mod pins;
mod rotate;
mod settings;
mod store;
mod subscription;
mod update;

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use sqlx::PgConnection;
use tracing::instrument;

use self::address_policy::AddressPolicy;
pub use self::config::{EndpointConfig, load_configs};
pub use self::create::NewEndpoint;
use self::endpoint::remove_query;
pub use self::endpoint::{DisabledReason, Endpoint, EndpointRef};
pub use self::headers::{AuthKind, Header, ReceiverAuth};
pub use self::pins::{EventVersion, PinChange};
pub use self::settings::{DeliverySettings, DeliverySettingsPatch, MAX_TIMEOUT_SECONDS};
pub use self::store::endpoints::{count_existing, load_pins};
pub use self::store::health::{
    LockedHealth, filter_auto_disabled, lock_health, lock_with_deferred_report, probe_now,
    save_health,
};
pub use self::store::subscriptions::{SubscriberQuery, Subscribers, find_subscribers};
pub use self::update::EndpointPatch;
use crate::audit::Action;
use crate::auth::{GlobalRead, WorkspaceAdmin, WorkspaceRead};
use crate::catalog::Catalog;
use crate::crypto::Vault;
use crate::database::{Database, Transaction, collect_column};
use crate::error::{Error, Result};
use crate::ids::{EndpointId, EndpointKey};
use crate::notifier::Notifier;
use crate::pagination::{Page, PageRequest};
use crate::validation::validate_text;
use crate::workspaces::quota::{self, Resource};
use crate::workspaces::{PurgeTarget, purge_queue};

const MAX_DESCRIPTION_CHARS: usize = 4096;

/// Also the error for another workspace's endpoint, so that its existence is not revealed.
pub const NOT_FOUND: Error = Error::NotFound("Webhook endpoint");

/// Runs in the transaction of an update that resets an endpoint's health.
///
/// The server sets it to make the endpoint's retries due. It is a hook because the queue belongs to
/// `deliveries`, which depends on this module.
pub type HealthResetHook = for<'a> fn(
    &'a mut Transaction,
    EndpointKey,
) -> Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

pub struct EndpointsConfig {
    /// Custom headers must not start with `X-<brand>-`.
    pub brand: String,
    /// Applies to endpoints that do not set `bodySignature`.
    pub default_body_signature: bool,
}

/// The service that manages endpoints.
pub struct Endpoints {
    pub config: EndpointsConfig,
    pub database: Database,
    pub vault: Arc<Vault>,
    pub catalog: Arc<Catalog>,
    pub address_policy: Arc<AddressPolicy>,
    pub notifier: Notifier,
    pub on_health_reset: HealthResetHook,
}

impl Endpoints {
    /// Finds an endpoint by its public id.
    #[instrument(name = "endpoints.find", level = "debug", skip_all)]
    pub async fn find(&self, permission: &WorkspaceRead, id: &str) -> Result<Option<Endpoint>> {
        let Some(id) = EndpointId::parse(id) else {
            return Ok(None);
        };
        let pool = self.database.pool();
        let record = store::endpoints::find_record(&pool, permission.workspace(), id).await?;
        Ok(record.map(|record| record.endpoint))
    }

    /// Loads many endpoints with one query. Deleted endpoints are omitted.
    #[instrument(name = "endpoints.load", level = "debug", skip_all)]
    pub async fn load(&self, references: &[EndpointRef]) -> Result<HashMap<EndpointRef, Endpoint>> {
        let keys = collect_column(references, |reference| reference.key());
        let mut transaction = self.database.begin_indexed_read().await?;
        let records = store::endpoints::load(&mut transaction, &keys).await?;

        let references_by_key: HashMap<_, _> = keys.iter().zip(references).collect();
        let mut endpoints = HashMap::new();
        for record in records {
            endpoints.insert(*references_by_key[&record.endpoint.key()], record.endpoint);
        }
        Ok(endpoints)
    }

    #[instrument(name = "endpoints.list", level = "debug", skip_all)]
    pub async fn list(
        &self,
        permission: &WorkspaceRead,
        page: PageRequest,
    ) -> Result<Page<Endpoint>> {
        let workspace = permission.workspace();
        let range = page.into_range(&self.vault.cursors, "Webhook endpoint", workspace)?;
        let endpoints = store::endpoints::list(&self.database.pool(), workspace, &range).await?;
        Ok(range.build_page(&self.vault.cursors, endpoints, |endpoint| endpoint.key.key))
    }

    /// Lists the endpoints of all workspaces whose latest attempt failed, except paused ones.
    #[instrument(name = "endpoints.list_failing", level = "debug", skip_all)]
    pub async fn list_failing(&self, _: &GlobalRead, page: PageRequest) -> Result<Page<Endpoint>> {
        let range = page.into_range(&self.vault.cursors, "Webhook endpoint", 0)?;
        let endpoints = store::endpoints::list_failing(&self.database.pool(), &range).await?;
        Ok(range.build_page(&self.vault.cursors, endpoints, |endpoint| endpoint.key.key))
    }

    /// Deletes an endpoint. Its deliveries are purged in the background.
    #[instrument(name = "endpoints.delete", level = "debug", skip_all)]
    pub async fn delete(&self, permission: &WorkspaceAdmin, id: &str) -> Result<()> {
        let id = EndpointId::parse(id).ok_or(NOT_FOUND)?;
        let workspace = permission.workspace();

        let mut transaction = self.database.begin().await?;
        quota::release(&mut transaction, workspace, Resource::Endpoint).await?;
        let endpoint = store::endpoints::delete(&mut transaction, workspace, id)
            .await?
            .ok_or(NOT_FOUND)?;
        let purge_target = PurgeTarget::Endpoint(endpoint.key.key);
        purge_queue::schedule(&mut transaction, workspace, purge_target).await?;
        let detail = remove_query(&endpoint.url);
        record_change(
            &mut transaction,
            permission,
            Action::EndpointDeleted,
            id,
            detail,
        )
        .await?;
        transaction.commit().await?;

        self.notifier.record_endpoint_change();
        Ok(())
    }

    /// Returns the trimmed URL, if the address policy allows it.
    fn validate_url(&self, url: &str) -> Result<String> {
        let url = url.trim();
        self.address_policy.parse_destination(url)?;
        Ok(url.to_owned())
    }
}

fn validate_description(description: &str) -> Result<()> {
    validate_text("description", description, MAX_DESCRIPTION_CHARS)
}

/// Records an administrator's change to an endpoint in the audit log.
pub async fn record_change(
    connection: &mut PgConnection,
    permission: &WorkspaceAdmin,
    action: Action,
    id: EndpointId,
    detail: &str,
) -> Result<()> {
    permission
        .actor()
        .record(connection, permission.workspace(), action, id, detail)
        .await
}
