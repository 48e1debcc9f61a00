//! `POST /events`, which publishes one event or an array of events.

mod idempotency_key;
mod parse;

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::Serialize;

use self::idempotency_key::{apply_header_key, get_idempotency_key};
use self::parse::{BodyShape, parse_events};
use super::auth::authenticate;
use super::{HttpState, Problem, REQUEST_TIMEOUT};
use crate::api::App;
use crate::api::body::{discard_body, read_body};
use crate::auth::EventPublish;
use crate::error::{Error, Result};
use crate::events::{PublishError, Published, ValidationError};
use crate::telemetry::metrics::METRICS;
use crate::tenants::Tenant;

const MAX_BODY_BYTES: usize = 16 << 20;
/// A larger body is parsed and validated off the I/O threads.
const MAX_INLINE_BODY_BYTES: usize = 256 << 10;

/// The acknowledgement of one event.
#[derive(Serialize)]
struct PublishResponse {
    id: String,
    duplicate: bool,
}

impl From<&Published> for PublishResponse {
    fn from(event: &Published) -> Self {
        Self {
            id: event.id.to_string(),
            duplicate: event.duplicate,
        }
    }
}

/// Publishes the events in the request body, and counts a rejected request by its error code.
pub async fn handle_publish(
    State(state): State<Arc<HttpState>>,
    request: Request,
) -> Result<Response, Problem> {
    let result = publish_events(&state.app, request).await;
    if let Err(problem) = &result {
        METRICS
            .publishes_rejected
            .get_or_create(&[("error", problem.code())])
            .inc();
    }
    result
}

async fn publish_events(app: &Arc<App>, request: Request) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    // Authorization comes first, so that only a publisher can make the server buffer a large body.
    let permission = match authorize_publisher(app, &parts.headers).await {
        Ok(permission) => permission,
        Err(error) => {
            discard_body(Tenant::Anonymous, body);
            return Err(error.into());
        }
    };

    let body = read_body(&app.memory, Tenant::Operator, body, MAX_BODY_BYTES)
        .await
        .map_err(Error::from)?;
    let header_key = get_idempotency_key(&parts.headers)?;
    let is_small = body.len() <= MAX_INLINE_BODY_BYTES;
    let publish = publish_body(app.clone(), permission, body, header_key);
    if is_small {
        app.database_monitor
            .with_timeout(REQUEST_TIMEOUT, publish)
            .await
    } else {
        app.compute
            .run(Tenant::Operator, REQUEST_TIMEOUT, publish)
            .await
    }
}

async fn publish_body(
    app: Arc<App>,
    permission: EventPublish,
    body: Bytes,
    header_key: Option<String>,
) -> Result<Response, Problem> {
    let shape = BodyShape::detect(&body);
    let mut events = parse_events(&body, shape)?;
    if let Some(key) = header_key {
        apply_header_key(key, shape, &mut events)?;
    }

    match app.events.publish(&permission, events).await {
        Ok(published) => Ok(build_response(&published, shape)),
        Err(PublishError::Rejected { index, error }) => match shape {
            BodyShape::Object => Err(Problem::from(error)),
            BodyShape::Array => Err(Problem::from(error).with_event_index(index)),
        },
        Err(PublishError::Failed(error)) => Err(error.into()),
    }
}

async fn authorize_publisher(app: &App, headers: &HeaderMap) -> Result<EventPublish> {
    let principal = authenticate(app, headers).await?;
    principal.require_event_publish()
}

/// Builds a response of the same shape as the request body.
fn build_response(published: &[Published], shape: BodyShape) -> Response {
    if shape == BodyShape::Object
        && let [event] = published
    {
        let status = if event.duplicate {
            StatusCode::OK
        } else {
            StatusCode::ACCEPTED
        };
        return (status, Json(PublishResponse::from(event))).into_response();
    }

    let responses: Vec<_> = published.iter().map(PublishResponse::from).collect();
    (StatusCode::ACCEPTED, Json(responses)).into_response()
}

impl From<ValidationError> for Problem {
    fn from(error: ValidationError) -> Self {
        let message = error.to_string();
        match error {
            ValidationError::InvalidField(_) | ValidationError::MissingCurrentVersion { .. } => {
                Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
            }
            ValidationError::InvalidJson(_) => {
                Self::new(StatusCode::BAD_REQUEST, "invalid_json", message)
            }
            ValidationError::PayloadTooLarge(_) => {
                Self::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", message)
            }
            ValidationError::UnknownWorkspace(_) => {
                Self::new(StatusCode::NOT_FOUND, "unknown_workspace", message)
            }
            ValidationError::IdempotencyConflict(_) => {
                Self::new(StatusCode::CONFLICT, "idempotency_conflict", message)
            }
            ValidationError::InvalidPayload { violations, .. } => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_payload", message)
                    .with_violations(violations)
            }
            ValidationError::UnknownEventType(_) | ValidationError::UnknownVersion { .. } => {
                Self::new(
                    StatusCode::UNPROCESSABLE_ENTITY,
                    "unknown_event_type",
                    message,
                )
            }
        }
    }
}
