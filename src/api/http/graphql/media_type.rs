//! Checks a request's `Content-Type` and `Accept` headers.
//!
//! They are parsed here because the typed headers have no `Accept`, and their `ContentType` rejects
//! a malformed parameter, which this server ignores.

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue};

pub const GRAPHQL_RESPONSE: &str = "application/graphql-response+json";
pub const HTML: &str = "text/html";
const JSON: &str = "application/json";

/// Returns whether `Content-Type` is `application/json`, with any parameters.
pub fn has_json_content_type(headers: &HeaderMap) -> bool {
    headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .is_some_and(|content_type| has_media_type(content_type, JSON))
}

/// Returns whether `Accept` lists `media_type` with a weight above zero. Wildcards do not match.
pub fn is_accepted(headers: &HeaderMap, media_type: &str) -> bool {
    headers
        .get_all(ACCEPT)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split(','))
        .any(|range| has_media_type(range, media_type) && !has_zero_weight(range))
}

/// Returns the `Content-Type` of the response to a request with `request_headers`.
pub fn select_content_type(request_headers: &HeaderMap) -> HeaderValue {
    if is_accepted(request_headers, GRAPHQL_RESPONSE) {
        HeaderValue::from_static("application/graphql-response+json; charset=utf-8")
    } else {
        HeaderValue::from_static("application/json; charset=utf-8")
    }
}

/// Returns whether `value`, without its parameters, is `media_type`.
fn has_media_type(value: &str, media_type: &str) -> bool {
    let name = value.split(';').next().unwrap_or_default();
    name.trim().eq_ignore_ascii_case(media_type)
}

/// Returns whether a media range has the parameter `q=0`, which means "not acceptable".
fn has_zero_weight(range: &str) -> bool {
    let parameters = range.split(';').skip(1);
    parameters
        .filter_map(|parameter| parameter.trim().strip_prefix("q="))
        .any(|weight| weight.parse() == Ok(0.0))
}
