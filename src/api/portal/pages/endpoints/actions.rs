//! Pausing, resuming, testing and deleting an endpoint.

use askama::Template;
use axum::extract::Path;

use crate::api::portal::confirmation::Confirmation;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::pages::deliveries::load_delivery_path;
use crate::api::portal::paths::build_endpoint_path;
use crate::api::portal::response::{HandlerResult, redirect_with_message, render_form_page};
use crate::catalog::EventType;
use crate::endpoints::{Endpoint, EndpointPatch};

#[derive(Template)]
#[template(path = "test_event.html")]
struct TestEventTemplate<'a> {
    form: &'a Form,
    endpoint: &'a Endpoint,
    /// The event types that have an example to send.
    event_types: Vec<&'a str>,
}

pub async fn pause_endpoint(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    set_enabled(&context, &id, false, "The endpoint was paused.").await
}

pub async fn resume_endpoint(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let message = "The endpoint was resumed. Pending deliveries are being sent.";
    set_enabled(&context, &id, true, message).await
}

async fn set_enabled(
    context: &RequestContext,
    id: &str,
    enabled: bool,
    message: &str,
) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let patch = EndpointPatch {
        enabled: Some(enabled),
        ..EndpointPatch::default()
    };
    let endpoint = context.app.endpoints.update(&permission, id, patch).await?;
    Ok(redirect_with_message(
        build_endpoint_path(endpoint.id),
        message,
    ))
}

pub async fn send_test_event(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    if context.form.is_submitted {
        let event_type = context.form.get("eventType");
        let events = &context.app.events;
        match events
            .send_test(&permission, &endpoint, event_type, None)
            .await
        {
            Ok(delivery) => {
                let path = load_delivery_path(&context, &delivery).await?;
                return Ok(redirect_with_message(path, "The test event was queued."));
            }
            Err(error) => context.form.set_error(&error),
        }
    }

    let catalog = context.app.catalog.snapshot().await?;
    let pins = endpoint.to_pins();
    let has_example = |event_type: &EventType| {
        let pinned_version = pins.get_version(event_type);
        let version = pinned_version.and_then(|version| event_type.find_version(version));
        !version.unwrap_or(&event_type.current).examples.is_empty()
    };
    let event_types = catalog
        .types_for_workspace(permission.workspace())
        .filter(|event_type| has_example(event_type))
        .map(|event_type| event_type.name.as_str())
        .collect();
    let template = TestEventTemplate {
        form: &context.form,
        endpoint: &endpoint,
        event_types,
    };
    render_form_page("Send a test event", &context.form, &template)
}

pub async fn delete_endpoint(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    if context.form.is_submitted {
        context.app.endpoints.delete(&permission, &id).await?;
        return Ok(redirect_with_message(
            "endpoints",
            "The endpoint was deleted.",
        ));
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &build_endpoint_path(endpoint.id),
        resource_name: &endpoint.url,
        action: "delete",
        title: "Delete the endpoint",
        warning: "Its signing secret, delivery log and pending deliveries are also deleted. \
                  This cannot be undone.",
        has_grace_period: false,
    };
    confirmation.render_page()
}
