//! Accessors for JSON values, which panic on an unexpected type.

use chrono::{DateTime, Utc};
use serde_json::Value;

/// Returns `value` as a string slice.
#[track_caller]
pub fn as_str(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("expected a JSON string, got {value}"))
}

/// Returns the elements of the array `value`.
#[track_caller]
pub fn as_array(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("expected a JSON array, got {value}"))
}

/// Parses the string `value` as an RFC 3339 timestamp.
#[track_caller]
pub fn parse_timestamp(value: &Value) -> DateTime<Utc> {
    as_str(value).parse().unwrap()
}

/// Returns a JSON array with the value of `field` in each element of `array`.
#[track_caller]
pub fn collect_field(array: &Value, field: &str) -> Value {
    as_array(array)
        .iter()
        .map(|element| element[field].clone())
        .collect()
}

/// Returns `object` with the top-level fields of `overrides` inserted or replaced.
#[track_caller]
pub fn merge_json(mut object: Value, overrides: Value) -> Value {
    let Value::Object(fields) = overrides else {
        panic!("expected a JSON object as overrides, got {overrides}");
    };
    object.as_object_mut().unwrap().extend(fields);
    object
}
