//! Hashes a publish request, so that a repeat can be told from a different event with its key.

use std::ops::Range;

use aws_lc_rs::digest::{self, SHA256};
use bytes::Bytes;

use crate::events::Payloads;

/// The stored prefix of the hash. It is only ever compared with the repeats of one request.
const FINGERPRINT_BYTES: usize = 16;

/// The hashed fields of a request other than its payload, as submitted.
#[derive(Clone, Copy)]
pub struct Metadata<'a> {
    pub event_type: &'a str,
    pub version: Option<&'a str>,
    pub channels: Option<&'a [String]>,
    pub hold: bool,
}

/// A payload without the envelope fields that Hookyard inserted.
pub struct SubmittedPayload {
    buffer: Bytes,
    /// The bytes of `buffer` that were not submitted.
    inserted_range: Range<usize>,
}

impl SubmittedPayload {
    /// Refers to `submitted` within `delivered`, so that a valid payload is not copied again.
    ///
    /// `delivered` is `submitted` with any envelope fields inserted after the first `{`.
    pub fn share(delivered: &Bytes, submitted: &str) -> Self {
        let inserted_length = delivered.len() - submitted.len();
        let start = match inserted_length {
            0 => 0,
            _ => submitted.find('{').map_or(0, |index| index + 1),
        };
        Self {
            buffer: delivered.clone(),
            inserted_range: start..start + inserted_length,
        }
    }

    /// Copies the payloads of an event that is invalid or has several. Zero bytes, which no JSON
    /// text has, delimit the versions, and their order in the request has no effect.
    pub fn copy(payloads: &Payloads) -> Self {
        let buffer = match payloads {
            Payloads::Single(payload) => (*payload).to_owned(),
            Payloads::ByVersion(entries) => {
                let mut entries = entries.clone();
                entries.sort_unstable();
                let parts = entries
                    .iter()
                    .flat_map(|(version, payload)| ["\0", version, "\0", payload]);
                parts.collect()
            }
        };
        Self {
            buffer: buffer.into(),
            inserted_range: 0..0,
        }
    }

    /// Returns two slices whose concatenation is the submitted payload.
    pub fn as_slices(&self) -> [&[u8]; 2] {
        let Range { start, end } = self.inserted_range;
        [&self.buffer[..start], &self.buffer[end..]]
    }
}

/// Hashes every field except the workspace and the key, which the event's id covers. Changing
/// the encoding would turn repeats of stored events into conflicts.
pub fn compute_fingerprint(metadata: Metadata, payload_slices: &[&[u8]]) -> Vec<u8> {
    let fields = (
        metadata.event_type,
        metadata.version,
        metadata.channels,
        metadata.hold,
    );
    let mut context = digest::Context::new(&SHA256);
    context.update(&serde_json::to_vec(&fields).expect("strings and booleans are serializable"));
    for slice in payload_slices {
        context.update(slice);
    }
    context.finish().as_ref()[..FINGERPRINT_BYTES].to_vec()
}
