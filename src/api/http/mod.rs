//! The HTTP server and its routes.

mod auth;
mod caching;
mod connection_activity;
mod events;
mod graphql;
mod health;
mod metrics;
mod middleware;
mod openapi;
mod problem;
mod server;
mod triggers;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::{CONTENT_TYPE, ETAG};
use axum::http::{Method, StatusCode};
use axum::routing::{any, get, post};
use bytes::Bytes;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

use self::openapi::DocumentCache;
use self::problem::Problem;
pub use self::server::HttpServer;
use crate::api::App;
use crate::api::graphql::{Executor, generate_sdl};
use crate::workflows::TRIGGER_PATH_PREFIX;

/// Limits each service call. After it the client gets a 503, although the call may still commit.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);

/// How long a browser may cache the response to a CORS preflight request.
const CORS_MAX_AGE: Duration = Duration::from_hours(2);

pub struct HttpConfig {
    /// Enables GraphQL introspection and `GET /schema.graphql`.
    pub introspection: bool,
    /// Serves GraphiQL to browsers at `GET /graphql`.
    pub graphiql: bool,
    /// The word in `X-<Brand>-…` headers.
    pub brand: String,
}

/// The state that the handlers of this module share.
struct HttpState {
    app: Arc<App>,
    graphql_executor: Executor,
    openapi_cache: DocumentCache,
    config: HttpConfig,
}

/// Builds the router for all routes, including those of `portal`.
pub fn build_router(app: Arc<App>, config: HttpConfig, portal: Router) -> Router {
    let cors_router = build_cors_router(&config);
    let trigger_route = format!("{TRIGGER_PATH_PREFIX}{{*token}}");
    let state = HttpState {
        graphql_executor: Executor::new(app.clone(), config.introspection),
        openapi_cache: DocumentCache::new(),
        app,
        config,
    };

    let router = Router::new()
        .route("/events", post(events::handle_publish))
        .route(&trigger_route, any(triggers::handle_trigger))
        .route("/healthz", get(health::check_liveness))
        .route("/readyz", get(health::check_readiness))
        .route("/metrics", get(metrics::export_metrics))
        .method_not_allowed_fallback(reject_method)
        .merge(cors_router)
        .merge(portal.with_state(()))
        .fallback(reject_path);
    middleware::add_layers(router).with_state(Arc::new(state))
}

/// Builds the GraphQL and OpenAPI routes. Any origin may call them, because they are public or
/// authenticate with a bearer token, and never with a cookie.
fn build_cors_router(config: &HttpConfig) -> Router<Arc<HttpState>> {
    let handlers = get(graphql::handle_get).post(graphql::handle_post);
    let mut router = Router::new()
        .route("/graphql", handlers)
        .route("/openapi.json", get(openapi::handle_get));
    if config.introspection {
        let headers = [(CONTENT_TYPE, "text/plain; charset=utf-8")];
        let schema_text = Bytes::from(generate_sdl());
        router = router.route("/schema.graphql", get((headers, schema_text)));
    }

    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([ETAG])
        .max_age(CORS_MAX_AGE);
    // The layer must wrap the fallback, which would otherwise reject preflight requests.
    router
        .method_not_allowed_fallback(reject_method)
        .layer(cors)
}

async fn reject_method() -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "method_not_allowed",
        "Method not allowed for this path",
    )
}

async fn reject_path() -> Problem {
    Problem::new(
        StatusCode::NOT_FOUND,
        "not_found",
        "No route matches this path",
    )
}
