//! The pages under `/workflows`.

mod actions;
mod details;
mod edit;
mod form_values;
mod list;
mod runs;
mod steps;

use axum::Router;
use axum::routing::{get, post};

pub fn build_router() -> Router {
    Router::new()
        .route("/", get(list::list_workflows))
        .route(
            "/new",
            get(edit::create_workflow).post(edit::create_workflow),
        )
        .route("/{id}", get(details::show_workflow))
        .route(
            "/{id}/edit",
            get(edit::edit_workflow).post(edit::edit_workflow),
        )
        .route("/{id}/publish", post(actions::publish_workflow))
        .route("/{id}/resume", post(actions::resume_workflow))
        .route("/{id}/pause", post(actions::pause_workflow))
        .route("/{id}/take-over", post(actions::take_over_workflow))
        .route(
            "/{id}/restore/{version}",
            get(actions::restore_version).post(actions::restore_version),
        )
        .route(
            "/{id}/rotate",
            get(actions::rotate_secret).post(actions::rotate_secret),
        )
        .route(
            "/{id}/delete",
            get(actions::delete_workflow).post(actions::delete_workflow),
        )
        .route("/{id}/run", get(runs::start_run).post(runs::start_run))
        .route(
            "/{id}/runs/{run}",
            get(runs::show_run).post(runs::repeat_run),
        )
}
