//! Describes the request that a receiver gets for one version of an event type.

use serde_json::{Map, Value, json};

use super::publish::build_constant;
use super::{EXTENSION, Extension, build_reference};
use crate::catalog::{EventType, Version};
use crate::error::{Error, Result};

/// The entries of `components.parameters` that apply to every delivery.
const SHARED_HEADERS: [&str; 4] = ["WebhookId", "WebhookTimestamp", "WebhookSignature", "Test"];

/// Returns the key in `webhooks`: the type's name, with `@<version>` unless the version is current.
pub fn format_webhook_key(event_type: &EventType, version: &Version) -> String {
    if version.version == event_type.current.version {
        event_type.name.clone()
    } else {
        format!("{}@{}", event_type.name, version.version)
    }
}

/// Builds the path item of a webhook whose payload is the component `payload_name`.
pub fn build_webhook(
    event_type: &EventType,
    version: &Version,
    payload_name: &str,
    brand: &str,
) -> Result<Value> {
    let extension = Extension {
        name: Some(event_type.name.clone()),
        version: Some(version.version.clone()),
        current: Some(version.version == event_type.current.version),
        envelope: Some(event_type.envelope),
        opt_in: Some(event_type.opt_in),
        status: Some(version.status.clone()),
        task_types: Some(version.task_types.clone()),
    };

    let mut parameters = vec![json!({
        "name": format!("X-{brand}-Event-Version"),
        "in": "header",
        "description": "The version of the payload.",
        "required": true,
        "schema": build_constant(&version.version),
    })];
    for name in SHARED_HEADERS {
        parameters.push(json!({ "$ref": format!("#/components/parameters/{name}") }));
    }

    let mut examples = Map::new();
    for (index, text) in version.examples.iter().enumerate() {
        let example: Value = serde_json::from_str(text).map_err(Error::internal)?;
        examples.insert(format!("example{}", index + 1), json!({ "value": example }));
    }

    let media_type = json!({ "schema": build_reference(payload_name), "examples": examples });
    Ok(json!({
        "post": {
            "operationId": format!("receive{payload_name}"),
            "summary": format!("{} version {}", event_type.name, version.version),
            "description": version.description,
            "deprecated": event_type.deprecated,
            EXTENSION: extension,
            "parameters": parameters,
            "requestBody": { "required": true, "content": { "application/json": media_type } },
            "responses": { "2XX": { "description": "The receiver accepted the event." } },
        },
    }))
}
