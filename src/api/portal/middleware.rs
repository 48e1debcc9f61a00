//! Authenticates each request, and converts the handler's [`PortalResponse`] to an HTTP response.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::PathAndQuery;
use axum::http::{self, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use tower_http::csrf::ProtectionError;

use super::PortalState;
use super::context::RequestContext;
use super::cookies::CookieKind;
use super::error_page::render_error_page;
use super::flash::FlashMessage;
use super::form::Form;
use super::layout::render_layout;
use super::response::{PortalResponse, RenderedPage};
use crate::api::body::read_body;
use crate::auth::Principal;
use crate::error::{Error, Result};
use crate::tenants::Tenant;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);
const MAX_FORM_BYTES: usize = 1 << 20;
const MAX_SIGN_IN_FORM_BYTES: usize = 4096;
const CSRF_ERROR: Error = Error::Unauthorized {
    required: "a form that was sent from the portal itself",
};

pub fn build_content_security_policy(frame_ancestors: &[String]) -> String {
    let ancestors = if frame_ancestors.is_empty() {
        "'none'".into()
    } else {
        frame_ancestors.join(" ")
    };
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors {ancestors}"
    )
}

/// Runs a handler, then adds the layout, cookies and security headers to its response.
pub async fn handle_request(
    State(state): State<Arc<PortalState>>,
    request: Request,
    next: Next,
) -> Response {
    let exchange = Exchange::new(state.clone(), &request);
    let response = exchange.respond(request, next).await;
    let security_headers = [
        (
            CONTENT_SECURITY_POLICY,
            state.content_security_policy.as_str(),
        ),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (security_headers, response).into_response()
}

/// The parts of a request that are still needed to build its response.
#[derive(Clone)]
struct Exchange {
    state: Arc<PortalState>,
    /// The path and query string, relative to the portal's base path.
    current_path: String,
    session_token: Option<String>,
    encrypted_flash: Option<String>,
    /// `Anonymous` until the session is authenticated.
    principal: Principal,
}

impl Exchange {
    fn new(state: Arc<PortalState>, request: &Request) -> Self {
        let path_and_query = request
            .uri()
            .path_and_query()
            .map_or("", PathAndQuery::as_str);
        let cookie_policy = &state.cookie_policy;
        Self {
            current_path: path_and_query.trim_start_matches('/').to_owned(),
            session_token: cookie_policy.read_cookie(CookieKind::Session, request.headers()),
            encrypted_flash: cookie_policy.read_cookie(CookieKind::Flash, request.headers()),
            principal: Principal::Anonymous,
            state,
        }
    }

    /// Authenticates the session and reads the form. The rest runs on one of the tenant's threads.
    async fn respond(mut self, request: Request, next: Next) -> Response {
        let app = self.state.app.clone();
        let result = match self.prepare_request(request).await {
            Ok(request) => {
                let handler = self.clone().run_handler(request, next);
                match self.principal.tenant() {
                    // Signing in is cheap, and must not wait behind anonymous GraphQL queries.
                    Tenant::Anonymous => {
                        app.database_monitor
                            .with_timeout(REQUEST_TIMEOUT, handler)
                            .await
                    }
                    tenant => app.compute.run(tenant, REQUEST_TIMEOUT, handler).await,
                }
            }
            Err(error) => Err(error),
        };
        result.unwrap_or_else(|error| self.build_error_response(&error))
    }

    /// Sets the principal, and returns the request with its body in memory.
    async fn prepare_request(&mut self, request: Request) -> Result<http::Request<Bytes>> {
        let app = &self.state.app;
        let authentication = app.sessions.authenticate(self.session_token.as_deref());
        self.principal = app
            .database_monitor
            .with_timeout(REQUEST_TIMEOUT, authentication)
            .await?;

        let tenant = self.principal.tenant();
        let (parts, body) = request.into_parts();
        let mut body = read_body(&app.memory, tenant, body, MAX_FORM_BYTES).await?;
        if tenant == Tenant::Anonymous && body.len() > MAX_SIGN_IN_FORM_BYTES {
            // It was sent after its session expired, so the handler will not read it.
            body = Bytes::new();
        }
        Ok(http::Request::from_parts(parts, body))
    }

    async fn run_handler(self, request: http::Request<Bytes>, next: Next) -> Result<Response> {
        let app = &self.state.app;
        let (mut parts, body) = request.into_parts();
        let form = if parts.method == Method::POST {
            Form::from_body(&body)
        } else {
            Form::from_query(parts.uri.query().unwrap_or_default())
        };
        parts.extensions.insert(RequestContext {
            app: app.clone(),
            principal: self.principal.clone(),
            session_token: self.session_token.clone(),
            form,
        });

        let response = next.run(Request::from_parts(parts, Body::empty())).await;
        let response = self.convert_response(response);
        app.memory
            .reserve_response(self.principal.tenant(), response)
            .await
    }

    /// Converts the [`PortalResponse`] in `response`. A response without one is returned unchanged.
    fn convert_response(&self, mut response: Response) -> Response {
        if response.extensions().get::<ProtectionError>().is_some() {
            return self.build_error_response(&CSRF_ERROR);
        }
        match response.extensions_mut().remove() {
            None => response,
            Some(PortalResponse::Page(page)) => self.build_page_response(&page),
            Some(PortalResponse::Error(error)) => self.build_error_response(&error),
            Some(PortalResponse::Redirect { path, flash }) => {
                let cookies = flash.map(|flash| self.build_flash_cookie(&flash));
                (cookies, self.build_redirect(&path)).into_response()
            }
            Some(PortalResponse::SetSession(token)) => {
                let cookies = self
                    .state
                    .cookie_policy
                    .build_cookie(CookieKind::Session, token);
                (cookies, self.build_redirect("")).into_response()
            }
        }
    }

    fn build_error_response(&self, error: &Error) -> Response {
        self.build_page_response(&render_error_page(error, &self.principal))
    }

    /// Renders `page` in the layout. A pending flash message is shown, and its cookie removed.
    fn build_page_response(&self, page: &RenderedPage) -> Response {
        let mut flash = None;
        let mut cookies = CookieJar::new();
        if let Some(encrypted_flash) = &self.encrypted_flash {
            let cipher = &self.state.app.vault.flash_messages;
            flash = FlashMessage::decrypt(encrypted_flash, cipher, self.get_session_token());
            cookies = self
                .state
                .cookie_policy
                .build_cookie(CookieKind::Flash, None);
        }
        let html = render_layout(
            &self.state,
            &self.principal,
            &self.current_path,
            flash,
            page,
        );
        (page.status, cookies, html).into_response()
    }

    fn build_flash_cookie(&self, flash: &FlashMessage) -> CookieJar {
        let cipher = &self.state.app.vault.flash_messages;
        let value = flash.encrypt(cipher, self.get_session_token());
        self.state
            .cookie_policy
            .build_cookie(CookieKind::Flash, Some(value))
    }

    fn build_redirect(&self, path: &str) -> Redirect {
        Redirect::to(&format!("{}/{path}", self.state.base_path))
    }

    fn get_session_token(&self) -> &str {
        self.session_token.as_deref().unwrap_or_default()
    }
}
