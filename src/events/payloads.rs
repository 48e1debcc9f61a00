//! The payloads of an event as the publisher sent them: one, or one for each version.

use super::{MAX_EVENT_VERSIONS, MAX_FIELD_CHARS, MAX_PAYLOAD_BYTES, ValidationError};
use crate::error::Error;
use crate::validation::validate_text;

/// The JSON texts of an event.
pub enum Payloads<'a> {
    /// The field `payload`.
    Single(&'a str),
    /// The field `payloads`, as pairs of a version and its payload.
    ByVersion(Vec<(String, &'a str)>),
}

impl<'a> Payloads<'a> {
    /// Takes the one of the two fields that the request has.
    pub fn from_fields(
        payload: Option<&'a str>,
        payloads: Option<Vec<(String, &'a str)>>,
    ) -> Result<Self, Error> {
        let message = match (payload, payloads) {
            (Some(payload), None) => return Ok(Self::Single(payload)),
            (None, Some(entries)) => return Ok(Self::ByVersion(entries)),
            (None, None) => "payload is required, unless payloads is given",
            (Some(_), Some(_)) => "payload and payloads cannot both be given",
        };
        Err(Error::invalid_input("payload", message))
    }

    /// Runs the checks that need no catalog. `has_version_field` is whether the request has `version`.
    pub(super) fn validate(&self, has_version_field: bool) -> Result<(), ValidationError> {
        match self {
            Self::Single(payload) => validate_payload_size(payload),
            Self::ByVersion(entries) => validate_entries(entries, has_version_field),
        }
    }

    pub(super) fn count_bytes(&self) -> usize {
        match self {
            Self::Single(payload) => payload.len(),
            Self::ByVersion(entries) => entries.iter().map(|(_, payload)| payload.len()).sum(),
        }
    }
}

fn validate_payload_size(payload: &str) -> Result<(), ValidationError> {
    if payload.len() > MAX_PAYLOAD_BYTES {
        return Err(ValidationError::PayloadTooLarge(payload.len()));
    }
    Ok(())
}

fn validate_entries(
    entries: &[(String, &str)],
    has_version_field: bool,
) -> Result<(), ValidationError> {
    let reject = |message: String| Err(Error::invalid_input("payloads", message).into());
    if has_version_field {
        return reject("version cannot be given with payloads, which names its versions".into());
    }
    if !(1..=MAX_EVENT_VERSIONS).contains(&entries.len()) {
        return reject(format!(
            "payloads must have 1 to {MAX_EVENT_VERSIONS} versions"
        ));
    }
    for (index, (version, payload)) in entries.iter().enumerate() {
        validate_text("payloads", version, MAX_FIELD_CHARS)?;
        validate_payload_size(payload)?;
        if entries[..index].iter().any(|(other, _)| other == version) {
            return reject(format!("payloads has version \"{version}\" more than once"));
        }
    }
    Ok(())
}
