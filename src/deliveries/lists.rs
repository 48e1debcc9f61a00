//! Lists the deliveries of an endpoint, or of an event.

use std::collections::HashMap;

use tracing::instrument;

use super::delivery::load_deliveries;
use super::{Deliveries, Delivery, DeliveryRef, DeliveryStatus, EventRef, store};
use crate::endpoints::EndpointRef;
use crate::error::Result;
use crate::pagination::{Page, PageRange, PageRequest};
use crate::validation::validate_text;

const MAX_FILTER_CHARS: usize = 255;

/// Selects one page of an endpoint's deliveries, newest event first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct EndpointDeliveriesQuery {
    pub(super) endpoint: EndpointRef,
    pub(super) status: Option<DeliveryStatus>,
    pub(super) event_type: Option<String>,
    pub(super) range: PageRange,
}

/// Selects one page of an event's deliveries, newest endpoint first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct EventDeliveriesQuery {
    pub(super) event: EventRef,
    pub(super) range: PageRange,
}

/// Validates the optional `eventType` argument of a list.
pub fn validate_event_type_filter(event_type: Option<&str>) -> Result<()> {
    validate_text(
        "eventType",
        event_type.unwrap_or_default(),
        MAX_FILTER_CHARS,
    )
}

impl Deliveries {
    /// Validates the arguments of [`Self::list_for_endpoints`].
    pub fn build_endpoint_query(
        &self,
        endpoint: EndpointRef,
        status: Option<DeliveryStatus>,
        event_type: Option<String>,
        page: PageRequest,
    ) -> Result<EndpointDeliveriesQuery> {
        validate_event_type_filter(event_type.as_deref())?;
        let owner = format!("endpoint/{}", endpoint.key().key);
        Ok(EndpointDeliveriesQuery {
            endpoint,
            status,
            event_type,
            range: page.into_range(&self.vault.cursors, "Delivery", owner)?,
        })
    }

    /// Validates the arguments of [`Self::list_for_events`].
    pub fn build_event_query(
        &self,
        event: EventRef,
        page: PageRequest,
    ) -> Result<EventDeliveriesQuery> {
        let owner = format!("event/{}", event.key().seq);
        Ok(EventDeliveriesQuery {
            event,
            range: page.into_range(&self.vault.cursors, "Delivery", owner)?,
        })
    }

    /// Loads the page that each query selects.
    #[instrument(name = "deliveries.list_for_endpoints", level = "debug", skip_all)]
    pub async fn list_for_endpoints(
        &self,
        queries: &[EndpointDeliveriesQuery],
    ) -> Result<HashMap<EndpointDeliveriesQuery, Page<Delivery>>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let mut matches = store::lists::find_for_endpoints(&mut transaction, queries).await?;
        let references: Vec<_> = matches.values().flatten().copied().collect();
        let deliveries = load_deliveries(&mut transaction, &references).await?;

        let mut pages = HashMap::new();
        for query in queries {
            let references = matches.remove(query).unwrap_or_default();
            let page = query
                .range
                .build_page(&self.vault.cursors, references, |reference| reference.seq);
            // A delivery's status can change between the two statements.
            let page = page.filter_map(|reference| {
                let delivery = *deliveries.get(&reference)?;
                let has_status = query.status.is_none_or(|status| status == delivery.status);
                has_status.then_some(delivery)
            });
            pages.insert(query.clone(), page);
        }
        Ok(pages)
    }

    /// Loads the page that each query selects.
    #[instrument(name = "deliveries.list_for_events", level = "debug", skip_all)]
    pub async fn list_for_events(
        &self,
        queries: &[EventDeliveriesQuery],
    ) -> Result<HashMap<EventDeliveriesQuery, Page<Delivery>>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let mut candidates = store::lists::list_endpoint_keys(&mut transaction, queries).await?;
        let mut found = HashMap::<_, Vec<_>>::new();

        // A deleted delivery leaves a page short, so each further round tries twice as many.
        let mut page_count = 1;
        while !candidates.is_empty() {
            let chunks: Vec<_> = candidates
                .iter_mut()
                .map(|(query, keys)| (*query, take_references(query, keys, page_count)))
                .collect();
            let references: Vec<_> = chunks
                .iter()
                .flat_map(|(_, chunk)| chunk)
                .copied()
                .collect();
            let deliveries = load_deliveries(&mut transaction, &references).await?;
            for (query, chunk) in chunks {
                let existing = chunk
                    .iter()
                    .filter_map(|reference| deliveries.get(reference));
                found.entry(query).or_default().extend(existing.copied());
            }
            candidates.retain(|(query, keys)| {
                !keys.is_empty() && (found[query].len() as i64) < query.range.fetch_limit()
            });
            page_count *= 2;
        }

        let get_endpoint_key = |delivery: &Delivery| delivery.reference.endpoint.key().key;
        let mut pages = HashMap::new();
        for query in queries {
            let deliveries = found.get(query).cloned().unwrap_or_default();
            let page = query
                .range
                .build_page(&self.vault.cursors, deliveries, get_endpoint_key);
            pages.insert(query.clone(), page);
        }
        Ok(pages)
    }
}

/// Removes `page_count` pages from the end of `endpoint_keys`, and returns them last first.
fn take_references(
    query: &EventDeliveriesQuery,
    endpoint_keys: &mut Vec<i64>,
    page_count: usize,
) -> Vec<DeliveryRef> {
    let count = query.range.fetch_limit() as usize * page_count;
    let event = query.event;
    endpoint_keys
        .drain(endpoint_keys.len().saturating_sub(count)..)
        .rev()
        .map(|key| DeliveryRef::new(event.permission(), key, event.key().seq))
        .collect()
}
