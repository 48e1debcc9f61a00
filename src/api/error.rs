//! Maps a service [`Error`] to the status, codes and messages that clients receive.

use axum::http::StatusCode;

use crate::error::Error;

/// How each client interface identifies one kind of error.
struct Classification {
    status: StatusCode,
    problem_code: &'static str,
    graphql_code: &'static str,
}

/// Returns the HTTP status of a request that failed with `error`.
pub fn get_status(error: &Error) -> StatusCode {
    classify(error).status
}

/// Returns the `error` field of an HTTP problem response.
pub fn get_problem_code(error: &Error) -> &'static str {
    classify(error).problem_code
}

/// Returns the `extensions.code` of a GraphQL error.
pub fn get_graphql_code(error: &Error) -> &'static str {
    classify(error).graphql_code
}

/// Returns the client message for an interface that has no separate detail field.
pub fn get_message(error: &Error) -> String {
    match error {
        Error::Unauthorized { required } => format_permission_denied(required),
        _ => error.to_string(),
    }
}

/// Returns the `extensions.detail` of a GraphQL error.
///
/// The message of a GraphQL error is the `Display` text of `error`. Where the API contract fixes
/// that text, the detail names the cause.
pub fn get_detail(error: &Error) -> Option<String> {
    match error {
        Error::Unauthorized { required } => Some(format_permission_denied(required)),
        Error::InvalidInput { detail, .. } => detail.clone(),
        _ => None,
    }
}

fn format_permission_denied(required: &str) -> String {
    format!("Permission denied: requires {required}")
}

fn classify(error: &Error) -> Classification {
    match error {
        Error::Unauthorized { .. } => Classification {
            status: StatusCode::UNAUTHORIZED,
            problem_code: "unauthorized",
            graphql_code: "UNAUTHORIZED",
        },
        Error::NotFound(_) => Classification {
            status: StatusCode::NOT_FOUND,
            problem_code: "not_found",
            graphql_code: "NOT_FOUND",
        },
        Error::InvalidInput { .. } => Classification {
            status: StatusCode::BAD_REQUEST,
            problem_code: "invalid_request",
            graphql_code: "INVALID_INPUT",
        },
        Error::Conflict(_) => Classification {
            status: StatusCode::CONFLICT,
            problem_code: "conflict",
            graphql_code: "CONFLICT",
        },
        Error::BreakingChange(_) => Classification {
            status: StatusCode::CONFLICT,
            problem_code: "conflict",
            graphql_code: "BREAKING_CHANGE",
        },
        Error::LimitExceeded(_) => Classification {
            status: StatusCode::PAYLOAD_TOO_LARGE,
            problem_code: "body_too_large",
            graphql_code: "LIMIT_EXCEEDED",
        },
        Error::RateLimited { .. } => Classification {
            status: StatusCode::TOO_MANY_REQUESTS,
            problem_code: "rate_limited",
            graphql_code: "LIMIT_EXCEEDED",
        },
        Error::BodyTimeout => Classification {
            status: StatusCode::REQUEST_TIMEOUT,
            problem_code: "request_timeout",
            graphql_code: "LIMIT_EXCEEDED",
        },
        Error::Overloaded | Error::Unavailable(_) => Classification {
            status: StatusCode::SERVICE_UNAVAILABLE,
            problem_code: "unavailable",
            graphql_code: "UNAVAILABLE",
        },
        Error::Internal(_) => Classification {
            status: StatusCode::INTERNAL_SERVER_ERROR,
            problem_code: "internal",
            graphql_code: "INTERNAL",
        },
    }
}
