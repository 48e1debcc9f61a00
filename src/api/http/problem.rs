//! The error response of the routes other than GraphQL and the portal.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::api::error::{get_message, get_problem_code, get_status};
use crate::catalog::Violation;
use crate::error::Error;

/// An error response with the body `{"error": CODE, "message": …}`.
#[derive(Serialize)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    #[serde(rename = "error")]
    code: &'static str,
    message: String,
    /// The index of the invalid event, if the request body is an array.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Violation>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            index: None,
            violations: Vec::new(),
        }
    }

    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Attributes the problem to the event at `index` of the request's array.
    pub fn with_event_index(mut self, index: usize) -> Self {
        self.message = format!("Event at index {index}: {}", self.message);
        self.index = Some(index);
        self
    }

    /// Adds the schema violations of an invalid payload.
    pub fn with_violations(mut self, violations: Vec<Violation>) -> Self {
        self.violations = violations;
        self
    }
}

impl From<Error> for Problem {
    /// Converts `error`, and logs it if it is a server-side error.
    fn from(error: Error) -> Self {
        error.log("handling a request");
        Self::new(
            get_status(&error),
            get_problem_code(&error),
            get_message(&error),
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        build_error_response(self.status, self)
    }
}

/// Builds a JSON response, with the `WWW-Authenticate` or `Retry-After` header that `status` needs.
pub fn build_error_response(status: StatusCode, body: impl Serialize) -> Response {
    let mut response = (status, Json(body)).into_response();
    let headers = response.headers_mut();
    match status {
        StatusCode::UNAUTHORIZED => {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        StatusCode::SERVICE_UNAVAILABLE => {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        StatusCode::TOO_MANY_REQUESTS => {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("60"));
        }
        _ => {}
    }
    response
}
