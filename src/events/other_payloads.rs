//! The payloads that an event has besides its primary one, in their stored form.

/// JSON text never contains this byte unescaped.
const SEPARATOR: u8 = 0;

/// The further versions of an event that was published with `payloads`.
#[derive(Default)]
pub struct OtherPayloads {
    pub versions: Vec<String>,
    /// The payload of each version, each followed by [`SEPARATOR`].
    pub bytes: Vec<u8>,
}

impl OtherPayloads {
    pub fn add_payload(&mut self, version: &str, payload: &[u8]) {
        self.versions.push(version.to_owned());
        self.bytes.extend_from_slice(payload);
        self.bytes.push(SEPARATOR);
    }

    /// Returns each version with its payload.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &[u8])> {
        let payloads = self.bytes.split(|byte| *byte == SEPARATOR);
        self.versions.iter().zip(payloads)
    }
}
