//! The pages under `/endpoints`.

mod actions;
mod details;
mod edit;
mod form_values;
mod list;
mod replay;
mod secrets;
mod verify;
mod versions;

use axum::Router;
use axum::routing::{get, post};

use super::deliveries;

pub fn build_router() -> Router {
    Router::new()
        .route("/", get(list::list_endpoints))
        .route(
            "/new",
            get(edit::create_endpoint).post(edit::create_endpoint),
        )
        .route("/{id}", get(details::show_endpoint))
        .route("/{id}/verify", get(verify::show_verification_guide))
        .route(
            "/{id}/edit",
            get(edit::edit_endpoint).post(edit::edit_endpoint),
        )
        .route("/{id}/versions", get(versions::list_versions))
        .route(
            "/{id}/versions/{name}",
            get(versions::edit_version).post(versions::edit_version),
        )
        .route("/{id}/pause", post(actions::pause_endpoint))
        .route("/{id}/resume", post(actions::resume_endpoint))
        .route(
            "/{id}/test",
            get(actions::send_test_event).post(actions::send_test_event),
        )
        .route(
            "/{id}/delete",
            get(actions::delete_endpoint).post(actions::delete_endpoint),
        )
        .route(
            "/{id}/rotate",
            get(secrets::rotate_secret).post(secrets::rotate_secret),
        )
        .route(
            "/{id}/expire",
            get(secrets::expire_previous_secrets).post(secrets::expire_previous_secrets),
        )
        .route(
            "/{id}/replay",
            get(replay::start_replay).post(replay::start_replay),
        )
        .route("/{id}/replay/progress", get(replay::show_progress))
        .route(
            "/{id}/deliveries/{event}",
            get(deliveries::show_delivery).post(deliveries::resend_delivery),
        )
}
