//! The page of one endpoint: its health, configuration and deliveries.

use std::sync::Arc;

use askama::Template;
use axum::extract::Path;

use super::versions::list_version_rows;
use crate::api::portal::badge::Badge;
use crate::api::portal::chart::{Chart, PERIODS};
use crate::api::portal::choice::{Choice, find_choice};
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::pages::events::list_filterable_event_types;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::database::collect_column;
use crate::deliveries::{
    Attempt, AttemptsQuery, Delivery, DeliveryStatus, EndpointStatistics, MAX_COUNTED_BACKLOG,
    StatisticsQuery, StatisticsScope,
};
use crate::endpoints::{self, DisabledReason, Endpoint, EndpointRef};
use crate::error::Result;
use crate::events::Event;
use crate::pagination::Page;

const STATUS_FILTERS: [Choice<DeliveryStatus>; 3] = [
    Choice::new("delivered", "Delivered", DeliveryStatus::Succeeded),
    Choice::new("failed", "Failed", DeliveryStatus::Failed),
    Choice::new("pending", "Pending or retrying", DeliveryStatus::Pending),
];

#[derive(Template)]
#[template(path = "endpoint.html")]
struct EndpointTemplate<'a> {
    form: &'a Form,
    endpoint: &'a Endpoint,
    statistics: EndpointStatistics,
    chart: Chart,
    event_types: Vec<String>,
    pin_count: usize,
    /// The pins of a version other than the current one.
    outdated_pin_count: usize,
    rows: Page<DeliveryRow>,
}

struct DeliveryRow {
    delivery: Delivery,
    event: Arc<Event>,
    attempts: Vec<Attempt>,
}

pub async fn show_endpoint(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let endpoint = context.load_endpoint(&id).await?;
    let reference = endpoint.to_ref(&context.principal)?;
    let scope = StatisticsScope::Endpoint(reference);
    let (statistics, chart, rows) = tokio::try_join!(
        load_statistics(&context, reference),
        Chart::load(&context.app.deliveries, scope, context.form.get("period")),
        load_delivery_rows(&context, reference),
    )?;
    let catalog = context.app.catalog.snapshot().await?;
    let pins = endpoint.to_pins();
    let versions = list_version_rows(&catalog, &pins);
    let template = EndpointTemplate {
        pin_count: versions.iter().filter(|row| row.is_pinned()).count(),
        outdated_pin_count: versions.iter().filter(|row| !row.is_current()).count(),
        form: &context.form,
        endpoint: &endpoint,
        statistics,
        chart,
        event_types: list_filterable_event_types(&context).await?,
        rows,
    };
    render_page(formatting::get_endpoint_name(&endpoint), &template)
}

async fn load_statistics(
    context: &RequestContext,
    endpoint: EndpointRef,
) -> Result<EndpointStatistics> {
    let queries = [StatisticsQuery(endpoint)];
    let statistics = context.app.deliveries.load_statistics(&queries).await?;
    statistics.into_values().next().ok_or(endpoints::NOT_FOUND)
}

/// Loads one page of the deliveries that match the filters in the query string.
async fn load_delivery_rows(
    context: &RequestContext,
    endpoint: EndpointRef,
) -> Result<Page<DeliveryRow>> {
    let app = &context.app;
    let form = &context.form;
    let status = find_choice(&STATUS_FILTERS, form.get("status")).map(|choice| choice.data);
    let event_type = form.get_non_blank("type");
    let query = app.deliveries.build_endpoint_query(
        endpoint,
        status,
        event_type,
        form.to_page_request(),
    )?;
    let pages = app.deliveries.list_for_endpoints(&[query]).await?;
    let deliveries = pages.into_values().next().unwrap_or_default();

    let event_refs = collect_column(&deliveries.items, |delivery| delivery.reference.event());
    let events = app.events.load(&event_refs).await?;
    let attempt_queries = collect_column(&deliveries.items, |delivery| {
        AttemptsQuery(delivery.reference)
    });
    let mut attempts = app.deliveries.load_attempts(&attempt_queries).await?;

    Ok(deliveries.filter_map(|delivery| {
        Some(DeliveryRow {
            event: events.get(&delivery.reference.event())?.clone(),
            attempts: attempts.remove(&AttemptsQuery(delivery.reference))?,
            delivery,
        })
    }))
}
