//! Published events.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object};

use super::delivery::DeliveryPage;
use super::page::define_page;
use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::error::{Error, Result};
use crate::events::{self, PayloadQuery};
use crate::pagination::{DEFAULT_LIMIT, PageRequest};

/// The error for an event that retention deletes while a query is being resolved.
pub const EVENT_NOT_FOUND: Error = Error::NotFound("Event");

/// The reason that an event has not been queued for any endpoint.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "events::Hold")]
enum EventHold {
    /// The event is held until `releaseEvent` or `discardEvent` is called.
    Held,
    /// The event was discarded, and will never be delivered.
    Discarded,
}

pub struct Event(pub Arc<events::Event>);

/// An event, as it was published to a workspace.
#[Object]
impl Event {
    /// The event id, with the prefix `msg_`. It is sent in the `webhook-id` header.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// The name of the event type in the catalog.
    async fn event_type(&self) -> &str {
        &self.0.event_type
    }

    /// The version of `payload`. If the event has several, it is the one that was current.
    async fn version(&self) -> &str {
        &self.0.version
    }

    /// The JSON text that is sent to receivers, byte for byte.
    async fn payload(&self, context: &Context<'_>) -> Result<String> {
        load_payload(context, &self.0, &self.0.version).await
    }

    /// Every version that the event was published in, starting with `version`.
    async fn payloads(&self) -> Vec<VersionedPayload<'_>> {
        let event = &self.0;
        let versions = event.list_versions();
        versions
            .map(|version| VersionedPayload { event, version })
            .collect()
    }

    /// When the event was stored.
    async fn published_at(&self) -> Date {
        Date(self.0.published_at)
    }

    /// The idempotency key that the publisher supplied, if any.
    async fn idempotency_key(&self) -> Option<&str> {
        self.0.idempotency_key.as_deref()
    }

    /// The channels that the event was published to, if any.
    async fn channels(&self) -> Option<&[String]> {
        self.0.channels.as_deref()
    }

    /// The hold state. Null unless the event was published with `hold` and has not been released.
    async fn hold(&self) -> Option<EventHold> {
        self.0.hold.map(Into::into)
    }

    /// Whether the event was created by `sendTestEvent`.
    async fn test(&self) -> bool {
        self.0.is_test
    }

    /// One delivery for each endpoint that the event was queued for. Empty if no endpoint was
    /// subscribed.
    async fn deliveries(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<DeliveryPage> {
        let page_request = PageRequest { limit, iterator };
        let deliveries = &context.app().deliveries;
        let query = deliveries.build_event_query(self.0.reference, page_request)?;
        let page = context.load(query).await?.unwrap_or_default();
        Ok(page.into())
    }
}

struct VersionedPayload<'a> {
    event: &'a events::Event,
    version: &'a str,
}

/// One version of an event.
#[Object]
impl VersionedPayload<'_> {
    /// The version of the event type.
    async fn version(&self) -> &str {
        self.version
    }

    /// The JSON text that is sent to the receivers of this version, byte for byte.
    async fn payload(&self, context: &Context<'_>) -> Result<String> {
        load_payload(context, self.event, self.version).await
    }
}

async fn load_payload(
    context: &Context<'_>,
    event: &events::Event,
    version: &str,
) -> Result<String> {
    context.reserve_bytes(event.payload_size)?;
    let query = PayloadQuery {
        event: event.reference,
        version: version.to_owned(),
    };
    context.load(query).await?.ok_or(EVENT_NOT_FOUND)
}

define_page! {
    /// A page of events.
    name: EventPage,
    item: Event,
    source: Arc<events::Event>,
    convert: Event,
}
