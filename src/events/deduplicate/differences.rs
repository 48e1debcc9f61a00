//! Lists the fields in which an event differs from the first one with its idempotency key.

use super::OriginalEvent;
use super::fingerprint::{Metadata, compute_fingerprint};
use crate::events::validate::{Idempotency, ValidatedEvent};

/// An event together with its idempotency key.
#[derive(Clone, Copy)]
pub struct KeyedEvent<'a> {
    pub event: &'a ValidatedEvent,
    pub idempotency: &'a Idempotency,
}

impl KeyedEvent<'_> {
    fn get_metadata(&self) -> Metadata<'_> {
        Metadata {
            event_type: &self.idempotency.event_type,
            version: self.idempotency.version.as_deref(),
            channels: self.event.channels.as_deref(),
            hold: self.event.hold,
        }
    }

    /// Returns whether this event's payload hashes to `fingerprint` with another `metadata`.
    fn has_same_payload(&self, metadata: Metadata, fingerprint: &[u8]) -> bool {
        compute_fingerprint(metadata, &self.idempotency.payload.as_slices()) == fingerprint
    }
}

/// Compares `repeat` with an `original` that is in the same batch.
pub fn compare_with_unstored(repeat: KeyedEvent, original: KeyedEvent) -> Vec<&'static str> {
    let metadata = original.get_metadata();
    let is_same_payload = repeat.has_same_payload(metadata, &original.idempotency.fingerprint);
    list_differences(repeat.get_metadata(), metadata, is_same_payload)
}

/// Compares `repeat` with a stored event, without reading the stored payload.
///
/// The row does not record whether `version` was submitted, nor `hold` once the event is released.
/// If the payloads are equal, exactly one combination of the two reproduces the fingerprint.
/// Otherwise only the differences that the row proves are listed.
pub fn compare_with_stored(repeat: KeyedEvent, stored: &OriginalEvent) -> Vec<&'static str> {
    let submitted = repeat.get_metadata();
    let build_metadata = |version, hold| Metadata {
        event_type: &stored.event_type,
        version,
        channels: stored.channels.as_deref(),
        hold,
    };

    let stored_version = Some(stored.version.as_str());
    for version in [None, stored_version] {
        for hold in [false, true] {
            let candidate = build_metadata(version, hold);
            if repeat.has_same_payload(candidate, &stored.fingerprint) {
                return list_differences(submitted, candidate, true);
            }
        }
    }

    let closest = build_metadata(
        submitted.version.and(stored_version),
        submitted.hold || stored.is_held,
    );
    list_differences(submitted, closest, false)
}

fn list_differences(
    repeat: Metadata,
    original: Metadata,
    is_same_payload: bool,
) -> Vec<&'static str> {
    let mut fields = Vec::new();
    for (name, is_equal) in [
        ("eventType", repeat.event_type == original.event_type),
        ("version", repeat.version == original.version),
        ("channels", repeat.channels == original.channels),
        ("hold", repeat.hold == original.hold),
        ("payload (compared byte for byte)", is_same_payload),
    ] {
        if !is_equal {
            fields.push(name);
        }
    }
    fields
}
