//! Workflows: their definitions, trigger requests, runs and permissions.

mod definitions;
mod permissions;
mod runs;
mod scheduling;
mod trigger_bodies;
mod trigger_requests;

use reqwest::RequestBuilder;
use serde_json::json;

use crate::support::send_request;

/// The maximum size of a trigger body after decompression.
const MAX_BODY_BYTES: usize = 256 * 1024;

/// Sends the trigger `request` and asserts that it is rejected with exactly `expected_error`.
async fn assert_rejected(request: RequestBuilder, expected_status: u16, expected_error: &str) {
    let response = send_request(request).await;
    assert_eq!(response.status, expected_status, "body: {}", response.body);
    assert_eq!(response.parse_json(), json!({ "error": expected_error }));
}
