//! The mutations that publish, release and discard events.

use async_graphql::{Context, ID, InputObject, Object, SimpleObject};

use crate::api::graphql::context::ContextExt;
use crate::error::Result;
use crate::events::{Payloads, PublishRequest};

#[derive(Default)]
pub struct EventMutation;

#[Object]
impl EventMutation {
    /// Validates an event against its schema, stores it and queues its deliveries. Requires the
    /// `PUBLISH` scope.
    async fn publish_event(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The event to publish.")] input: PublishEventInput,
    ) -> Result<PublishedEvent> {
        let permission = context.caller().require_event_publish()?;
        let entries = input.payloads.as_ref().map(|entries| {
            let entries = entries.iter();
            entries
                .map(|entry| (entry.version.clone(), entry.payload.as_str()))
                .collect()
        });
        let request = PublishRequest {
            workspace_id: input.workspace_id.0,
            event_type: input.event_type,
            payloads: Payloads::from_fields(input.payload.as_deref(), entries)?,
            idempotency_key: input.idempotency_key,
            version: input.version,
            channels: input.channels,
            hold: input.hold.unwrap_or_default(),
        };
        let events = &context.app().events;
        let published_events = events.publish(&permission, vec![request]).await?;
        let event = published_events[0];
        Ok(PublishedEvent {
            id: event.id.into(),
            duplicate: event.duplicate,
        })
    }

    /// Queues a held event for the endpoints that currently subscribe to it. The call is
    /// idempotent. Requires the `PUBLISH` scope.
    async fn release_event(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the event's workspace.")] workspace_id: ID,
        #[graphql(desc = "The id of the held event.")] event_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_event_publish()?;
        let events = &context.app().events;
        events
            .release(&permission, &workspace_id, &event_id)
            .await?;
        Ok(true)
    }

    /// Discards a held event, so that it is never delivered. Requires the `PUBLISH` scope.
    async fn discard_event(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the event's workspace.")] workspace_id: ID,
        #[graphql(desc = "The id of the held event.")] event_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_event_publish()?;
        let events = &context.app().events;
        events
            .discard(&permission, &workspace_id, &event_id)
            .await?;
        Ok(true)
    }
}

/// An event to publish.
#[derive(InputObject)]
struct PublishEventInput {
    /// The id of the workspace whose endpoints receive the event.
    workspace_id: ID,
    /// The name of an event type in the catalog.
    event_type: String,
    /// JSON text, which is delivered byte for byte. It is a string because GraphQL libraries
    /// reformat numbers. Exactly one of `payload` and `payloads` is required.
    payload: Option<String>,
    /// The event in up to 10 versions, including the current one. Each endpoint receives the
    /// version that it pins, or else the current one.
    payloads: Option<Vec<VersionedPayloadInput>>,
    /// Makes the call safe to retry: a workspace stores one event for each key.
    idempotency_key: Option<String>,
    /// The version of `payload`. Defaults to the current version.
    version: Option<String>,
    /// Up to 100 channel names, such as a form's id. An endpoint that has `channels` receives the
    /// event only if the two lists share a name.
    channels: Option<Vec<String>>,
    /// If true, the event is stored but not delivered until `releaseEvent` is called.
    hold: Option<bool>,
}

/// One version of an event.
#[derive(InputObject)]
struct VersionedPayloadInput {
    /// A version of the event type.
    version: String,
    /// JSON text, which is delivered byte for byte.
    payload: String,
}

/// An event that is durably stored.
#[derive(SimpleObject)]
struct PublishedEvent {
    /// The event id, with the prefix `msg_`. It is sent in the `webhook-id` header.
    id: ID,
    /// Whether the idempotency key was already used. If so, `id` is that of the original event.
    duplicate: bool,
}
