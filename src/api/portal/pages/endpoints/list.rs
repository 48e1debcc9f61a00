//! The list of a workspace's endpoints.

use askama::Template;

use crate::api::portal::badge::Badge;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::database::collect_column;
use crate::deliveries::{EndpointStatistics, MAX_COUNTED_BACKLOG, StatisticsQuery};
use crate::endpoints::{Endpoint, EndpointRef};
use crate::pagination::Page;

#[derive(Template)]
#[template(path = "endpoints.html")]
struct EndpointListTemplate<'a> {
    form: &'a Form,
    rows: Page<(Endpoint, EndpointStatistics)>,
}

pub async fn list_endpoints(context: RequestContext) -> HandlerResult {
    let permission = context.require_workspace_read()?;
    let app = &context.app;
    let form = &context.form;
    let endpoints = app
        .endpoints
        .list(&permission, form.to_page_request())
        .await?;

    let build_query =
        |endpoint: &Endpoint| StatisticsQuery(EndpointRef::new(permission, endpoint.key().key));
    let queries = collect_column(&endpoints.items, build_query);
    let statistics_by_query = app.deliveries.load_statistics(&queries).await?;
    let rows = endpoints.filter_map(|endpoint| {
        let statistics = *statistics_by_query.get(&build_query(&endpoint))?;
        Some((endpoint, statistics))
    });
    render_page("Endpoints", &EndpointListTemplate { form, rows })
}
