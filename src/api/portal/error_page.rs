//! The page that reports a failed request.

use askama::Template;
use axum::http::StatusCode;

use super::response::RenderedPage;
use crate::api::error::get_status;
use crate::auth::Principal;
use crate::error::Error;

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorTemplate {
    title: String,
    detail: String,
}

/// Logs `error` and renders its page.
pub fn render_error_page(error: &Error, principal: &Principal) -> RenderedPage {
    error.log("rendering a portal page");
    let template = describe_error(error, principal);
    RenderedPage {
        status: get_page_status(error),
        html: template.to_string(),
        title: template.title,
    }
}

/// Replaces 401, which requires an HTTP authentication scheme, because the portal uses a cookie.
fn get_page_status(error: &Error) -> StatusCode {
    match get_status(error) {
        StatusCode::UNAUTHORIZED => StatusCode::FORBIDDEN,
        status => status,
    }
}

fn describe_error(error: &Error, principal: &Principal) -> ErrorTemplate {
    let build_template = |title: &str, detail: &str| ErrorTemplate {
        title: title.to_owned(),
        detail: detail.to_owned(),
    };
    let message = error.to_string();
    match error {
        Error::Unauthorized { .. } if matches!(principal, Principal::Anonymous) => build_template(
            "You are signed out",
            "Open the portal again from your account.",
        ),
        Error::Unauthorized { required } => {
            build_template("Permission denied", &format!("This requires {required}."))
        }
        Error::NotFound(_) => build_template(&message, "It may have been deleted or have expired."),
        Error::RateLimited { .. } | Error::Overloaded => {
            build_template("Too many requests", &message)
        }
        Error::Unavailable(_) => build_template("Temporarily unavailable", "Try again shortly."),
        Error::Internal(_) => {
            build_template("Something went wrong", "An internal server error occurred.")
        }
        _ => build_template("Request failed", &message),
    }
}
