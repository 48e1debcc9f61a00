//! The mutations that queue deliveries on demand: resend, replay and test.

use async_graphql::{Context, ID, InputObject, Object, SimpleObject};

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::{Date, Delivery};
use crate::auth::WorkspaceAdmin;
use crate::endpoints::{self, Endpoint};
use crate::error::Result;
use crate::redelivery::ReplayRequest;

#[derive(Default)]
pub struct DeliveryMutation;

#[Object]
impl DeliveryMutation {
    /// Requeues a delivery, ahead of any backlog. Requires a read-write administrator token.
    async fn resend_delivery(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the delivery's endpoint.")] endpoint_id: ID,
        #[graphql(desc = "The id of the delivery's event.")] event_id: ID,
    ) -> Result<Delivery> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoint = get_endpoint(context, &permission, &endpoint_id).await?;
        let redelivery = &context.app().redelivery;
        let delivery = redelivery.resend(&permission, &endpoint, &event_id).await?;
        Ok(Delivery(delivery))
    }

    /// Sends the stored events in a time range to an endpoint again. Requires a read-write
    /// administrator token.
    async fn replay_deliveries(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The endpoint and the time range.")] input: ReplayDeliveriesInput,
    ) -> Result<ReplayDeliveriesPayload> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoint = get_endpoint(context, &permission, &input.endpoint_id).await?;
        let request = ReplayRequest {
            since: input.since.0,
            until: input.until.map(|until| until.0),
            only_failed: input.only_failed.unwrap_or(true),
        };
        let redelivery = &context.app().redelivery;
        let progress = redelivery.replay(&permission, &endpoint, request).await?;
        Ok(ReplayDeliveriesPayload {
            queued: progress.queued_count as i32,
            done: progress.is_done,
        })
    }

    /// Sends an event type's example payload to one endpoint, once. Requires a read-write
    /// administrator token.
    async fn send_test_event(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the endpoint to test.")] endpoint_id: ID,
        #[graphql(desc = "An event type in the catalog. The endpoint need not subscribe to it.")]
        event_type: String,
        #[graphql(desc = "The version to send. Defaults to the one that the endpoint receives.")]
        version: Option<String>,
    ) -> Result<Delivery> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoint = get_endpoint(context, &permission, &endpoint_id).await?;
        let events = &context.app().events;
        let delivery = events
            .send_test(&permission, &endpoint, &event_type, version.as_deref())
            .await?;
        Ok(Delivery(delivery))
    }
}

/// The events to replay.
#[derive(InputObject)]
struct ReplayDeliveriesInput {
    /// The id of the endpoint to send the events to.
    endpoint_id: ID,
    /// Selects events published at or after this time.
    since: Date,
    /// Selects events published before this time. Defaults to the current time.
    until: Option<Date>,
    /// If false, every retained event that the endpoint currently subscribes to is sent, including
    /// events published before the endpoint was created.
    #[graphql(default_with = "Some(true)")]
    only_failed: Option<bool>,
}

/// The progress of a replay at the time of the response.
#[derive(SimpleObject)]
struct ReplayDeliveriesPayload {
    /// The number of deliveries queued so far, at most 10,000.
    queued: i32,
    /// False if the remaining deliveries are being queued in the background. No further call is
    /// required.
    done: bool,
}

/// Returns the endpoint `id` of the administrator's workspace, or a not-found error.
async fn get_endpoint(
    context: &Context<'_>,
    permission: &WorkspaceAdmin,
    id: &str,
) -> Result<Endpoint> {
    let read_permission = permission.to_read();
    let endpoint = context.app().endpoints.find(&read_permission, id).await?;
    endpoint.ok_or(endpoints::NOT_FOUND)
}
