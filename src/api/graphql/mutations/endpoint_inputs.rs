//! The inputs that create and update an endpoint, and their conversions to the service's types.

use async_graphql::{ID, InputObject, MaybeUndefined};

use crate::api::graphql::nullable::map_null_to_default;
use crate::api::graphql::types::{
    CreateDeliverySettingsInput, EventVersionInput, ReceiverAuthKind, UpdateDeliverySettingsInput,
    convert_pins,
};
use crate::endpoints::{EndpointPatch, Header, NewEndpoint, PinChange, ReceiverAuth};

/// The fields of a new endpoint.
#[derive(InputObject)]
pub struct CreateWebhookEndpointInput {
    /// An HTTPS URL on a public host, without credentials or a fragment.
    url: String,
    /// A human-readable description. If omitted or null, it is empty.
    description: Option<String>,
    /// Event types in the catalog, or wildcards such as `task.*`. If omitted or null, the endpoint
    /// receives every event.
    event_types: Option<Vec<String>>,
    /// The versions to pin. For any other event type, the endpoint receives the current version.
    event_versions: Option<Vec<EventVersionInput>>,
    /// A signing secret to import from another service: `whsec_` followed by 24 to 64 bytes in
    /// Base64.
    secret: Option<String>,
    #[graphql(flatten)]
    settings: CreateDeliverySettingsInput,
    /// The endpoint receives only events published to one of these channels. If omitted or null, it
    /// receives all events.
    channels: Option<Vec<String>>,
    /// A credential to send with each delivery.
    receiver_auth: Option<ReceiverAuthInput>,
    /// Up to 20 custom headers to send with each delivery.
    headers: Option<Vec<HeaderInput>>,
}

impl From<CreateWebhookEndpointInput> for NewEndpoint {
    fn from(input: CreateWebhookEndpointInput) -> Self {
        Self {
            url: input.url,
            description: input.description.unwrap_or_default(),
            event_types: input.event_types,
            pins: convert_pins(input.event_versions.unwrap_or_default()),
            secret: input.secret,
            settings: input.settings.into(),
            channels: input.channels,
            receiver_auth: input.receiver_auth.map(ReceiverAuth::from),
            headers: convert_headers(input.headers.unwrap_or_default()),
        }
    }
}

/// A partial update of an endpoint. Omitted fields are unchanged.
#[derive(InputObject)]
pub struct UpdateWebhookEndpointInput {
    /// The id of the endpoint to update.
    pub endpoint_id: ID,
    /// The new URL. Null leaves it unchanged.
    url: Option<String>,
    /// The new description. Null clears it.
    description: MaybeUndefined<String>,
    /// False pauses delivery, and true resumes it. Null leaves it unchanged.
    enabled: Option<bool>,
    /// The event types and wildcards to subscribe to. Null subscribes to every event.
    event_types: MaybeUndefined<Vec<String>>,
    /// Replaces all pinned versions. Null removes them.
    event_versions: MaybeUndefined<Vec<EventVersionInput>>,
    #[graphql(flatten)]
    settings: UpdateDeliverySettingsInput,
    /// The channels to receive events from. Null removes the channel filter.
    channels: MaybeUndefined<Vec<String>>,
    /// The new credential. Null removes it. Required if `url` changes and the endpoint has a
    /// credential.
    receiver_auth: MaybeUndefined<ReceiverAuthInput>,
    /// Replaces all custom headers. Null removes them. Required if `url` changes and the endpoint
    /// has custom headers.
    headers: MaybeUndefined<Vec<HeaderInput>>,
}

impl From<UpdateWebhookEndpointInput> for EndpointPatch {
    fn from(input: UpdateWebhookEndpointInput) -> Self {
        Self {
            url: input.url,
            description: map_null_to_default(input.description),
            enabled: input.enabled,
            event_types: input.event_types.into(),
            pins: map_null_to_default(input.event_versions)
                .map(|pins| PinChange::ReplaceAll(convert_pins(pins))),
            settings: input.settings.into(),
            channels: input.channels.into(),
            receiver_auth: input.receiver_auth.map_value(ReceiverAuth::from).into(),
            headers: map_null_to_default(input.headers).map(convert_headers),
        }
    }
}

/// A credential that the receiver requires.
#[derive(InputObject)]
struct ReceiverAuthInput {
    /// The header in which the credential is sent.
    kind: ReceiverAuthKind,
    /// The token or key, without a scheme prefix. It is stored encrypted, and is never returned.
    credential: String,
}

impl From<ReceiverAuthInput> for ReceiverAuth {
    fn from(input: ReceiverAuthInput) -> Self {
        Self {
            kind: input.kind.into(),
            credential: input.credential,
        }
    }
}

/// A custom header to send with each delivery.
#[derive(InputObject)]
struct HeaderInput {
    /// The header name. It must not be one that Hookyard or HTTP itself uses.
    name: String,
    /// The header value, in printable ASCII. It is stored encrypted, and is never returned.
    value: String,
}

fn convert_headers(inputs: Vec<HeaderInput>) -> Vec<Header> {
    inputs
        .into_iter()
        .map(|HeaderInput { name, value }| Header { name, value })
        .collect()
}

#[cfg(test)]
mod tests {
    use async_graphql::{InputType, value};

    use super::*;

    #[test]
    fn flattened_settings_distinguish_omitted_null_and_set_fields() {
        let value = value!({ "endpointId": "ep_1", "maxPerSecond": null, "timeoutSeconds": 5 });
        let input = UpdateWebhookEndpointInput::parse(Some(value)).ok().unwrap();
        let settings = EndpointPatch::from(input).settings;

        assert_eq!(settings.max_concurrency, None);
        assert_eq!(settings.max_per_second, Some(None));
        assert_eq!(settings.timeout_seconds, Some(Some(5)));
    }
}
