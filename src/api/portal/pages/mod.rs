//! The portal's routes and handlers, by resource. A form's handler serves both GET and POST.

mod audit;
mod catalog;
mod deliveries;
mod endpoints;
mod events;
mod session;
mod workflows;

use axum::Router;
use axum::routing::{get, post};

use super::response::PortalResponse;
use crate::error::Error;

pub fn build_router() -> Router {
    Router::new()
        .route("/", get(session::redirect_to_home))
        .route("/enter", get(session::sign_in).post(session::sign_in))
        .route("/leave", post(session::sign_out))
        .nest("/endpoints", endpoints::build_router())
        .route("/events", get(events::list_events))
        .route("/events/{id}", get(events::show_event))
        .route("/events/{id}/payload", get(events::get_payload))
        .route("/catalog", get(catalog::list_event_types))
        .route("/catalog/{name}", get(catalog::show_event_type))
        .nest("/workflows", workflows::build_router())
        .route("/audit", get(audit::list_audit_entries))
        .fallback(async || PortalResponse::Error(Error::NotFound("Page")))
}
