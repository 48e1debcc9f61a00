//! Reads a receiver's response, within limits on size and time.

use std::time::{Duration, SystemTime};

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, RETRY_AFTER};
use tokio::time::{Instant, timeout_at};

use super::redaction;
use crate::endpoints::EndpointConfig;

const MAX_STORED_BODY_BYTES: usize = 1024;
/// A connection is reusable only if the body is read to its end. Reading stops at either limit.
const MAX_READ_BODY_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(2);
/// Stored instead of a compressed body, which could be neither read nor searched for credentials.
const COMPRESSED_BODY_NOTE: &[u8] = b"[The response body was compressed, and is not shown.]";
const MAX_RETRY_AFTER: Duration = Duration::from_hours(12);

/// The parts of a response that Hookyard uses.
pub struct Response {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    /// The start of the body, with the endpoint's header values redacted.
    pub body_prefix: Vec<u8>,
}

/// Reads the response. An error or timeout in the body is ignored, because the status alone
/// determines the attempt's result.
pub async fn read_response(
    response: hyper::Response<Incoming>,
    endpoint: &EndpointConfig,
    deadline: Instant,
) -> Response {
    let (head, body) = response.into_parts();
    let retry_after = head
        .headers
        .get(RETRY_AFTER)
        .and_then(|value| parse_retry_after(value.to_str().ok()?, SystemTime::now()));

    let mut body_prefix = Vec::new();
    let body_deadline = deadline.min(Instant::now() + BODY_TIMEOUT);
    let _ = timeout_at(body_deadline, drain_body(body, &mut body_prefix)).await;
    let secret_values = endpoint.headers.iter().map(|(_, value)| value);
    redaction::redact(&mut body_prefix, secret_values);
    body_prefix.truncate(MAX_STORED_BODY_BYTES);
    let encoding = head.headers.get(CONTENT_ENCODING);
    // A receiver can also name an encoding that it did not apply, such as `identity` or `utf-8`.
    let is_text = body_prefix.utf8_chunks().count() <= 1 && !body_prefix.contains(&0);
    if encoding.is_some() && !is_text {
        body_prefix = COMPRESSED_BODY_NOTE.to_vec();
    }

    Response {
        status: head.status,
        retry_after,
        body_prefix,
    }
}

/// Reads the body, and copies its start into `prefix`. That includes enough extra bytes to detect a
/// secret that begins just before the stored part ends.
async fn drain_body(mut body: Incoming, prefix: &mut Vec<u8>) {
    let prefix_limit = MAX_STORED_BODY_BYTES + redaction::MIN_MATCH_BYTES;
    let mut read_bytes = 0;
    while read_bytes < MAX_READ_BODY_BYTES
        && let Some(Ok(frame)) = body.frame().await
    {
        let data = frame.into_data().unwrap_or_default();
        let copied_bytes = data.len().min(prefix_limit - prefix.len());
        prefix.extend(&data[..copied_bytes]);
        read_bytes += data.len();
    }
}

/// Parses a `Retry-After` value, which is either seconds or a date, and caps the delay.
fn parse_retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let is_seconds = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit());
    let delay = if is_seconds {
        // Parsing digits fails only on overflow.
        value.parse().map_or(Duration::MAX, Duration::from_secs)
    } else {
        let retry_at = httpdate::parse_http_date(value).ok()?;
        retry_at.duration_since(now).ok()?
    };
    Some(delay.min(MAX_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_seconds(value: &str) -> Option<u64> {
        let now = httpdate::parse_http_date("Tue, 05 Jan 2027 10:00:00 GMT").unwrap();
        parse_retry_after(value, now).map(|delay| delay.as_secs())
    }

    #[test]
    fn retry_after_accepts_seconds_and_dates() {
        for value in ["90", "Tue, 05 Jan 2027 10:01:30 GMT"] {
            assert_eq!(parse_seconds(value), Some(90), "{value}");
        }
    }

    #[test]
    fn retry_after_is_capped() {
        for value in ["99999999999999999999999", "Fri, 31 Dec 9999 23:59:59 GMT"] {
            assert_eq!(parse_seconds(value), Some(43_200), "{value}");
        }
    }

    #[test]
    fn invalid_or_past_retry_after_is_ignored() {
        for value in ["", "-5", "soon", "Tue, 05 Jan 2027 09:00:00 GMT"] {
            assert_eq!(parse_seconds(value), None, "{value}");
        }
    }
}
