//! Stores and queues the events of many publish requests in one transaction.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::mpsc;
use tracing::instrument;

use super::deduplicate::{Deduplicator, NewEvent, OriginalEvent, RoutedEvent};
use super::store::insert::{self as store, EventRecord, InsertedEvents, Origin, PublishFields};
use super::validate::{Content, ValidatedEvent};
use super::{PublishError, Published};
use crate::database::{BatchHandler, BatchSize, ConnectionCache, Database, collect_column};
use crate::deliveries::queue::{QueueEntry, QueuePosition};
use crate::deliveries::{Message, PrefetchedDelivery, VersionKind};
use crate::endpoints::{self, SubscriberQuery};
use crate::error::Result;
use crate::ids::{EndpointKey, EventId};
use crate::notifier::{self, Notifier};
use crate::telemetry::metrics::METRICS;

/// Past either limit, the worker reads a batch from the queue, so that its channel stays small.
const MAX_PREFETCHED_DELIVERIES: usize = 2000;
const MAX_PREFETCHED_PAYLOAD_BYTES: usize = 256 << 10;

/// The group commit of published events.
pub struct EventBatchWriter {
    pub database: Database,
    pub connections: ConnectionCache,
    pub notifier: Notifier,
    pub prefetch_sender: mpsc::Sender<Vec<PrefetchedDelivery>>,
    /// A request is left out if one of its events exceeds an equal share of this, so that the other
    /// requests do not wait for it.
    pub max_request_deliveries: Option<usize>,
}

impl BatchHandler for EventBatchWriter {
    type Request = Arc<Vec<ValidatedEvent>>;
    /// `None` if the request exceeds `max_request_deliveries`.
    type Response = Option<Result<Vec<Published>, PublishError>>;

    fn database(&self) -> &Database {
        &self.database
    }

    fn measure_request(events: &Self::Request) -> BatchSize {
        let contents = events.iter().flat_map(|event| &event.content);
        BatchSize {
            rows: events.len(),
            bytes: contents.map(Content::count_bytes).sum(),
        }
    }

    /// First assumes that every idempotency key is new. If that is wrong, loads the events that
    /// have those keys, and tries again.
    #[instrument(name = "events.write_batch", level = "debug", skip_all)]
    async fn handle_batch(&self, requests: &[Self::Request]) -> Result<Vec<Self::Response>> {
        let started_at = Instant::now();
        let events = self.route_events(requests).await?;
        let mut originals = None;
        loop {
            let mut deduplicator = Deduplicator::new(originals.as_ref());
            let mut responses = Vec::with_capacity(requests.len());
            let mut remaining_events = events.as_slice();
            for request in requests {
                let request_events;
                (request_events, remaining_events) = remaining_events.split_at(request.len());
                let is_accepted = request_events.iter().all(has_all_subscribers);
                responses.push(is_accepted.then(|| deduplicator.add_request(request_events)));
            }

            // Until the originals are loaded, a rejection can be wrong: it may be of a duplicate.
            let are_responses_final =
                originals.is_some() || responses.iter().flatten().all(Result::is_ok);
            if are_responses_final
                && self
                    .try_commit(&deduplicator.new_events, started_at)
                    .await?
            {
                return Ok(responses);
            }
            originals = Some(self.load_originals(&events).await?);
        }
    }
}

impl EventBatchWriter {
    /// Finds the workspace and the subscribers of every event, in order.
    async fn route_events<'a>(
        &self,
        requests: &'a [Arc<Vec<ValidatedEvent>>],
    ) -> Result<Vec<RoutedEvent<'a>>> {
        let mut queries = Vec::new();
        for request in requests {
            let event_limit = self
                .max_request_deliveries
                .map(|limit| limit / request.len().max(1));
            let request_queries = request.iter().map(build_subscriber_query);
            queries.extend(request_queries.map(|query| query.with_limit(event_limit)));
        }
        let find = self
            .connections
            .run(async |connection| endpoints::find_subscribers(connection, &queries).await);
        let results = find.await?;
        Ok(requests
            .iter()
            .flat_map(|events| events.iter())
            .zip(results)
            .map(|(event, subscribers)| RoutedEvent { event, subscribers })
            .collect())
    }

    async fn load_originals(
        &self,
        events: &[RoutedEvent<'_>],
    ) -> Result<HashMap<EventId, OriginalEvent>> {
        let ids: Vec<_> = events
            .iter()
            .filter(|routed| routed.event.idempotency.is_some())
            .filter_map(|routed| Some((routed.subscribers.as_ref()?.workspace, routed.event.id)))
            .collect();
        let mut transaction = self.database.begin_indexed_read().await?;
        store::load_originals(&mut transaction, &ids).await
    }

    /// Commits the events and notifies the worker. Returns `false`, having stored nothing, if an
    /// idempotency key is taken. The subscribers were read after `routed_at`.
    async fn try_commit(&self, events: &[NewEvent<'_>], routed_at: Instant) -> Result<bool> {
        if events.is_empty() {
            return Ok(true);
        }
        let records = collect_column(events, build_record);
        let partitions = self.database.partitions();
        let insert = self
            .connections
            .run(async |connection| store::insert_events(connection, partitions, &records).await);
        let Some(inserted) = insert.await? else {
            return Ok(false);
        };
        METRICS.events_published.inc_by(events.len() as u64);

        // The channel is bounded because it holds payloads.
        if can_prefetch(&records)
            && let Ok(permit) = self.prefetch_sender.try_reserve()
        {
            permit.send(build_deliveries(events, &inserted, routed_at));
        } else {
            self.notifier.notify(inserted.build_notifications(&records));
        }
        notifier::wait_for_peers_if_slow(routed_at).await;
        Ok(true)
    }
}

fn build_subscriber_query(event: &ValidatedEvent) -> SubscriberQuery<'_> {
    match &event.content {
        Ok(content) if !event.hold => SubscriberQuery::new(
            &event.workspace_id,
            &content.event_type,
            event.channels.as_deref(),
        ),
        _ => SubscriberQuery::workspace_only(&event.workspace_id),
    }
}

fn has_all_subscribers(routed: &RoutedEvent) -> bool {
    let subscribers = routed.subscribers.as_ref();
    subscribers.is_none_or(|subscribers| !subscribers.is_truncated)
}

fn build_record<'a>(new_event: &NewEvent<'a>) -> EventRecord<'a> {
    let NewEvent {
        event,
        content,
        subscribers,
    } = new_event;
    let idempotency = event.idempotency.as_ref();
    EventRecord {
        workspace: subscribers.workspace,
        id: event.id,
        event_type: &content.event_type.name,
        version: &content.version.version,
        payload: &content.payload,
        other_payloads: content.other_payloads.as_ref(),
        origin: Origin::Publish(PublishFields {
            idempotency_key: idempotency.map(|idempotency| idempotency.key.as_str()),
            fingerprint: idempotency.map(|idempotency| idempotency.fingerprint.as_slice()),
            channels: event.channels.as_deref(),
            is_held: event.hold,
        }),
        endpoint_keys: &subscribers.endpoint_keys,
    }
}

fn can_prefetch(events: &[EventRecord]) -> bool {
    let delivery_count: usize = events.iter().map(|event| event.endpoint_keys.len()).sum();
    let is_small = |event: &EventRecord| event.payload.len() <= MAX_PREFETCHED_PAYLOAD_BYTES;
    delivery_count <= MAX_PREFETCHED_DELIVERIES && events.iter().all(is_small)
}

fn build_deliveries(
    events: &[NewEvent],
    inserted: &InsertedEvents,
    routed_at: Instant,
) -> Vec<PrefetchedDelivery> {
    let mut deliveries = Vec::with_capacity(events.len());
    for (new_event, &seq) in events.iter().zip(&inserted.seqs) {
        let message = Arc::new(Message {
            id: new_event.event.id,
            event_type: new_event.content.event_type.name.clone(),
            version: new_event.content.version.version.clone(),
            version_kind: VersionKind::Primary,
            is_test: false,
            payload: new_event.content.payload.clone(),
        });
        let subscribers = new_event.subscribers;
        let endpoints = subscribers.endpoint_keys.iter();
        for (&key, &endpoint_version) in endpoints.zip(&subscribers.endpoint_versions) {
            deliveries.push(PrefetchedDelivery {
                entry: QueueEntry {
                    endpoint: EndpointKey::new(subscribers.workspace, key),
                    position: QueuePosition {
                        due_at: inserted.queued_at,
                        seq,
                    },
                    payload_size: new_event.content.count_bytes(),
                    failure_count: 0,
                },
                message: message.clone(),
                event_type: new_event.content.event_type.clone(),
                endpoint_version,
                fetched_at: routed_at,
            });
        }
    }
    deliveries
}
