//! Handles each webhook request: verifies it, prints it and optionally forwards it.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::header::HOST;
use axum::http::{self, HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use chrono::Utc;
use reqwest::redirect;
use url::Url;

use super::signature::{VerificationError, verify_request};
use crate::cli::output;
use crate::crypto::SigningSecret;

/// The configuration of the request handler.
pub struct Receiver {
    /// If empty, requests are accepted without verification.
    pub secrets: Vec<SigningSecret>,
    pub upstream: Option<Upstream>,
    /// Replaces the response status of every accepted request.
    pub status_override: Option<StatusCode>,
}

/// The application that requests are forwarded to.
pub struct Upstream {
    http: reqwest::Client,
    url: Url,
}

impl Receiver {
    /// Returns a router that handles POST requests to any path.
    pub fn into_router(self) -> Router {
        Router::new()
            .fallback(post(handle_request))
            .with_state(Arc::new(self))
    }

    /// Verifies the request if there is a secret, and returns the heading of its log entry.
    fn verify(&self, headers: &HeaderMap, body: &[u8]) -> Result<String, VerificationError> {
        if self.secrets.is_empty() {
            return Ok("not verified".to_owned());
        }
        let webhook_id = verify_request(&self.secrets, headers, body)?;
        Ok(format!("verified {webhook_id}"))
    }
}

async fn handle_request(
    State(receiver): State<Arc<Receiver>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let verification = receiver.verify(&headers, &body);
    let log_entry = match &verification {
        Ok(heading) => format!("{heading}\n{}", String::from_utf8_lossy(&body)),
        Err(error) => format!("rejected: {error}"),
    };
    // A webhook that was not printed must not be acknowledged.
    if print_log_entry(&log_entry).is_err() {
        let message = "the receiver cannot write to stdout";
        return (StatusCode::SERVICE_UNAVAILABLE, message).into_response();
    }
    if let Err(error) = verification {
        return (StatusCode::UNAUTHORIZED, error.to_string()).into_response();
    }

    let mut response = match &receiver.upstream {
        Some(upstream) => upstream.forward_request(headers, body).await,
        None => StatusCode::NO_CONTENT.into_response(),
    };
    if let Some(status) = receiver.status_override {
        *response.status_mut() = status;
    }
    response
}

impl Upstream {
    pub fn new(url: Url) -> Result<Self> {
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .build()
            .context("cannot create the HTTP client")?;
        Ok(Self { http, url })
    }

    /// Forwards a request and returns the upstream response, or 502 if there is none.
    async fn forward_request(&self, mut headers: HeaderMap, body: Bytes) -> Response {
        headers.remove(HOST);
        let request = self.http.post(self.url.clone()).headers(headers).body(body);
        // The request has been forwarded, so a failure to print does not change the response.
        match request.send().await {
            Ok(response) => {
                let status = response.status();
                let _ = print_log_entry(&format!("upstream responded with {status}"));
                http::Response::from(response).into_response()
            }
            Err(error) => {
                let error = anyhow::Error::from(error);
                let cause = error.root_cause();
                let _ = print_log_entry(&format!("upstream request failed: {cause}"));
                StatusCode::BAD_GATEWAY.into_response()
            }
        }
    }
}

/// Prints the untrusted `text` after the current time.
fn print_log_entry(text: &str) -> Result<()> {
    let time = Utc::now().format("%H:%M:%SZ");
    let text = output::replace_control_characters(text);
    output::print_line(format_args!("{time} {text}"))
}
