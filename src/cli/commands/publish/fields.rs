//! Explains an unknown, missing or mistyped field of an event that the server rejected.
//!
//! The server locates these errors by a line of the request body, which is not a line of the file.

use serde_json::{Map, Value};

use crate::events::Payloads;
use crate::text;

const REQUIRED_FIELDS: [&str; 2] = ["workspaceId", "eventType"];
const OPTIONAL_FIELDS: [&str; 6] = [
    "payload",
    "payloads",
    "idempotencyKey",
    "version",
    "channels",
    "hold",
];

/// Describes the first such field of the event `json`, or returns `None` if there is none.
pub fn describe_invalid_field(json: &str) -> Option<String> {
    let event: Map<String, Value> = serde_json::from_str(json).ok()?;
    let field_names = [REQUIRED_FIELDS.as_slice(), &OPTIONAL_FIELDS].concat();
    for (name, value) in &event {
        if !field_names.contains(&name.as_str()) {
            return Some(format!(
                "unknown field \"{}\". The fields of an event are {}",
                text::truncate(name),
                field_names.join(", ")
            ));
        }
        if let Some(expected_type) = find_type_mismatch(name, value) {
            return Some(format!("{name} must be {expected_type}"));
        }
    }
    let mut required_names = REQUIRED_FIELDS.into_iter();
    if let Some(name) = required_names.find(|name| !event.contains_key(*name)) {
        return Some(format!("{name} is required"));
    }
    let payload = event.contains_key("payload").then_some("");
    let payloads = event
        .get("payloads")
        .and_then(Value::as_object)
        .map(|_| Vec::new());
    Some(Payloads::from_fields(payload, payloads).err()?.to_string())
}

/// Returns the type of the field `name` if `value` does not have it.
fn find_type_mismatch(name: &str, value: &Value) -> Option<&'static str> {
    match (name, value) {
        (_, Value::Null) if OPTIONAL_FIELDS.contains(&name) => None,
        ("channels", Value::Array(items)) if items.iter().all(Value::is_string) => None,
        ("channels", _) => Some("an array of strings"),
        ("hold", _) if !value.is_boolean() => Some("true or false"),
        ("payloads", _) if !value.is_object() => Some("an object from version to payload"),
        ("hold" | "payload" | "payloads", _) | (_, Value::String(_)) => None,
        _ => Some("a string"),
    }
}
