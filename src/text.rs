//! Formats and normalizes text.

use chrono::{DateTime, SecondsFormat, Utc};

const MAX_QUOTED_CHARS: usize = 400;

/// Truncates `text` with an ellipsis, so that an error message that quotes its input stays short.
pub fn truncate(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Removes the byte-order mark that Windows editors write at the start of a UTF-8 file.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Formats a timestamp as RFC 3339, in UTC with milliseconds.
pub fn format_timestamp(timestamp: DateTime<Utc>) -> String {
    timestamp.to_rfc3339_opts(SecondsFormat::Millis, true)
}
