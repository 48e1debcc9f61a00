//! Creates the services, and connects them to each other and to the worker.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::mpsc;

use super::pools::Pools;
use super::storage::Storage;
use crate::api::{App, MemoryBudget};
use crate::auth::{Authenticator, AuthenticatorConfig, Sessions, Tokens};
use crate::catalog::{self, Catalog, Definition};
use crate::compute::ComputePool;
use crate::config::Config;
use crate::crypto::Vault;
use crate::database::Database;
use crate::deliveries::{Deliveries, PrefetchedDelivery, queue};
use crate::endpoints::address_policy::AddressPolicy;
use crate::endpoints::{Endpoints, EndpointsConfig};
use crate::error::Error;
use crate::events::Events;
use crate::notifier::{self, NotificationReceiver};
use crate::redelivery::Redelivery;
use crate::worker::PREFETCH_CHANNEL_CAPACITY;
use crate::workflows::Workflows;
use crate::workspaces::Workspaces;

/// The services, and the worker's ends of their channels.
pub struct Services {
    pub app: Arc<App>,
    pub notification_receiver: NotificationReceiver,
    pub prefetch_receiver: mpsc::Receiver<Vec<PrefetchedDelivery>>,
}

impl Services {
    /// Creates the services on a migrated database. `local_url` is the default public URL.
    pub async fn start(
        config: &Config,
        storage: &Storage,
        pools: &Pools,
        address_policy: Arc<AddressPolicy>,
        initial_catalog: Option<&[Definition]>,
        local_url: &str,
    ) -> Result<Self> {
        let database = pools.queries.clone();
        let old_master_key = storage.old_master_key.as_ref();
        let vault = Arc::new(Vault::unlock(&database, &storage.master_key, old_master_key).await?);
        let catalog = load_catalog(&pools.lookups, initial_catalog)
            .await
            .map_err(Error::into_cause)?;
        let (notifier, notification_receiver) = notifier::channel();
        let (prefetch_sender, prefetch_receiver) = mpsc::channel(PREFETCH_CHANNEL_CAPACITY);

        let public_url = config
            .public_url
            .as_ref()
            .map_or(local_url, url::Url::as_str);
        let public_url = public_url.trim_end_matches('/').to_owned();
        let authenticator_config = AuthenticatorConfig {
            operator_token: storage.operator_token.clone(),
            requests_per_minute: config.token_requests_per_minute,
        };
        let authenticator = Arc::new(Authenticator::new(
            pools.lookups.clone(),
            &authenticator_config,
        ));
        let deliveries = Arc::new(Deliveries::new(
            database.clone(),
            vault.clone(),
            notifier.clone(),
        ));

        let app = App {
            tokens: Tokens {
                database: database.clone(),
                vault: vault.clone(),
                authenticator: authenticator.clone(),
            },
            sessions: Sessions::new(database.clone(), authenticator.clone()),
            workspaces: Workspaces {
                database: database.clone(),
                vault: vault.clone(),
                authenticator: authenticator.clone(),
                notifier: notifier.clone(),
            },
            endpoints: Endpoints {
                config: EndpointsConfig {
                    brand: config.brand.to_header_word(),
                    default_body_signature: config.body_signature,
                },
                database: database.clone(),
                vault: vault.clone(),
                catalog: catalog.clone(),
                address_policy,
                notifier: notifier.clone(),
                on_health_reset: |transaction, endpoint| {
                    Box::pin(queue::make_retries_due(transaction, endpoint))
                },
            },
            events: Events::start(
                database.clone(),
                &pools.ingest,
                vault.clone(),
                catalog.clone(),
                deliveries.clone(),
                notifier.clone(),
                &prefetch_sender,
            ),
            redelivery: Arc::new(Redelivery {
                database: database.clone(),
                catalog: catalog.clone(),
                deliveries: deliveries.clone(),
                notifier: notifier.clone(),
            }),
            workflows: Arc::new(Workflows::start(
                database.clone(),
                pools.ingest.clone(),
                pools.lookups.clone(),
                vault.clone(),
                notifier,
                public_url.clone(),
            )),
            public_url,
            compute: Arc::new(ComputePool::start(
                pools.monitor.clone(),
                catalog::VALIDATION_STACK_BYTES,
            )?),
            memory: MemoryBudget::new(config.body_memory_mib),
            database_monitor: pools.monitor.clone(),
            vault,
            authenticator,
            catalog,
            deliveries,
        };
        Ok(Self {
            app: Arc::new(app),
            notification_receiver,
            prefetch_receiver,
        })
    }
}

/// Loads the catalog, after storing `initial_catalog` if the database has never had one.
async fn load_catalog(
    database: &Database,
    initial_catalog: Option<&[Definition]>,
) -> Result<Arc<Catalog>, Error> {
    if let Some(definitions) = initial_catalog {
        if catalog::initialize_if_new(database, definitions).await? {
            tracing::info!(definitions = definitions.len(), "initialized the catalog");
        } else {
            tracing::info!(
                "HOOKYARD_CATALOG is ignored, because this database already has a catalog: \
                 change it with `hookyard catalog apply`"
            );
        }
    }
    let catalog = Catalog::load(database.clone()).await?;
    if catalog.snapshot().await?.types().is_empty() {
        tracing::warn!(
            "the catalog is empty, so no event can be published: run `hookyard catalog apply`, \
             or start with HOOKYARD_CATALOG set to a directory, `filed` or `fillo`"
        );
    }
    Ok(Arc::new(catalog))
}
