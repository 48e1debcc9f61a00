//! Webhook endpoints. Their delivery settings are in `delivery_settings`.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object};

use super::delivery::{Delivery, DeliveryPage, DeliveryStatus};
use super::delivery_settings::DeliverySettingsOutput;
use super::endpoint_health::EndpointHealth;
use super::event_version::EventVersion;
use super::page::define_page;
use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::deliveries::{DeliveryRef, StatisticsQuery};
use crate::endpoints::{self, Endpoint};
use crate::error::Result;
use crate::events::EventIdQuery;
use crate::ids::EventId;
use crate::pagination::{DEFAULT_LIMIT, PageRequest};

/// The reason that an endpoint is disabled and receives no deliveries.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "endpoints::DisabledReason")]
enum DisabledReason {
    /// An administrator paused the endpoint. Its events stay queued indefinitely.
    Paused,
    /// The receiver responded with status 410. Events stay queued until the retention period ends.
    Gone,
    /// Every attempt failed for too long. Events stay queued until the retention period ends.
    Failing,
}

/// The header in which a receiver's credential is sent.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "endpoints::AuthKind")]
pub enum ReceiverAuthKind {
    /// `Authorization: Bearer …`.
    Bearer,
    /// `X-API-Key: …`.
    ApiKey,
}

pub struct WebhookEndpoint(pub Arc<Endpoint>);

impl From<Endpoint> for WebhookEndpoint {
    fn from(endpoint: Endpoint) -> Self {
        Self(Arc::new(endpoint))
    }
}

/// A URL that receives a workspace's events.
#[Object]
impl WebhookEndpoint {
    /// The endpoint id, with the prefix `ep_`.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// The id of the workspace that owns the endpoint.
    async fn workspace_id(&self, context: &Context<'_>) -> Result<ID> {
        let permission = self.0.to_ref(context.caller())?.permission();
        let workspace = context.load(permission).await?;
        let workspace = workspace.ok_or(endpoints::NOT_FOUND)?;
        Ok(ID(workspace.id))
    }

    /// The URL that deliveries are sent to by POST.
    async fn url(&self) -> &str {
        &self.0.url
    }

    /// A human-readable description. May be empty.
    async fn description(&self) -> &str {
        &self.0.description
    }

    /// Whether deliveries are sent. While false, events stay queued until the endpoint is enabled.
    async fn enabled(&self) -> bool {
        self.0.disabled_reason.is_none()
    }

    /// The reason that the endpoint is disabled. Null while it is enabled.
    async fn disabled_reason(&self) -> Option<DisabledReason> {
        self.0.disabled_reason.map(Into::into)
    }

    /// The subscribed event types and wildcards. Null means all types, including those added later.
    async fn event_types(&self) -> Option<&[String]> {
        self.0.event_types.as_deref()
    }

    /// The pinned versions, sorted by event type. For any other type, the endpoint receives the
    /// current version.
    async fn event_versions(&self, context: &Context<'_>) -> Result<Vec<EventVersion>> {
        let catalog = context.run_query(context.app().catalog.snapshot()).await?;
        let mut pins = Vec::new();
        for (event_type, version) in self.0.to_pins().list_versions(&catalog) {
            context.reserve_bytes(size_of::<EventVersion>() + event_type.len() + version.len())?;
            pins.push(EventVersion {
                event_type,
                version,
            });
        }
        Ok(pins)
    }

    /// The endpoint receives only events published to one of these channels. Null means all events.
    async fn channels(&self) -> Option<&[String]> {
        self.0.channels.as_deref()
    }

    /// How the receiver's credential is sent, if there is one. The credential is never returned.
    async fn receiver_auth_kind(&self) -> Option<ReceiverAuthKind> {
        self.0.receiver_auth_kind.map(Into::into)
    }

    /// The names of the custom headers. Their values are never returned.
    async fn header_names(&self) -> &[String] {
        &self.0.header_names
    }

    #[graphql(flatten)]
    fn delivery_settings(&self) -> DeliverySettingsOutput<'_> {
        DeliverySettingsOutput(&self.0.settings)
    }

    /// When the endpoint was created.
    async fn created_at(&self) -> Date {
        Date(self.0.created_at)
    }

    /// When an administrator last changed the endpoint or its secret.
    async fn updated_at(&self) -> Date {
        Date(self.0.updated_at)
    }

    /// The endpoint's delivery statistics and failure state.
    async fn health(&self, context: &Context<'_>) -> Result<EndpointHealth> {
        let endpoint = self.0.to_ref(context.caller())?;
        let statistics = context.load(StatisticsQuery(endpoint)).await?;
        let statistics = statistics.ok_or(endpoints::NOT_FOUND)?;
        Ok(EndpointHealth::new(&self.0, endpoint, &statistics))
    }

    /// The delivery of one event, or null if the event was never queued for this endpoint.
    async fn delivery(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the event.")] event_id: ID,
    ) -> Nullable<Delivery> {
        let event_id = EventId::parse(&event_id)?;
        self.find_delivery(context, event_id).await.transpose()
    }

    /// The endpoint's deliveries, sorted by the order of publishing.
    async fn deliveries(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Filters by status.")] status: Option<DeliveryStatus>,
        #[graphql(desc = "Filters by event type.")] event_type: Option<String>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<DeliveryPage> {
        let endpoint = self.0.to_ref(context.caller())?;
        let status = status.map(Into::into);
        let page_request = PageRequest { limit, iterator };
        let deliveries = &context.app().deliveries;
        let query = deliveries.build_endpoint_query(endpoint, status, event_type, page_request)?;
        let page = context.load(query).await?.unwrap_or_default();
        Ok(page.into())
    }
}

impl WebhookEndpoint {
    async fn find_delivery(
        &self,
        context: &Context<'_>,
        event_id: EventId,
    ) -> Result<Option<Delivery>> {
        let endpoint = self.0.to_ref(context.caller())?;
        let event_query = EventIdQuery(endpoint.permission(), event_id);
        let Some(event) = context.load(event_query).await? else {
            return Ok(None);
        };
        let reference = DeliveryRef {
            endpoint,
            seq: event.key().seq,
        };
        let delivery = context.load(reference).await?;
        Ok(delivery.map(Delivery))
    }
}

define_page! {
    /// A page of webhook endpoints.
    name: WebhookEndpointPage,
    item: WebhookEndpoint,
    source: Endpoint,
    convert: WebhookEndpoint::from,
}
