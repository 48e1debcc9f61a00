//! Builds the schemas of the events that `POST /events` accepts.

use serde_json::{Map, Value, json};

use super::build_reference;
use crate::catalog::{EventType, Version};

/// Builds the schema of an event whose `payload` is the component `payload_name`.
pub fn build_payload_event(event_type: &EventType, version: &Version, payload_name: &str) -> Value {
    let mut required = vec!["workspaceId", "eventType", "payload"];
    if version.version != event_type.current.version {
        required.push("version");
    }
    let content = [
        ("version", build_constant(&version.version)),
        ("payload", build_reference(payload_name)),
    ];
    build_event(event_type, &required, content)
}

/// Builds the schema of an event that has `payloads`. `payload_names` has the name of each
/// version's component, in the order of the versions.
pub fn build_payloads_event(event_type: &EventType, payload_names: &[String]) -> Value {
    let mut payloads = Map::new();
    for (version, payload_name) in event_type.versions.iter().zip(payload_names) {
        payloads.insert(version.version.clone(), build_reference(payload_name));
    }
    let schema = json!({
        "description": "The payload in each version. An endpoint gets the version that it pins, \
                        or else the current one.",
        "type": "object",
        "required": [event_type.current.version],
        "properties": payloads,
        "additionalProperties": false,
    });
    let required = ["workspaceId", "eventType", "payloads"];
    build_event(event_type, &required, [("payloads", schema)])
}

/// Builds the union of the components `event_names`.
pub fn build_event_union(event_names: &[String]) -> Value {
    if event_names.is_empty() {
        return json!({ "description": "The catalog is empty.", "not": {} });
    }
    let references: Value = event_names
        .iter()
        .map(|name| build_reference(name))
        .collect();
    json!({ "description": "An event of any type in the catalog.", "oneOf": references })
}

fn build_event(
    event_type: &EventType,
    required: &[&str],
    content: impl IntoIterator<Item = (&'static str, Value)>,
) -> Value {
    let mut properties = json!({
        "workspaceId": { "type": "string" },
        "eventType": build_constant(&event_type.name),
    });
    for (name, schema) in content {
        properties[name] = schema;
    }
    properties["idempotencyKey"] = json!({ "type": "string" });
    properties["channels"] = json!({ "type": "array", "items": { "type": "string" } });
    properties["hold"] = json!({ "type": "boolean" });
    json!({
        "type": "object",
        "required": required,
        "properties": properties,
        "additionalProperties": false,
    })
}

pub fn build_constant(text: &str) -> Value {
    json!({ "type": "string", "const": text })
}
