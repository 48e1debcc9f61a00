//! Authenticates a request by its bearer token.

use axum::http::HeaderMap;
use axum_extra::headers::authorization::Bearer;
use axum_extra::headers::{Authorization, HeaderMapExt};

use super::REQUEST_TIMEOUT;
use crate::api::App;
use crate::auth::Principal;
use crate::error::Result;

/// Returns the holder of the request's bearer token, or `Anonymous` if it has no valid token.
pub async fn authenticate(app: &App, headers: &HeaderMap) -> Result<Principal> {
    let authorization = get_bearer_authorization(headers);
    let token = authorization.as_ref().map(Authorization::token);
    let authentication = app.authenticator.authenticate(token);
    app.database_monitor
        .with_timeout(REQUEST_TIMEOUT, authentication)
        .await
}

/// Parses the `Authorization` header. A malformed value or another scheme counts as absent, whereas
/// the `TypedHeader` extractor would reject the request with a 400.
pub fn get_bearer_authorization(headers: &HeaderMap) -> Option<Authorization<Bearer>> {
    headers.typed_get()
}
