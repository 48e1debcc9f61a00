//! Conditional GET for responses that are the same for every client.

use aws_lc_rs::digest::Digest;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, VARY};
use axum::response::{IntoResponse, Response};
use axum_extra::TypedHeader;
use axum_extra::headers::{ETag, IfNoneMatch};
use bytes::Bytes;

/// The length of the SHA-256 prefix that forms an ETag.
const ETAG_HASH_BYTES: usize = 16;

/// Builds a response that a cache may store but must revalidate. It is a 304 if the request's
/// `If-None-Match` matches `hash`, which depends on `body` alone, so that all servers agree on it.
pub fn build_cacheable_response(
    body: Bytes,
    hash: &Digest,
    if_none_match: Option<&IfNoneMatch>,
) -> Response {
    let etag = format_etag(hash);
    let is_modified = match if_none_match {
        Some(if_none_match) => if_none_match.precondition_passes(&etag),
        None => true,
    };

    let cache_headers = [(CACHE_CONTROL, "public, no-cache"), (VARY, "accept")];
    if is_modified {
        (cache_headers, TypedHeader(etag), body).into_response()
    } else {
        (StatusCode::NOT_MODIFIED, cache_headers, TypedHeader(etag)).into_response()
    }
}

fn format_etag(hash: &Digest) -> ETag {
    let hex_prefix = hex::encode(&hash.as_ref()[..ETAG_HASH_BYTES]);
    format!("\"{hex_prefix}\"")
        .parse()
        .expect("quoted hexadecimal digits are a valid ETag")
}
