//! The endpoint fields that `create` and `update` share: flags, GraphQL input and selection.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::delivery_settings::{self, DeliverySettingsArgs};

#[derive(clap::Args)]
pub struct EndpointFieldArgs {
    /// Description of the endpoint
    #[arg(long)]
    description: Option<String>,

    /// Event type to subscribe to, or a wildcard such as 'task.*'. Repeat the flag, or separate
    /// types with commas
    #[arg(long = "event", value_name = "TYPE", value_delimiter = ',')]
    event_types: Option<Vec<String>>,

    /// Receive only events published to this channel. Repeat the flag for several channels
    #[arg(long = "channel", value_name = "NAME")]
    channels: Option<Vec<String>>,

    #[command(flatten)]
    delivery_settings: DeliverySettingsArgs,

    /// Token to send to the receiver in the Authorization: Bearer header
    #[arg(long = "bearer", value_name = "TOKEN", conflicts_with = "api_key")]
    bearer_token: Option<String>,

    /// API key to send to the receiver in the X-API-Key header
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,

    /// Custom request header. Repeat the flag for several headers. Replaces all existing custom
    /// headers
    #[arg(long = "header", value_name = "NAME: VALUE", value_parser = parse_header)]
    headers: Option<Vec<Value>>,
}

impl EndpointFieldArgs {
    /// Builds a mutation's input from the flags and `extra_fields`. Null fields are omitted,
    /// because null would reset them.
    pub fn build_input(&self, extra_fields: &[(&str, Value)]) -> Result<Map<String, Value>> {
        let mut fields = vec![
            ("description", json!(self.description)),
            ("eventTypes", json!(self.event_types)),
            ("channels", json!(self.channels)),
            ("receiverAuth", self.build_receiver_auth()),
            ("headers", json!(self.headers)),
        ];
        fields.extend(self.delivery_settings.list_input_fields()?);
        fields.extend_from_slice(extra_fields);

        let mut input = Map::new();
        for (name, value) in fields {
            if !value.is_null() {
                input.insert(name.to_owned(), value);
            }
        }
        Ok(input)
    }

    fn build_receiver_auth(&self) -> Value {
        if let Some(token) = &self.bearer_token {
            json!({ "kind": "BEARER", "credential": token })
        } else if let Some(key) = &self.api_key {
            json!({ "kind": "API_KEY", "credential": key })
        } else {
            Value::Null
        }
    }
}

/// Returns the GraphQL selection of an endpoint, which `--json` prints in this order.
pub fn build_endpoint_selection() -> String {
    let settings_selection = delivery_settings::SELECTION;
    format!(
        "id
        url
        description
        enabled
        disabledReason
        eventTypes
        eventVersions {{ eventType version }}
        channels
        {settings_selection}
        receiverAuthKind
        headerNames
        createdAt
        updatedAt"
    )
}

/// Returns the input fields that `--clear` accepts.
pub fn list_clearable_fields() -> Vec<&'static str> {
    let mut fields = vec!["description", "eventTypes", "eventVersions", "channels"];
    fields.extend(delivery_settings::CLEARABLE_FIELDS);
    fields.extend(["receiverAuth", "headers"]);
    fields
}

/// Parses `Name: value` into a header's GraphQL input.
fn parse_header(text: &str) -> Result<Value, &'static str> {
    let (name, value) = text
        .split_once(':')
        .ok_or("expected the format 'NAME: VALUE'")?;
    Ok(json!({ "name": name.trim(), "value": value }))
}
