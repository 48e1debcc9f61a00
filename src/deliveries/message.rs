//! The contents of a delivery's request.

use std::sync::Arc;

use bytes::Bytes;

use crate::ids::EventId;

/// The parts of one version of an event that a receiver gets.
pub struct Message {
    pub id: EventId,
    pub event_type: String,
    pub version: String,
    pub version_kind: VersionKind,
    pub is_test: bool,
    pub payload: Bytes,
}

/// How a version relates to the event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VersionKind {
    /// The event's only version, or the one that was current when it was published.
    Primary,
    /// A further version in its `payloads`.
    Other,
    /// The event has no payload of this version, so nothing can be sent.
    Unavailable,
}

/// One message for each version of an event.
pub struct EventMessages {
    pub primary: Arc<Message>,
    pub others: Vec<Arc<Message>>,
}

impl Message {
    /// Returns the same event in another version.
    pub fn with_version(&self, version: &str, version_kind: VersionKind, payload: Bytes) -> Self {
        Self {
            id: self.id,
            event_type: self.event_type.clone(),
            version: version.to_owned(),
            version_kind,
            is_test: self.is_test,
            payload,
        }
    }
}

impl EventMessages {
    pub fn find_version(&self, version: &str) -> Option<&Arc<Message>> {
        let mut messages = std::iter::once(&self.primary).chain(&self.others);
        messages.find(|message| message.version == version)
    }
}
