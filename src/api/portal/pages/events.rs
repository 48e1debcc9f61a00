//! A workspace's events, each with its deliveries.

use std::sync::Arc;

use askama::Template;
use axum::extract::Path;

use crate::api::portal::badge::Badge;
use crate::api::portal::chart::Chart;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::{Form, FormError};
use crate::api::portal::formatting;
use crate::api::portal::response::{
    HandlerResult, PortalResponse, redirect_to, render_form_page, render_page,
};
use crate::catalog::STEP_EVENT_TYPE;
use crate::database::collect_column;
use crate::deliveries::{Delivery, StatisticsScope};
use crate::endpoints::Endpoint;
use crate::error::{Error, Result};
use crate::events::{Event, EventIdQuery, PayloadQuery};
use crate::ids::EventId;
use crate::pagination::{Page, PageRequest};

const NOT_FOUND: Error = Error::NotFound("Event");
const MAX_DELIVERIES_PER_ROW: i32 = 4;

#[derive(Template)]
#[template(path = "events.html")]
struct EventListTemplate<'a> {
    form: &'a Form,
    chart: Chart,
    event_types: Vec<String>,
    rows: Page<(Arc<Event>, Page<Delivery>)>,
}

#[derive(Template)]
#[template(path = "event.html")]
struct EventTemplate<'a> {
    form: &'a Form,
    event: &'a Event,
    version: &'a str,
    payload: String,
    rows: Page<(Delivery, Endpoint)>,
}

/// Lists events, or redirects to the one that the `id` parameter identifies.
pub async fn list_events(mut context: RequestContext) -> HandlerResult {
    let permission = context.require_workspace_read()?;
    if let Some(id) = context.form.get_non_blank("id") {
        match load_event(&context, &id).await {
            Ok(event) => return Ok(redirect_to(format!("events/{}", event.id))),
            Err(Error::NotFound(_)) => {
                context.form.error = Some(FormError {
                    field: "id",
                    message: "No event has this ID. It may have expired".into(),
                });
            }
            Err(error) => return Err(error.into()),
        }
    }

    let scope = StatisticsScope::Workspace(permission);
    let (chart, rows) = tokio::try_join!(
        Chart::load(&context.app.deliveries, scope, ""),
        load_event_rows(&context),
    )?;
    let template = EventListTemplate {
        form: &context.form,
        chart,
        event_types: list_filterable_event_types(&context).await?,
        rows,
    };
    render_form_page("Deliveries", &context.form, &template)
}

/// Loads one page of events, each with up to `MAX_DELIVERIES_PER_ROW` deliveries.
async fn load_event_rows(context: &RequestContext) -> Result<Page<(Arc<Event>, Page<Delivery>)>> {
    let app = &context.app;
    let event_query = app.events.build_list_query(
        context.require_workspace_read()?,
        context.form.get_non_blank("type"),
        context.form.to_page_request(),
    )?;
    let event_pages = app.events.list(&[event_query]).await?;
    let events = event_pages.into_values().next().unwrap_or_default();

    let mut delivery_queries = Vec::new();
    for event in &events.items {
        let page = PageRequest {
            limit: Some(MAX_DELIVERIES_PER_ROW),
            iterator: None,
        };
        delivery_queries.push(app.deliveries.build_event_query(event.reference, page)?);
    }
    let mut delivery_pages = app.deliveries.list_for_events(&delivery_queries).await?;

    // The queries are in the same order as the events.
    let mut remaining_queries = delivery_queries.iter();
    Ok(events.filter_map(|event| {
        let deliveries = delivery_pages.remove(remaining_queries.next()?)?;
        Some((event, deliveries))
    }))
}

pub async fn show_event(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let app = &context.app;
    let form = &context.form;
    let event = load_event(&context, &id).await?;
    let (version, payload) = load_requested_payload(&context, &event).await?;

    let query = app
        .deliveries
        .build_event_query(event.reference, form.to_page_request())?;
    let delivery_pages = app.deliveries.list_for_events(&[query]).await?;
    let deliveries = delivery_pages.into_values().next().unwrap_or_default();
    let endpoint_refs = collect_column(&deliveries.items, |delivery| delivery.reference.endpoint);
    let mut endpoints = app.endpoints.load(&endpoint_refs).await?;
    let rows = deliveries.filter_map(|delivery| {
        let endpoint = endpoints.remove(&delivery.reference.endpoint)?;
        Some((delivery, endpoint))
    });

    let template = EventTemplate {
        form,
        event: &event,
        version: &version,
        payload,
        rows,
    };
    render_page(&event.event_type, &template)
}

/// Returns an event's payload as plain text, exactly as it was published.
pub async fn get_payload(
    context: RequestContext,
    Path(id): Path<String>,
) -> Result<String, PortalResponse> {
    let event = load_event(&context, &id).await?;
    let (_, payload) = load_requested_payload(&context, &event).await?;
    Ok(payload)
}

pub async fn load_event(context: &RequestContext, id: &str) -> Result<Arc<Event>> {
    let permission = context.require_workspace_read()?;
    let query = EventIdQuery(permission, EventId::parse(id).ok_or(NOT_FOUND)?);
    let service = &context.app.events;

    let mut references = service.find(&[query]).await?;
    let reference = references.remove(&query).ok_or(NOT_FOUND)?;
    let mut events = service.load(&[reference]).await?;
    events.remove(&reference).ok_or(NOT_FOUND)
}

/// Returns the version that the query string names, or else the primary one, and its payload.
async fn load_requested_payload(
    context: &RequestContext,
    event: &Event,
) -> Result<(String, String)> {
    let version = context.form.get_non_blank("version");
    let version = version.unwrap_or_else(|| event.version.clone());
    let payload = load_payload(context, event, &version).await?;
    Ok((version, payload.ok_or(Error::NotFound("Version"))?))
}

/// Returns `None` if the event lacks `version`.
pub async fn load_payload(
    context: &RequestContext,
    event: &Event,
    version: &str,
) -> Result<Option<String>> {
    let query = PayloadQuery {
        event: event.reference,
        version: version.to_owned(),
    };
    let payloads = context.app.events.load_payloads(&[query]).await?;
    Ok(payloads.into_values().next())
}

/// Lists the options of the "Event type" filter.
pub async fn list_filterable_event_types(context: &RequestContext) -> Result<Vec<String>> {
    let catalog = context.app.catalog.snapshot().await?;
    let workspace = context.require_workspace_read()?.workspace();
    let mut names: Vec<_> = catalog
        .types_for_workspace(workspace)
        .map(|event_type| event_type.name.clone())
        .collect();
    names.push(STEP_EVENT_TYPE.into());
    Ok(names)
}
