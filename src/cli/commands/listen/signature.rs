//! Verifies the Standard Webhooks signature of a request.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::http::HeaderMap;
use chrono::Utc;

use crate::crypto::SigningSecret;

/// The clock skew that the Standard Webhooks libraries allow.
const TIMESTAMP_TOLERANCE_SECONDS: u64 = 300;

/// Why a request failed verification.
#[derive(Debug, thiserror::Error)]
pub enum VerificationError {
    #[error("the {0} header is missing")]
    MissingHeader(&'static str),
    #[error(
        "webhook-timestamp is not within {TIMESTAMP_TOLERANCE_SECONDS} seconds of the current time"
    )]
    InvalidTimestamp,
    #[error("no signature matches the secret")]
    SignatureMismatch,
}

/// Checks that the request is recent and signed with one of `secrets`. Returns its `webhook-id`.
pub fn verify_request<'a>(
    secrets: &[SigningSecret],
    headers: &'a HeaderMap,
    body: &[u8],
) -> Result<&'a str, VerificationError> {
    let webhook_id = get_header(headers, "webhook-id")?;
    let timestamp = get_header(headers, "webhook-timestamp")?;
    let signatures = get_header(headers, "webhook-signature")?;
    if !is_within_tolerance(timestamp) {
        return Err(VerificationError::InvalidTimestamp);
    }

    for secret in secrets {
        let expected = secret.sign(webhook_id, timestamp, body);
        for signature in signatures.split(' ') {
            if verify_slices_are_equal(signature.as_bytes(), expected.as_bytes()).is_ok() {
                return Ok(webhook_id);
            }
        }
    }
    Err(VerificationError::SignatureMismatch)
}

fn get_header<'a>(
    headers: &'a HeaderMap,
    name: &'static str,
) -> Result<&'a str, VerificationError> {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .ok_or(VerificationError::MissingHeader(name))
}

fn is_within_tolerance(timestamp: &str) -> bool {
    let Ok(unix_seconds) = timestamp.parse::<i64>() else {
        return false;
    };
    Utc::now().timestamp().abs_diff(unix_seconds) <= TIMESTAMP_TOLERANCE_SECONDS
}
