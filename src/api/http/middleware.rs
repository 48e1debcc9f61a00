//! The layers around every route: request id, tracing span and panic recovery.

use std::any::Any;
use std::time::Duration;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::HeaderName;
use axum::response::{IntoResponse, Response};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};
use tower_http::trace::TraceLayer;
use tracing::Span;

use super::Problem;
use crate::error::Error;

const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");

/// Wraps all routes and fallbacks that `router` has at the time of the call.
pub fn add_layers<State>(router: Router<State>) -> Router<State>
where
    State: Clone + Send + Sync + 'static,
{
    // `()` disables a default callback. `Error::log` already logs each failure with its cause.
    let trace_layer = TraceLayer::new_for_http()
        .make_span_with(create_request_span)
        .on_request(())
        .on_response(log_response)
        .on_body_chunk(())
        .on_eos(())
        .on_failure(());

    // The first layer is the outermost, so a panic is logged in the span and its response gets the
    // id. They are added as one stack because each `Router::layer` call boxes every request.
    let layers = ServiceBuilder::new()
        .map_request(remove_client_request_id)
        .layer(SetRequestIdLayer::new(REQUEST_ID_HEADER, MakeRequestUuid))
        .layer(PropagateRequestIdLayer::new(REQUEST_ID_HEADER))
        .layer(trace_layer)
        .layer(CatchPanicLayer::custom(handle_panic));
    router.layer(layers)
}

/// Removes the client's `X-Request-Id`, which `SetRequestIdLayer` would otherwise keep.
fn remove_client_request_id(mut request: Request) -> Request {
    request.headers_mut().remove(REQUEST_ID_HEADER);
    request
}

/// Creates the span of a request. It records the route and not the URL, which can contain secrets.
fn create_request_span(request: &Request) -> Span {
    let request_id = request
        .headers()
        .get(REQUEST_ID_HEADER)
        .and_then(|value| value.to_str().ok());
    let method = request.method().as_str();
    let route = request.extensions().get().map(MatchedPath::as_str);

    // At level ERROR the span is enabled under every filter that lets a log line through.
    tracing::error_span!("request", request_id, method, route)
}

fn log_response<Body>(response: &Response<Body>, duration: Duration, _span: &Span) {
    tracing::debug!(
        status = response.status().as_u16(),
        duration_us = duration.as_micros() as u64,
        "request completed"
    );
}

/// Logs a handler's panic as an internal error, and builds the 500 response.
#[expect(
    clippy::needless_pass_by_value,
    reason = "`CatchPanicLayer` requires this signature"
)]
fn handle_panic(payload: Box<dyn Any + Send>) -> Response {
    let message = if let Some(message) = payload.downcast_ref::<String>() {
        message.as_str()
    } else if let Some(message) = payload.downcast_ref::<&str>() {
        message
    } else {
        "the panic payload is not a string"
    };
    let error = Error::internal(format!("request handler panicked: {message}"));
    Problem::from(error).into_response()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use axum::body::{Body, to_bytes};
    use axum::http::StatusCode;
    use axum::routing::get;
    use serde_json::{Value, json};
    use tempfile::NamedTempFile;
    use tower::ServiceExt;
    use tracing::Level;
    use tracing::instrument::WithSubscriber;

    use super::*;

    const PANIC_MESSAGE: &str = "index out of bounds";

    /// The response to a request whose handler panicked, and the log at level ERROR.
    struct PanicOutcome {
        response: Response,
        log: String,
    }

    async fn panic_in_handler() -> StatusCode {
        panic!("{PANIC_MESSAGE}");
    }

    async fn request_panicking_route() -> PanicOutcome {
        let log_file = NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_max_level(Level::ERROR)
            .with_writer(log_file.reopen().unwrap())
            .finish();

        let router = add_layers(Router::new().route("/items/{id}", get(panic_in_handler)));
        let request = Request::get("/items/1").body(Body::empty()).unwrap();
        let result = router.oneshot(request).with_subscriber(subscriber).await;
        PanicOutcome {
            response: result.unwrap(),
            log: fs::read_to_string(log_file.path()).unwrap(),
        }
    }

    #[tokio::test]
    async fn handler_panic_returns_500_problem_without_the_cause() {
        let response = request_panicking_route().await.response;

        assert_eq!(response.status(), StatusCode::INTERNAL_SERVER_ERROR);
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        let expected = json!({
            "error": "internal",
            "message": "Internal error. The server log has the cause",
        });
        assert_eq!(serde_json::from_slice::<Value>(&body).unwrap(), expected);
    }

    #[tokio::test]
    async fn handler_panic_is_logged_with_the_request_id_of_the_response() {
        let PanicOutcome { response, log } = request_panicking_route().await;

        let entry: Value = serde_json::from_str(&log).unwrap();
        assert_eq!(
            entry["cause"],
            format!("request handler panicked: {PANIC_MESSAGE}")
        );
        let expected_span = json!({
            "name": "request",
            "request_id": response.headers()[REQUEST_ID_HEADER].to_str().unwrap(),
            "method": "GET",
            "route": "/items/{id}",
        });
        assert_eq!(entry["spans"][0], expected_span);
    }
}
