//! The versions that endpoints pin.

use async_graphql::{ID, InputObject, SimpleObject};

use crate::catalog::PinCount;
use crate::endpoints;

/// The version of an event type that an endpoint pins.
#[derive(SimpleObject)]
pub struct EventVersion {
    /// The name of the event type.
    pub event_type: String,
    /// The only version of it that the endpoint receives.
    pub version: String,
}

/// A version of an event type to pin.
#[derive(InputObject)]
pub struct EventVersionInput {
    /// The name of an event type in the catalog. Wildcards are not allowed.
    event_type: String,
    /// One of its versions.
    version: String,
}

pub fn convert_pins(inputs: Vec<EventVersionInput>) -> Vec<endpoints::EventVersion> {
    inputs
        .into_iter()
        .map(|input| endpoints::EventVersion {
            event_type: input.event_type,
            version: input.version,
        })
        .collect()
}

/// The number of endpoints that pin one version of an event type.
#[derive(SimpleObject)]
pub struct VersionUsage {
    /// An opaque id.
    id: ID,
    /// The name of the event type.
    event_type: String,
    /// The version.
    version: String,
    /// Whether this is the version that endpoints without a pin receive.
    current: bool,
    /// The number of endpoints, in all workspaces, that pin it.
    pinned_endpoint_count: i64,
}

impl From<PinCount> for VersionUsage {
    fn from(count: PinCount) -> Self {
        Self {
            id: ID(format!("{}@{}", count.event_type, count.version)),
            event_type: count.event_type,
            version: count.version,
            current: count.is_current,
            pinned_endpoint_count: count.endpoint_count,
        }
    }
}
