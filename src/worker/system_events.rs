//! Renders and publishes the `hookyard.*` events that the operator receives.

use serde_json::json;

use super::outcome::Outcome;
use crate::catalog::{EventType, system_events};
use crate::database::{Transaction, collect_column};
use crate::deliveries::Failure;
use crate::endpoints::health::SystemEvent;
use crate::endpoints::{self, LockedHealth, SubscriberQuery};
use crate::error::Result;
use crate::events::{self, EventRecord, Origin};
use crate::ids::{EventId, OPERATOR_WORKSPACE_ID, OPERATOR_WORKSPACE_KEY};
use crate::notifier::QueueNotification;
use crate::text::format_timestamp;

/// A system event with its JSON payload.
pub struct RenderedEvent {
    event_type: &'static EventType,
    payload: String,
}

/// Renders `event`. `outcome` is the attempt that caused it, unless the event was deferred.
pub fn render(
    event: SystemEvent,
    endpoint: &LockedHealth,
    cause: Option<&str>,
    outcome: Option<&Outcome>,
) -> RenderedEvent {
    let event_type = system_events::get_type(match event {
        SystemEvent::EndpointFailing { .. } => "hookyard.endpoint.failing",
        SystemEvent::EndpointRecovered => "hookyard.endpoint.recovered",
        SystemEvent::EndpointDisabled(_) => "hookyard.endpoint.disabled",
        SystemEvent::DeliveryFailed { .. } => "hookyard.delivery.failed",
    });
    let mut payload = json!({
        "event": event_type.name,
        "version": event_type.current.version,
        "occurredAt": format_timestamp(endpoint.now),
        "workspaceId": endpoint.workspace_id,
        "endpointId": endpoint.id.to_string(),
    });

    match event {
        SystemEvent::EndpointFailing { since } => {
            payload["failingSince"] = json!(format_timestamp(since));
        }
        SystemEvent::EndpointRecovered => {}
        SystemEvent::EndpointDisabled(reason) => payload["reason"] = json!(reason),
        SystemEvent::DeliveryFailed { unreported_count } => {
            let outcome = outcome.expect("the report of a failed delivery is never deferred");
            payload["eventId"] = json!(outcome.event_id.to_string());
            payload["eventType"] = json!(outcome.event_type);
            payload["unreported"] = json!(unreported_count);
            if outcome.report.attempt.failure == Some(Failure::VersionUnavailable) {
                payload["unavailableVersion"] = json!(outcome.other_version);
            }
        }
    }
    if let Some(cause) = cause {
        payload["cause"] = json!(cause);
    }

    RenderedEvent {
        event_type,
        payload: payload.to_string(),
    }
}

/// Stores `events` in `@operator`, and queues them for their subscribers.
pub async fn publish(
    transaction: &mut Transaction,
    events: &[RenderedEvent],
) -> Result<Vec<QueueNotification>> {
    if events.is_empty() {
        return Ok(Vec::new());
    }
    let queries = collect_column(events, |event| {
        SubscriberQuery::new(OPERATOR_WORKSPACE_ID, event.event_type, None)
    });
    let results = endpoints::find_subscribers(transaction.connection(), &queries).await?;

    let mut records = Vec::new();
    for (event, subscribers) in events.iter().zip(&results) {
        let subscribers = subscribers.as_ref().expect("@operator cannot be deleted");
        records.push(EventRecord {
            workspace: OPERATOR_WORKSPACE_KEY,
            id: EventId::generate(),
            event_type: &event.event_type.name,
            version: &event.event_type.current.version,
            payload: event.payload.as_bytes(),
            other_payloads: None,
            origin: Origin::System,
            endpoint_keys: &subscribers.endpoint_keys,
        });
    }
    let inserted = events::insert_internal_events(transaction, &records).await?;
    Ok(inserted.build_notifications(&records))
}
