//! The flags that pin versions of event types.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cli::client::Client;

const PINS_QUERY: &str = "
    query($id: ID!) {
        me {
            ... on WorkspaceUser {
                workspace { webhookEndpoint(id: $id) { eventVersions { eventType version } } }
            }
        }
    }";

/// The flags of `update`. The API replaces all pins, so they are merged with the existing ones.
#[derive(clap::Args)]
pub struct PinChangeArgs {
    /// Receive only this version of an event type. Other pins are kept. Repeat the flag for several
    /// types
    #[arg(long = "pin", value_name = "TYPE=VERSION", value_parser = parse_pin)]
    added_pins: Vec<Value>,

    /// Receive the current version of this event type again. Repeat the flag for several types
    #[arg(long = "unpin", value_name = "TYPE")]
    unpinned_types: Vec<String>,
}

impl PinChangeArgs {
    /// Returns the new value of `eventVersions`, or null if no flag changes it.
    pub async fn build_pins(&self, client: &Client, endpoint_id: &str) -> Result<Value> {
        if self.added_pins.is_empty() && self.unpinned_types.is_empty() {
            return Ok(Value::Null);
        }
        let me = client
            .execute_operation(PINS_QUERY, json!({ "id": endpoint_id }))
            .await?;
        let mut pins = me["workspace"]["webhookEndpoint"]["eventVersions"]
            .as_array()
            .with_context(|| format!("the endpoint {endpoint_id} was not found"))?
            .clone();

        for name in &self.unpinned_types {
            let pin_count = pins.len();
            pins.retain(|pin| pin["eventType"] != *name);
            ensure!(pins.len() < pin_count, "the endpoint does not pin {name}");
        }
        for added_pin in &self.added_pins {
            pins.retain(|pin| pin["eventType"] != added_pin["eventType"]);
        }
        pins.extend_from_slice(&self.added_pins);
        Ok(pins.into())
    }
}

/// Parses `TYPE=VERSION` into a pin's GraphQL input.
pub fn parse_pin(text: &str) -> Result<Value, &'static str> {
    let (event_type, version) = text
        .split_once('=')
        .ok_or("expected the format TYPE=VERSION")?;
    Ok(json!({ "eventType": event_type.trim(), "version": version.trim() }))
}
