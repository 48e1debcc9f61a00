//! The page of one delivery and its attempts.

use askama::Template;
use axum::extract::Path;

use super::events::{load_event, load_payload};
use crate::api::portal::badge::Badge;
use crate::api::portal::context::RequestContext;
use crate::api::portal::formatting;
use crate::api::portal::response::{HandlerResult, redirect_with_message, render_page};
use crate::deliveries::{Attempt, AttemptsQuery, Delivery, DeliveryRef, WaitingReason};
use crate::endpoints::Endpoint;
use crate::error::{Error, Result};
use crate::events::{DeliveryVersionQuery, Event};

const NOT_FOUND: Error = Error::NotFound("Delivery");

#[derive(Template)]
#[template(path = "delivery.html")]
struct DeliveryTemplate<'a> {
    endpoint: &'a Endpoint,
    event: &'a Event,
    delivery: Delivery,
    attempts: Vec<Attempt>,
    version: &'a str,
    /// `None` if the event lacks `version`.
    payload: Option<String>,
}

impl DeliveryTemplate<'_> {
    /// Returns whether the page polls for updates, because another attempt is expected.
    fn should_poll(&self) -> bool {
        self.delivery
            .waiting_reason
            .is_some_and(|reason| reason != WaitingReason::EndpointDisabled)
    }
}

pub async fn show_delivery(
    context: RequestContext,
    Path((endpoint_id, event_id)): Path<(String, String)>,
) -> HandlerResult {
    let endpoint = context.load_endpoint(&endpoint_id).await?;
    let event = load_event(&context, &event_id).await?;
    let reference = DeliveryRef {
        endpoint: endpoint.to_ref(&context.principal)?,
        seq: event.reference.key().seq,
    };
    let service = &context.app.deliveries;
    let mut deliveries = service.load(&[reference]).await?;
    let delivery = deliveries.remove(&reference).ok_or(NOT_FOUND)?;
    let attempts = service.load_attempts(&[AttemptsQuery(reference)]).await?;
    let query = DeliveryVersionQuery(reference);
    let versions = context.app.events.load_delivery_versions(&[query]).await?;
    let version = versions.get(&query).ok_or(NOT_FOUND)?;
    let payload = load_payload(&context, &event, version).await?;

    let template = DeliveryTemplate {
        version,
        endpoint: &endpoint,
        event: &event,
        delivery,
        attempts: attempts.into_values().flatten().collect(),
        payload,
    };
    render_page(&format!("Delivery of {}", event.event_type), &template)
}

pub async fn resend_delivery(
    context: RequestContext,
    Path((endpoint_id, event_id)): Path<(String, String)>,
) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&endpoint_id).await?;
    let service = &context.app.redelivery;
    let delivery = service.resend(&permission, &endpoint, &event_id).await?;
    let path = load_delivery_path(&context, &delivery).await?;
    Ok(redirect_with_message(
        path,
        "The delivery was queued again.",
    ))
}

/// Returns the path of a delivery's page, which requires loading the public id of its event.
pub async fn load_delivery_path(context: &RequestContext, delivery: &Delivery) -> Result<String> {
    let reference = delivery.reference.event();
    let events = context.app.events.load(&[reference]).await?;
    let event = events.get(&reference).ok_or(NOT_FOUND)?;
    Ok(format!(
        "endpoints/{}/deliveries/{}",
        delivery.endpoint_id, event.id
    ))
}
