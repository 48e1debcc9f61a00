//! Selects the version of an event that an attempt sends.

use std::sync::Arc;

use bytes::Bytes;

use crate::catalog::{Pins, Snapshot};
use crate::deliveries::{EventMessages, Message, PrefetchedDelivery, VersionKind};

/// Returns the message for an endpoint with `pins`. `catalog` must be at least as recent as the
/// event, or it could lack the automatic pin that protects the endpoint from the event's version.
pub fn select_message(messages: &EventMessages, pins: &Pins, catalog: &Snapshot) -> Arc<Message> {
    let primary = &messages.primary;
    // A test event has the version that the user requested.
    if !primary.is_test
        && let Some(event_type) = catalog.get(&primary.event_type)
        && let Some(version) = pins.select_version(event_type, |version| {
            messages.find_version(version).is_some()
        })
    {
        return match messages.find_version(version) {
            Some(message) => message.clone(),
            None => Arc::new(primary.with_version(version, VersionKind::Unavailable, Bytes::new())),
        };
    }
    primary.clone()
}

/// Returns whether an endpoint with `pins` receives the version that `delivery` holds.
pub fn has_expected_version(delivery: &PrefetchedDelivery, pins: &Pins) -> bool {
    let pinned_version = pins.get_version(&delivery.event_type);
    pinned_version.is_none_or(|version| version == delivery.message.version)
}
