//! Fetches the server's catalog in the format of definition files.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::catalog::Definition;
use crate::cli::client::Client;

const CATALOG_QUERY: &str = "
    query {
        webhookEventCatalog {
            name
            currentVersion: version
            envelope
            optIn
            deprecated
            versions {
                version
                description
                status
                taskTypes
                payloadSchema
                examples
            }
        }
    }";

/// The fields that the API returns once per event type, and that each definition repeats.
const EVENT_TYPE_FIELDS: [&str; 4] = ["name", "envelope", "optIn", "deprecated"];

/// Returns one definition for each version of each event type on the server.
pub async fn fetch_registered_definitions(client: &Client) -> Result<Vec<Definition>> {
    let catalog = client.execute_operation(CATALOG_QUERY, json!({})).await?;
    let mut definitions = Vec::new();
    for event_type in catalog.as_array().into_iter().flatten() {
        for version in event_type["versions"].as_array().into_iter().flatten() {
            definitions.push(build_definition(event_type, version)?);
        }
    }
    Ok(definitions)
}

fn build_definition(event_type: &Value, version: &Value) -> Result<Definition> {
    let mut definition = version.clone();
    for field in EVENT_TYPE_FIELDS {
        definition[field] = event_type[field].clone();
    }
    let is_current = version["version"] == event_type["currentVersion"];
    definition["current"] = Value::Bool(is_current);
    serde_json::from_value(definition).context("cannot parse the server's catalog")
}
