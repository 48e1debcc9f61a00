//! The GraphQL fields for an endpoint's delivery settings.
//!
//! The three types are flattened into `WebhookEndpoint`, `CreateWebhookEndpointInput` and
//! `UpdateWebhookEndpointInput`, and do not appear in the schema themselves. A new setting needs no
//! other change in the GraphQL layer.

use async_graphql::{Context, InputObject, MaybeUndefined, Object};

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::map_null_to_default;
use crate::endpoints::{DeliverySettings, DeliverySettingsPatch};

/// The settings fields of `WebhookEndpoint`.
pub struct DeliverySettingsOutput<'a>(pub &'a DeliverySettings);

#[Object]
impl DeliverySettingsOutput<'_> {
    /// The timeout of one attempt. Null means the server default.
    async fn timeout_seconds(&self) -> Option<i32> {
        self.0.timeout_seconds
    }

    /// The delay before each retry, in seconds. Null means the server default.
    async fn retry_schedule(&self) -> Option<&[i32]> {
        self.0.retry_schedule.as_deref()
    }

    /// The maximum number of concurrent attempts. Null means 64.
    async fn max_concurrency(&self) -> Option<i32> {
        self.0.max_concurrency
    }

    /// The maximum number of attempts started per second. Null means no limit.
    async fn max_per_second(&self) -> Option<i32> {
        self.0.max_per_second
    }

    /// Whether events are delivered one at a time, in the order of publishing.
    async fn ordered(&self) -> bool {
        self.0.ordered
    }

    /// Whether deliveries also have the headers `X-<Brand>-Signature`, `X-<Brand>-Delivery-Id` and
    /// `X-<Brand>-Event`.
    async fn body_signature(&self, context: &Context<'_>) -> bool {
        let server_default = context.app().endpoints.config.default_body_signature;
        self.0.body_signature.unwrap_or(server_default)
    }
}

/// The settings fields of `CreateWebhookEndpointInput`.
#[derive(InputObject)]
pub struct CreateDeliverySettingsInput {
    /// The timeout of one attempt, from 1 to 60. If omitted or null, the server default applies.
    timeout_seconds: Option<i32>,
    /// Up to 50 delays between attempts, each from 1 to 2592000 seconds. If omitted or null, the
    /// server default applies.
    retry_schedule: Option<Vec<i32>>,
    /// The maximum number of concurrent attempts, from 1 to 1000. If omitted or null, it is 64.
    max_concurrency: Option<i32>,
    /// The maximum number of attempts started per second, from 1 to 10000. If omitted or null,
    /// there is no limit.
    max_per_second: Option<i32>,
    /// If true, events are delivered one at a time, in the order of publishing. A failure then
    /// blocks the later events.
    ordered: Option<bool>,
    /// If true, deliveries also have `X-<Brand>-Signature` and its related headers. If omitted or
    /// null, the server default applies.
    body_signature: Option<bool>,
}

impl From<CreateDeliverySettingsInput> for DeliverySettings {
    fn from(input: CreateDeliverySettingsInput) -> Self {
        Self {
            timeout_seconds: input.timeout_seconds,
            retry_schedule: input.retry_schedule,
            max_concurrency: input.max_concurrency,
            max_per_second: input.max_per_second,
            ordered: input.ordered.unwrap_or_default(),
            body_signature: input.body_signature,
        }
    }
}

/// The settings fields of `UpdateWebhookEndpointInput`.
#[derive(InputObject)]
pub struct UpdateDeliverySettingsInput {
    /// The timeout of one attempt, from 1 to 60. Null resets it to the server default.
    timeout_seconds: MaybeUndefined<i32>,
    /// The delays between attempts, in seconds. An empty list disables retries. Null resets it to
    /// the server default.
    retry_schedule: MaybeUndefined<Vec<i32>>,
    /// The maximum number of concurrent attempts, from 1 to 1000. Null resets it to 64.
    max_concurrency: MaybeUndefined<i32>,
    /// The maximum number of attempts started per second, from 1 to 10000. Null removes the limit.
    max_per_second: MaybeUndefined<i32>,
    /// Whether to deliver events one at a time, in the order of publishing. Null resets it to
    /// false.
    ordered: MaybeUndefined<bool>,
    /// Whether to add `X-<Brand>-Signature` and its related headers. Null resets it to the server
    /// default.
    body_signature: MaybeUndefined<bool>,
}

impl From<UpdateDeliverySettingsInput> for DeliverySettingsPatch {
    fn from(input: UpdateDeliverySettingsInput) -> Self {
        Self {
            timeout_seconds: input.timeout_seconds.into(),
            retry_schedule: input.retry_schedule.into(),
            max_concurrency: input.max_concurrency.into(),
            max_per_second: input.max_per_second.into(),
            ordered: map_null_to_default(input.ordered),
            body_signature: input.body_signature.into(),
        }
    }
}
