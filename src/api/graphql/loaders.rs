//! Batches the lookups of one request, so that a field of a list's items costs one SQL query in
//! total instead of one per item.
//!
//! The type of a key selects the service method that loads it. Resolvers call `context.load(key)`.
//! List each field that does so in `validation::field_costs`.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use async_graphql::dataloader::{DataLoader, Loader};
use async_graphql::runtime::{Timer, TokioSpawner};

use super::budget::DatabaseBudget;
use crate::api::App;
use crate::auth::WorkspaceRead;
use crate::deliveries::{
    Attempt, AttemptsQuery, BacklogQuery, Delivery, DeliveryRef, EndpointDeliveriesQuery,
    EndpointStatistics, EventDeliveriesQuery, EventRef, StatisticsQuery,
};
use crate::endpoints::{Endpoint, EndpointRef};
use crate::error::{Error, Result};
use crate::events::{DeliveryVersionQuery, Event, EventIdQuery, EventListQuery, PayloadQuery};
use crate::pagination::Page;
use crate::workflows::RunBodyRef;
use crate::workspaces::Workspace;

/// Passes each batch of keys to a service.
pub struct ServiceLoader {
    app: Arc<App>,
    budget: Arc<DatabaseBudget>,
}

pub fn create_data_loader(app: Arc<App>, budget: Arc<DatabaseBudget>) -> DataLoader<ServiceLoader> {
    let timer = BatchTimer(budget.clone());
    DataLoader::new(
        ServiceLoader { app, budget },
        TokioSpawner::current(),
        timer,
    )
}

/// Keeps a batch open until the request's earlier queries have started. Otherwise the rows of each
/// of those queries would get a batch of their own.
struct BatchTimer(Arc<DatabaseBudget>);

impl Timer for BatchTimer {
    fn delay(&self, duration: Duration) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        let budget = self.0.clone();
        Box::pin(async move {
            tokio::time::sleep(duration).await;
            drop(budget.acquire_permit().await);
        })
    }
}

/// Implements [`Loader`] for each line of the form `Key => Value, service.method;`.
macro_rules! impl_loaders {
    ($($key:ty => $value:ty, $service:ident.$method:ident;)*) => {$(
        impl Loader<$key> for ServiceLoader {
            type Value = $value;
            type Error = Error;

            async fn load(&self, keys: &[$key]) -> Result<HashMap<$key, $value>> {
                self.budget.run_query(self.app.$service.$method(keys)).await
            }
        }
    )*};
}

impl_loaders! {
    WorkspaceRead => Workspace, workspaces.load;

    EventRef => Arc<Event>, events.load;
    EventIdQuery => EventRef, events.find;
    EventListQuery => Page<Arc<Event>>, events.list;
    PayloadQuery => String, events.load_payloads;
    DeliveryVersionQuery => String, events.load_delivery_versions;

    DeliveryRef => Delivery, deliveries.load;
    EndpointDeliveriesQuery => Page<Delivery>, deliveries.list_for_endpoints;
    EventDeliveriesQuery => Page<Delivery>, deliveries.list_for_events;
    AttemptsQuery => Vec<Attempt>, deliveries.load_attempts;
    StatisticsQuery => EndpointStatistics, deliveries.load_statistics;
    BacklogQuery => i64, deliveries.count_backlogs;

    RunBodyRef => String, workflows.load_run_bodies;
}

/// Many deliveries can refer to one large endpoint, so they share it instead of copying it.
impl Loader<EndpointRef> for ServiceLoader {
    type Value = Arc<Endpoint>;
    type Error = Error;

    async fn load(&self, keys: &[EndpointRef]) -> Result<HashMap<EndpointRef, Arc<Endpoint>>> {
        let endpoints = self.budget.run_query(self.app.endpoints.load(keys)).await?;
        let entries = endpoints.into_iter();
        Ok(entries
            .map(|(key, endpoint)| (key, Arc::new(endpoint)))
            .collect())
    }
}
