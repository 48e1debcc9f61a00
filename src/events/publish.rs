//! The entry point of publishing: validates a request's events, and submits them for commit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::instrument;

use super::batch_writer::EventBatchWriter;
use super::validate::{ValidatedEvent, validate_event};
use super::{Events, PublishError, PublishRequest};
use crate::auth::EventPublish;
use crate::catalog::Snapshot;
use crate::crypto::EventIdKey;
use crate::database::BatchHandler;
use crate::error::Error;
use crate::ids::EventId;

/// Past either limit, validation leaves the async worker thread that it shares with deliveries.
const MAX_INLINE_PAYLOAD_BYTES: usize = 64 << 10;
const MAX_INLINE_DURATION: Duration = Duration::from_millis(5);
/// A request with this many bytes of payloads is committed apart from the smaller ones.
const LARGE_REQUEST_BYTES: usize = 256 << 10;
/// Validation is synchronous, so the request timeout cannot interrupt it.
const VALIDATION_TIMEOUT: Duration = Duration::from_secs(20);

/// The acknowledgement of one event.
#[derive(Debug, Clone, Copy)]
pub struct Published {
    pub id: EventId,
    /// Whether the idempotency key was already used. If so, `id` is the earlier event's.
    pub duplicate: bool,
}

impl Events {
    /// Stores all of the events or none, and returns after they are committed to disk.
    #[instrument(name = "events.publish", level = "debug", skip_all)]
    pub async fn publish(
        &self,
        _: &EventPublish,
        requests: Vec<PublishRequest<'_>>,
    ) -> Result<Vec<Published>, PublishError> {
        let catalog = self.catalog.snapshot().await?;
        let events = Arc::new(validate_events(
            requests,
            &catalog,
            &self.vault.event_id_key,
        )?);
        if EventBatchWriter::measure_request(&events).bytes < LARGE_REQUEST_BYTES
            && let Some(result) = self.batch_writer.submit(events.clone()).await?
        {
            return result;
        }
        let result = self.large_batch_writer.submit(events).await?;
        result.expect("the writer of large requests has no limit")
    }
}

fn validate_events(
    requests: Vec<PublishRequest>,
    catalog: &Snapshot,
    id_key: &EventIdKey,
) -> Result<Vec<ValidatedEvent>, PublishError> {
    let started_at = Instant::now();
    let mut events = Vec::with_capacity(requests.len());
    let mut remaining = requests.into_iter().enumerate().peekable();

    while let Some((index, request)) = remaining.next_if(|(_, request)| {
        request.payloads.count_bytes() < MAX_INLINE_PAYLOAD_BYTES
            && started_at.elapsed() < MAX_INLINE_DURATION
    }) {
        let event = validate_before_timeout(index, request, catalog, id_key, started_at)?;
        events.push(event);
    }
    if remaining.peek().is_none() {
        return Ok(events);
    }

    tokio::task::block_in_place(|| {
        for (index, request) in remaining {
            let event = validate_before_timeout(index, request, catalog, id_key, started_at)?;
            events.push(event);
        }
        Ok(events)
    })
}

fn validate_before_timeout(
    index: usize,
    request: PublishRequest,
    catalog: &Snapshot,
    id_key: &EventIdKey,
    started_at: Instant,
) -> Result<ValidatedEvent, PublishError> {
    if started_at.elapsed() > VALIDATION_TIMEOUT {
        let error = Error::LimitExceeded(format!(
            "validation exceeded the timeout of {} s. Send fewer events in one request",
            VALIDATION_TIMEOUT.as_secs()
        ));
        return Err(PublishError::Rejected {
            index,
            error: error.into(),
        });
    }
    validate_event(request, catalog, id_key)
        .map_err(|error| PublishError::Rejected { index, error })
}
