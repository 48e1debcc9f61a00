//! What a handler returns: a page, an error or a redirect.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::flash::FlashMessage;
use super::form::Form;
use crate::error::Error;

/// The error type is also a response, so that `?` turns an [`Error`] into an error page.
pub type HandlerResult = Result<PortalResponse, PortalResponse>;

#[derive(Clone)]
pub enum PortalResponse {
    Page(RenderedPage),
    Error(Error),
    Redirect {
        /// Relative to the portal's base path.
        path: String,
        flash: Option<FlashMessage>,
    },
    /// Sets the session cookie, or removes it if `None`, and redirects to the home page.
    SetSession(Option<String>),
}

/// A page's content, without the layout.
#[derive(Clone)]
pub struct RenderedPage {
    pub status: StatusCode,
    pub title: String,
    pub html: String,
}

pub fn render_page(title: &str, template: &impl Template) -> HandlerResult {
    render_with_status(StatusCode::OK, title, template)
}

/// Renders a page that contains `form`. The status is 422 if the form has an error.
pub fn render_form_page(title: &str, form: &Form, template: &impl Template) -> HandlerResult {
    let status = if form.error.is_some() {
        StatusCode::UNPROCESSABLE_ENTITY
    } else {
        StatusCode::OK
    };
    render_with_status(status, title, template)
}

fn render_with_status(status: StatusCode, title: &str, template: &impl Template) -> HandlerResult {
    Ok(PortalResponse::Page(RenderedPage {
        status,
        title: title.to_owned(),
        html: template.render().map_err(Error::internal)?,
    }))
}

pub fn redirect_to(path: impl Into<String>) -> PortalResponse {
    PortalResponse::Redirect {
        path: path.into(),
        flash: None,
    }
}

/// Redirects to `path`, where `message` is shown once.
pub fn redirect_with_message(path: impl Into<String>, message: &str) -> PortalResponse {
    PortalResponse::Redirect {
        path: path.into(),
        flash: Some(FlashMessage {
            text: message.to_owned(),
            secret: None,
        }),
    }
}

impl From<Error> for PortalResponse {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Passes the value in an extension to the middleware, which builds the HTTP response.
impl IntoResponse for PortalResponse {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}
