//! The portal: server-rendered pages for a workspace's users, built on the same services as GraphQL.
//!
//! A handler in `pages` takes a [`context::RequestContext`] and returns a
//! [`response::PortalResponse`]. `middleware` builds the first and converts the second to HTTP.

mod assets;
mod badge;
mod body_shape;
mod chart;
mod choice;
mod confirmation;
mod context;
mod cookies;
mod delivery_settings;
mod error_page;
mod flash;
mod form;
mod formatting;
mod layout;
mod middleware;
mod pages;
mod paths;
mod response;
mod schema_differences;
mod schema_fields;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::response::Redirect;
use axum::routing::get;
use tower_http::csrf::CsrfLayer;
use url::Url;

use self::cookies::CookiePolicy;
use crate::api::App;

pub struct PortalConfig {
    /// The product name that pages show.
    pub brand: String,
    /// The origins that may embed the portal in a frame.
    pub frame_ancestors: Vec<String>,
}

/// The state that all requests share.
struct PortalState {
    app: Arc<App>,
    brand: String,
    /// The portal's public path, including any proxy prefix. Links are relative to it.
    base_path: String,
    cookie_policy: CookiePolicy,
    content_security_policy: String,
}

/// Builds the router for everything under `/portal`.
pub fn build_router(app: Arc<App>, config: &PortalConfig) -> anyhow::Result<Router> {
    let public_url = Url::parse(&app.public_url)?;
    let base_path = format!("{}/portal", public_url.path().trim_end_matches('/'));
    let redirect_to_home = Redirect::to(&base_path);
    let is_embeddable = !config.frame_ancestors.is_empty();
    let state = PortalState {
        app,
        brand: config.brand.clone(),
        cookie_policy: CookiePolicy::new(&public_url, &base_path, is_embeddable),
        content_security_policy: middleware::build_content_security_policy(&config.frame_ancestors),
        base_path,
    };

    let public_origin = public_url.origin().ascii_serialization();
    let portal_router = pages::build_router()
        .layer(CsrfLayer::new().add_trusted_origin(public_origin)?)
        .layer(from_fn_with_state(
            Arc::new(state),
            middleware::handle_request,
        ))
        // Added after the layers, because assets need no session and are cacheable.
        .route("/assets/{version}/{name}", get(assets::serve_asset));
    Ok(Router::new()
        .nest("/portal", portal_router)
        .route("/portal/", get(redirect_to_home)))
}
