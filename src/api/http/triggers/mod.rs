//! `POST /api/webhooks/workflows/whk_…`, which starts a workflow run.

mod decode;
mod response;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;

use self::decode::read_decoded_body;
use self::response::TriggerResponse;
use super::auth::get_bearer_authorization;
use super::{HttpState, REQUEST_TIMEOUT};
use crate::api::App;
use crate::api::body::discard_body;
use crate::telemetry::metrics::METRICS;
use crate::tenants::Tenant;
use crate::workflows::{AcceptedRun, TRIGGER_PATH_PREFIX, TriggerError};

const SECRET_HEADER: &str = "x-webhook-secret";
const IDEMPOTENCY_KEY_HEADER: &str = "idempotency-key";

/// Handles a request of any method to a trigger URL, and counts it by its outcome.
pub async fn handle_trigger(State(state): State<Arc<HttpState>>, request: Request) -> Response {
    let TriggerResponse { outcome, response } = if request.method() == Method::POST {
        match accept_trigger(&state.app, request).await {
            Ok(run) => TriggerResponse::from_run(&run),
            Err(error) => TriggerResponse::from_error(error),
        }
    } else {
        TriggerResponse::reject_method()
    };

    METRICS
        .triggers
        .get_or_create(&[("outcome", outcome)])
        .inc();
    response
}

/// Authenticates the request, then reads its body and stores the run.
async fn accept_trigger(app: &App, request: Request) -> Result<AcceptedRun, TriggerError> {
    let workflows = &app.workflows;
    let monitor = &app.database_monitor;
    let (parts, body) = request.into_parts();
    let path = parts.uri.path();
    let token = path.strip_prefix(TRIGGER_PATH_PREFIX).unwrap_or_default();
    let secret = get_secret(&parts.headers);

    let authentication = workflows.authenticate_trigger(token, secret.as_deref());
    let trigger = match monitor.with_timeout(REQUEST_TIMEOUT, authentication).await {
        Ok(trigger) => trigger,
        Err(error) => {
            discard_body(Tenant::Anonymous, body);
            return Err(error);
        }
    };

    let body = read_decoded_body(app, trigger.tenant(), &parts.headers, body).await?;
    let idempotency_key = parts
        .headers
        .get(IDEMPOTENCY_KEY_HEADER)
        .map(HeaderValue::as_bytes);
    let store_run = workflows.accept_trigger(trigger, idempotency_key, body);
    monitor.with_timeout(REQUEST_TIMEOUT, store_run).await
}

/// Returns the secret in `X-Webhook-Secret`, or else the bearer token. An `X-Webhook-Secret` that is
/// not valid text still takes precedence.
fn get_secret(headers: &HeaderMap) -> Option<String> {
    if let Some(value) = headers.get(SECRET_HEADER) {
        return Some(value.to_str().unwrap_or_default().to_owned());
    }
    let authorization = get_bearer_authorization(headers)?;
    Some(authorization.token().to_owned())
}
