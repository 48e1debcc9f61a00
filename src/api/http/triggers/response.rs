//! Builds the response to a trigger request.
//!
//! The trigger API specifies most error bodies as `{"error": CODE}` without a message, so they are
//! not built as a [`Problem`].

use std::time::Duration;

use axum::Json;
use axum::http::header::{ALLOW, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::api::http::problem::{Problem, build_error_response};
use crate::workflows::{AcceptedRun, TriggerError};

/// A response, with the label under which the `triggers` metric counts it.
pub struct TriggerResponse {
    pub outcome: &'static str,
    pub response: Response,
}

impl TriggerResponse {
    pub fn from_run(run: &AcceptedRun) -> Self {
        let run_id = run.id.to_string();
        if run.duplicate {
            let body = json!({ "runId": run_id, "duplicate": true });
            Self {
                outcome: "duplicate",
                response: (StatusCode::OK, Json(body)).into_response(),
            }
        } else {
            let body = json!({ "runId": run_id });
            Self {
                outcome: "accepted",
                response: (StatusCode::ACCEPTED, Json(body)).into_response(),
            }
        }
    }

    pub fn from_error(error: TriggerError) -> Self {
        match error {
            TriggerError::NotFound => Self::from_code(StatusCode::NOT_FOUND, "not_found"),
            TriggerError::Unauthorized => Self::from_code(StatusCode::UNAUTHORIZED, "unauthorized"),
            TriggerError::BodyTooLarge => {
                Self::from_code(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large")
            }
            TriggerError::IdempotencyKeyTooLong => {
                Self::from_code(StatusCode::BAD_REQUEST, "idempotency_key_too_long")
            }
            TriggerError::InvalidJson => Self::from_code(StatusCode::BAD_REQUEST, "invalid_json"),
            TriggerError::NotPublished => Self::from_code(StatusCode::CONFLICT, "no_version"),
            TriggerError::Conflict => Self::from_code(StatusCode::CONFLICT, "conflict"),
            TriggerError::RateLimited { retry_after } => Self::from_rate_limit(retry_after),
            TriggerError::Failed(error) => {
                let problem = Problem::from(error);
                Self {
                    outcome: problem.code(),
                    response: problem.into_response(),
                }
            }
        }
    }

    /// Builds the response to a method other than POST.
    pub fn reject_method() -> Self {
        let mut rejection = Self::from_code(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed");
        let headers = rejection.response.headers_mut();
        headers.insert(ALLOW, HeaderValue::from_static("POST"));
        rejection
    }

    fn from_code(status: StatusCode, code: &'static str) -> Self {
        Self {
            outcome: code,
            response: build_error_response(status, json!({ "error": code })),
        }
    }

    /// Builds a 429 response. The delay is rounded up, so that a client never retries too early.
    fn from_rate_limit(retry_after: Duration) -> Self {
        let retry_after_ms = retry_after.as_micros().div_ceil(1000).max(1) as u64;
        let retry_after_seconds = retry_after_ms.div_ceil(1000);

        let headers = [(RETRY_AFTER, retry_after_seconds)];
        let body = json!({
            "error": "rate_limited",
            "message": "Rate limit exceeded: too many requests per minute to this trigger URL",
            "retryAfterMs": retry_after_ms,
        });
        Self {
            outcome: "rate_limited",
            response: (StatusCode::TOO_MANY_REQUESTS, headers, Json(body)).into_response(),
        }
    }
}
