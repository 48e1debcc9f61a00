//! Recognizes a `date-time` or `time` that has no UTC offset.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, formats};

/// Returns the message for `error` if it rejects a local time, or else `None`.
pub fn describe_missing_offset(error: &ValidationError) -> Option<String> {
    let ValidationErrorKind::Format { format } = error.kind() else {
        return None;
    };
    let (is_valid, example): (fn(&str) -> bool, _) = match format.as_str() {
        "date-time" => (formats::is_valid_datetime, "2030-01-31T09:30:00"),
        "time" => (formats::is_valid_time, "09:30:00"),
        _ => return None,
    };

    // Local times are often also written with a space for the `T`, or without seconds.
    let text = error.instance().as_str()?.replacen(' ', "T", 1);
    if !is_valid(&format!("{text}Z")) && !is_valid(&format!("{text}:00Z")) {
        return None;
    }
    Some(format!(
        "value is not a \"{format}\": the UTC offset is missing. \
         Expected a value such as \"{example}Z\" or \"{example}+01:00\""
    ))
}
