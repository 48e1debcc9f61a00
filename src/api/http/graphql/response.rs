//! Builds the HTTP response to a GraphQL request.
//!
//! async-graphql-axum's `GraphQLResponse` is not used. It cannot send cached JSON, and it always
//! includes `data`, which the specification forbids for a request that was not executed.

use async_graphql::ServerError;
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::media_type::select_content_type;
use crate::api::error::get_status;
use crate::api::graphql::to_graphql_error;
use crate::api::http::problem::build_error_response;
use crate::error::Error;

/// The failure of a whole request. Its response has `errors` and no `data`.
#[derive(Debug)]
pub struct RequestError {
    pub status: StatusCode,
    pub errors: Vec<ServerError>,
}

impl RequestError {
    pub fn new(status: StatusCode, error: Error) -> Self {
        Self {
            status,
            errors: vec![to_graphql_error(error)],
        }
    }
}

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        Self::new(get_status(&error), error)
    }
}

impl IntoResponse for RequestError {
    fn into_response(self) -> Response {
        let mut response = build_error_response(self.status, json!({ "errors": self.errors }));
        if self.status == StatusCode::METHOD_NOT_ALLOWED {
            let headers = response.headers_mut();
            headers.insert(ALLOW, HeaderValue::from_static("POST"));
        }
        response
    }
}

/// Sets the negotiated content type, and disables caching unless the response already allows it.
pub fn finish_response(
    result: Result<Response, RequestError>,
    request_headers: &HeaderMap,
) -> Response {
    let mut response = result.into_response();
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, select_content_type(request_headers));
    headers
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
