//! Derives an event's id from its idempotency key.

use aws_lc_rs::hmac::{self, HMAC_SHA256};
use uuid::Uuid;

use crate::ids::EventId;

/// The installation's key for event ids. Without it, a receiver cannot guess idempotency keys.
pub struct EventIdKey(hmac::Key);

impl EventIdKey {
    pub fn new(key: &[u8]) -> Self {
        Self(hmac::Key::new(HMAC_SHA256, key))
    }

    /// Returns the id of the event with this key. It is part of the stored format: a change would
    /// turn repeats of stored events into new events.
    pub fn derive_id(&self, workspace_id: &str, idempotency_key: &str) -> EventId {
        let mut context = hmac::Context::with_key(&self.0);
        context.update(workspace_id.as_bytes());
        // No workspace id contains a line break.
        context.update(b"\n");
        context.update(idempotency_key.as_bytes());
        let tag = context.sign();
        let bytes = tag.as_ref().first_chunk().expect("a tag has 32 bytes");
        EventId(Uuid::from_bytes(*bytes))
    }
}
