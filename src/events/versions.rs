//! Finds the version of an event that each delivery has.

use std::collections::HashMap;

use tracing::instrument;

use super::store::query as store;
use super::{Event, Events};
use crate::catalog::{Pins, Snapshot};
use crate::database::collect_column;
use crate::deliveries::{self, DeliveryRef, DeliveryStatus};
use crate::endpoints;
use crate::error::Result;

/// Selects the version of one delivery.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeliveryVersionQuery(pub DeliveryRef);

impl Events {
    /// Loads the version of each finished delivery's final attempt, and the version that each
    /// pending one would be sent in now.
    #[instrument(name = "events.load_delivery_versions", level = "debug", skip_all)]
    pub async fn load_delivery_versions(
        &self,
        queries: &[DeliveryVersionQuery],
    ) -> Result<HashMap<DeliveryVersionQuery, String>> {
        let catalog = self.catalog.snapshot().await?;
        let references = collect_column(queries, |query| query.0);
        let event_refs = collect_column(&references, |delivery| delivery.event());

        let mut transaction = self.database.begin_indexed_read().await?;
        let rows = deliveries::load_rows(&mut transaction, &references).await?;
        let events = store::load(&mut transaction, &event_refs).await?;
        let mut pending_endpoints: Vec<_> = rows
            .iter()
            .filter(|row| row.status == DeliveryStatus::Pending)
            .map(|row| row.reference.endpoint.key())
            .collect();
        pending_endpoints.sort_unstable();
        pending_endpoints.dedup();
        let pins = endpoints::load_pins(&mut transaction, &pending_endpoints).await?;

        let mut versions = HashMap::new();
        for row in &rows {
            let Some(event) = events.get(&row.reference.event()) else {
                continue;
            };
            let version = if row.status == DeliveryStatus::Pending {
                let pins = pins.get(&row.reference.endpoint.key());
                pins.and_then(|pins| select_pending_version(event, pins, &catalog))
            } else {
                row.version.as_deref()
            };
            let version = version.unwrap_or(&event.version).to_owned();
            versions.insert(DeliveryVersionQuery(row.reference), version);
        }
        Ok(versions)
    }
}

fn select_pending_version<'a>(
    event: &Event,
    pins: &'a Pins,
    catalog: &'a Snapshot,
) -> Option<&'a str> {
    if event.is_test {
        return None;
    }
    let event_type = catalog.get(&event.event_type)?;
    pins.select_version(event_type, |version| event.has_version(version))
}
