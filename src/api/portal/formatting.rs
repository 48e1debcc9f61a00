//! Formats values for display. Templates pass their arguments by reference.

use std::borrow::Borrow;
use std::io::Cursor;

use askama::Template;
use askama::filters::HtmlSafe;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};

use crate::deliveries::{Attempt, Failure, FailureKind, WaitingReason};
use crate::endpoints::Endpoint;

const MAX_DISPLAYED_JSON_BYTES: usize = 256 << 10;

/// A `<time>` element in UTC, which `portal.js` converts to the user's time zone.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ crate::text::format_timestamp(*self.0) }}">
        {{- self.0.format("%-d %b %Y, %H:%M:%S UTC") -}}
    </time>"#
)]
pub struct TimeElement(DateTime<Utc>);

impl HtmlSafe for TimeElement {}

pub fn format_time(timestamp: &DateTime<Utc>) -> TimeElement {
    TimeElement(*timestamp)
}

/// Formats `count` with thousands separators.
pub fn format_count(count: impl Borrow<i64>) -> String {
    indicatif::HumanCount(count.borrow().unsigned_abs()).to_string()
}

/// Formats a count that stops at `limit`, such as "1,000+".
pub fn format_capped_count(count: impl Borrow<i64>, limit: i64) -> String {
    let suffix = if *count.borrow() < limit { "" } else { "+" };
    format_count(count) + suffix
}

/// Formats a ratio from 0 to 1. It is rounded down, so that one failure never shows as 100%.
pub fn format_percentage(ratio: Option<f64>) -> String {
    match ratio {
        Some(ratio) => format!("{}%", (ratio * 1000.0).floor() / 10.0),
        None => "–".into(),
    }
}

/// Returns the first line of the endpoint's description, or its URL if it has none.
pub fn get_endpoint_name(endpoint: &Endpoint) -> &str {
    let first_line = endpoint.description.trim().lines().next();
    first_line.unwrap_or(&endpoint.url)
}

/// Replaces API field names in `text` with their form labels, and capitalizes it. For display only.
pub fn replace_api_names(text: &str) -> String {
    let mut words = Vec::new();
    for word in text.split(' ') {
        let name = word.trim_end_matches([',', '.', ':']);
        let punctuation = &word[name.len()..];
        let label = get_field_label(name).unwrap_or(name);
        words.push(format!("{label}{punctuation}"));
    }
    let mut sentence = words.join(" ");
    if let Some(first_letter) = sentence.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    sentence
}

fn get_field_label(api_name: &str) -> Option<&'static str> {
    match api_name {
        "url" => Some("the URL"),
        "eventTypes" => Some("events"),
        "requestsPerMinute" => Some("the rate limit"),
        "receiverAuth" => Some("authentication"),
        "bodyType" => Some("the body type"),
        "endpointIds" => Some("steps"),
        "gracePeriodSeconds" => Some("grace period"),
        _ => super::delivery_settings::get_field_label(api_name),
    }
}

/// Indents `json` without changing its numbers, escapes or duplicate keys.
///
/// If the result would exceed `MAX_DISPLAYED_JSON_BYTES`, returns `json` truncated to that size.
pub fn format_json(json: &str) -> String {
    let mut buffer = Cursor::new(vec![0; MAX_DISPLAYED_JSON_BYTES].into_boxed_slice());
    let mut formatter = jsonxf::Formatter::pretty_printer();
    let result = formatter.format_stream_unbuffered(&mut json.as_bytes(), &mut buffer);
    if result.is_ok() {
        let length = buffer.position() as usize;
        return String::from_utf8_lossy(&buffer.get_ref()[..length]).into_owned();
    }

    let (displayed, omitted) = json.split_at(json.floor_char_boundary(MAX_DISPLAYED_JSON_BYTES));
    if omitted.is_empty() {
        return displayed.to_owned();
    }
    let omitted_bytes = format_count(omitted.len() as i64);
    format!("{displayed}\n… and {omitted_bytes} more bytes")
}

/// Returns the response status, such as "404 Not Found", or the reason that there was none.
pub fn describe_attempt_result(attempt: &Attempt) -> String {
    if let Some(code) = attempt.response_status {
        let status = StatusCode::from_u16(code).ok();
        let reason = status.and_then(|status| status.canonical_reason());
        return format!("{code} {}", reason.unwrap_or_default());
    }
    let description = match attempt.failure.map(Failure::kind) {
        Some(FailureKind::Timeout) => "Timed out",
        Some(FailureKind::Dns) => "Unknown host",
        Some(FailureKind::Tls) => "TLS error",
        Some(FailureKind::BlockedAddress) => "Blocked address",
        Some(FailureKind::VersionUnavailable) => "Version unavailable",
        _ => "No response",
    };
    description.to_owned()
}

#[allow(
    clippy::trivially_copy_pass_by_ref,
    reason = "templates pass a reference"
)]
pub fn describe_waiting_reason(reason: &WaitingReason) -> &'static str {
    match reason {
        WaitingReason::Queued => "The delivery is queued.",
        WaitingReason::Retry => "The last attempt failed. A retry is scheduled.",
        WaitingReason::EndpointDisabled => {
            "The endpoint is not active. The delivery is sent when the endpoint is resumed."
        }
        WaitingReason::ReceiverDown => {
            "The receiver is down. The delivery is sent when the receiver responds again."
        }
        WaitingReason::RateLimit => "The delivery is delayed by the endpoint's rate limit.",
        WaitingReason::EarlierEvent => {
            "The endpoint receives events in order, and an earlier event is still pending."
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_json_preserves_tokens() {
        let indented = format_json(r#"{"a":1.10,"a":[1E400,"\u0000 {\"x\\"],"b":{}}"#);

        assert_eq!(
            indented,
            "{\n  \"a\": 1.10,\n  \"a\": [\n    1E400,\n    \"\\u0000 {\\\"x\\\\\"\n  ],\n  \"b\": {}\n}"
        );
    }

    #[test]
    fn format_json_does_not_indent_beyond_the_size_limit() {
        let nested = "[".repeat(100_000) + &"]".repeat(100_000);

        assert_eq!(format_json(&nested), nested);
    }

    #[test]
    fn format_json_truncates_at_a_character_boundary() {
        let long_string = format!("\"{}\"", "é".repeat(500_000));

        assert!(format_json(&long_string).ends_with("é\n… and 737,859 more bytes"));
    }
}
