//! Deliveries and their statuses.

use async_graphql::{Context, Enum, ID, Object};

use super::attempt::Attempt;
use super::endpoint::WebhookEndpoint;
use super::event::{EVENT_NOT_FOUND, Event};
use super::page::define_page;
use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::deliveries::{self, AttemptsQuery};
use crate::endpoints;
use crate::error::Result;
use crate::events::DeliveryVersionQuery;

/// The status of a delivery.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "deliveries::DeliveryStatus")]
pub enum DeliveryStatus {
    /// The delivery is queued, or an attempt is in flight.
    Pending,
    /// The receiver responded with a 2xx status.
    Succeeded,
    /// All retries are exhausted, or the event lacks the pinned version. The delivery can be resent
    /// or replayed.
    Failed,
}

/// The reason that a delivery is still pending.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "deliveries::WaitingReason")]
enum WaitingReason {
    /// Nothing blocks the delivery: it is queued or in flight.
    Queued,
    /// An attempt failed, and the retry is not due yet.
    Retry,
    /// The endpoint is disabled. The delivery is sent when it is enabled.
    EndpointDisabled,
    /// The receiver is being probed with one delivery at a time. The other deliveries wait without
    /// consuming retries.
    ReceiverDown,
    /// The delivery is delayed by the endpoint's `maxPerSecond`.
    RateLimit,
    /// The endpoint is `ordered`, and an earlier event is still pending.
    EarlierEvent,
}

pub struct Delivery(pub deliveries::Delivery);

/// The delivery of one event to one endpoint.
#[Object]
impl Delivery {
    /// An opaque id, which is the same for every attempt and resend.
    async fn id(&self, context: &Context<'_>) -> Result<ID> {
        load_delivery_id(context, &self.0).await.map(ID)
    }

    /// The event to deliver.
    async fn event(&self, context: &Context<'_>) -> Result<Event> {
        let event = context.load(self.0.reference.event()).await?;
        event.map(Event).ok_or(EVENT_NOT_FOUND)
    }

    /// The id of the endpoint.
    async fn endpoint_id(&self) -> ID {
        self.0.endpoint_id.into()
    }

    /// The endpoint, in its current state.
    async fn endpoint(&self, context: &Context<'_>) -> Result<WebhookEndpoint> {
        let endpoint = context.load(self.0.reference.endpoint).await?;
        endpoint.map(WebhookEndpoint).ok_or(endpoints::NOT_FOUND)
    }

    /// The status of the delivery.
    async fn status(&self) -> DeliveryStatus {
        self.0.status.into()
    }

    /// The version of the final attempt. While the delivery is pending, the version that the
    /// endpoint would receive now.
    async fn version(&self, context: &Context<'_>) -> Result<String> {
        let version = context.load(DeliveryVersionQuery(self.0.reference)).await?;
        version.ok_or(deliveries::NOT_FOUND)
    }

    /// The reason that the delivery is still pending. Null for any other status.
    async fn waiting_reason(&self) -> Option<WaitingReason> {
        self.0.waiting_reason.map(Into::into)
    }

    /// The earliest time of the next attempt. Null if the delivery is finished, or is blocked by
    /// its endpoint or by an earlier event.
    async fn next_attempt_at(&self) -> Option<Date> {
        self.0.next_attempt_at.map(Date)
    }

    /// The latest 100 attempts, oldest first. An attempt in flight is listed once it completes.
    async fn attempts(&self, context: &Context<'_>) -> Result<Vec<Attempt>> {
        let query = AttemptsQuery(self.0.reference);
        let attempts = context.load(query).await?.unwrap_or_default();
        let body_bytes: usize = attempts
            .iter()
            .filter_map(|attempt| attempt.response_body.as_ref())
            .map(String::len)
            .sum();
        context.reserve_bytes(size_of_val(attempts.as_slice()) + body_bytes)?;

        let delivery = self.0;
        let attempts = attempts
            .into_iter()
            .map(|attempt| Attempt { delivery, attempt });
        Ok(attempts.collect())
    }
}

/// Returns the id of `delivery`. It contains the event's public id instead of its sequence number,
/// which would reveal the volume of other workspaces.
pub async fn load_delivery_id(
    context: &Context<'_>,
    delivery: &deliveries::Delivery,
) -> Result<String> {
    let event = context.load(delivery.reference.event()).await?;
    let event = event.ok_or(EVENT_NOT_FOUND)?;
    Ok(format!("{}:{}", delivery.endpoint_id, event.id))
}

define_page! {
    /// A page of deliveries.
    name: DeliveryPage,
    item: Delivery,
    source: deliveries::Delivery,
    convert: Delivery,
}
