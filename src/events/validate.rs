//! Runs every check on a published event that does not need the database.

use std::sync::Arc;

use bytes::Bytes;

use super::deduplicate::fingerprint::{Metadata, SubmittedPayload, compute_fingerprint};
use super::envelope::Envelope;
use super::other_payloads::OtherPayloads;
use super::{MAX_FIELD_CHARS, Payloads, ValidationError};
use crate::catalog::{EventType, Snapshot, Version};
use crate::crypto::EventIdKey;
use crate::ids::EventId;
use crate::validation::{is_valid_workspace_id, validate_label, validate_labels, validate_text};

const MAX_CHANNELS: usize = 100;

/// One event as the publisher sent it.
pub struct PublishRequest<'a> {
    pub workspace_id: String,
    pub event_type: String,
    pub payloads: Payloads<'a>,
    pub idempotency_key: Option<String>,
    pub version: Option<String>,
    pub channels: Option<Vec<String>>,
    pub hold: bool,
}

/// An event whose fields are valid, with its id assigned.
pub struct ValidatedEvent {
    pub id: EventId,
    pub workspace_id: String,
    pub idempotency: Option<Idempotency>,
    pub channels: Option<Vec<String>>,
    pub hold: bool,
    /// An error here is reported only after deduplication, because a repeat of a stored event is a
    /// duplicate even if the catalog has since changed.
    pub content: Result<Content, ValidationError>,
}

/// An idempotency key, and the request that uses it.
pub struct Idempotency {
    pub key: String,
    pub fingerprint: Vec<u8>,
    /// The remaining fields are kept as submitted, to describe a conflict.
    pub event_type: String,
    pub version: Option<String>,
    pub payload: SubmittedPayload,
}

/// A payload that is valid for its type and version.
pub struct Content {
    pub event_type: Arc<EventType>,
    /// The event's primary version.
    pub version: Arc<Version>,
    /// The exact bytes that receivers get, including the envelope.
    pub payload: Bytes,
    pub other_payloads: Option<OtherPayloads>,
}

impl Content {
    /// Returns the total size of all versions.
    pub fn count_bytes(&self) -> usize {
        let others = self.other_payloads.as_ref();
        self.payload.len() + others.map_or(0, |others| others.bytes.len())
    }
}

/// Validates the request's fields, and its payload against the catalog.
pub fn validate_event(
    request: PublishRequest,
    catalog: &Snapshot,
    id_key: &EventIdKey,
) -> Result<ValidatedEvent, ValidationError> {
    validate_fields(&request)?;
    let id = match &request.idempotency_key {
        Some(key) => id_key.derive_id(&request.workspace_id, key),
        None => EventId::generate(),
    };
    let content = validate_content(&request, catalog);
    let idempotency = request.idempotency_key.map(|key| {
        let metadata = Metadata {
            event_type: &request.event_type,
            version: request.version.as_deref(),
            channels: request.channels.as_deref(),
            hold: request.hold,
        };
        let payload = match (&content, &request.payloads) {
            (Ok(content), Payloads::Single(payload)) => {
                SubmittedPayload::share(&content.payload, payload)
            }
            (_, payloads) => SubmittedPayload::copy(payloads),
        };
        let fingerprint = compute_fingerprint(metadata, &payload.as_slices());
        Idempotency {
            key,
            fingerprint,
            event_type: request.event_type,
            version: request.version,
            payload,
        }
    });
    Ok(ValidatedEvent {
        id,
        workspace_id: request.workspace_id,
        idempotency,
        channels: request.channels,
        hold: request.hold,
        content,
    })
}

fn validate_fields(request: &PublishRequest) -> Result<(), ValidationError> {
    validate_text("workspaceId", &request.workspace_id, MAX_FIELD_CHARS)?;
    validate_text("eventType", &request.event_type, MAX_FIELD_CHARS)?;
    if let Some(version) = &request.version {
        validate_text("version", version, MAX_FIELD_CHARS)?;
    }
    if let Some(key) = &request.idempotency_key {
        validate_label("idempotencyKey", key)?;
    }
    if let Some(channels) = &request.channels {
        validate_labels("channels", channels, MAX_CHANNELS)?;
    }
    request.payloads.validate(request.version.is_some())?;
    if !is_valid_workspace_id(&request.workspace_id) {
        let workspace_id = request.workspace_id.clone();
        return Err(ValidationError::UnknownWorkspace(workspace_id));
    }
    Ok(())
}

/// Validates each payload against its version. With `payloads`, the current version is primary.
fn validate_content(
    request: &PublishRequest,
    catalog: &Snapshot,
) -> Result<Content, ValidationError> {
    let name = &request.event_type;
    let Some(event_type) = catalog.get(name) else {
        return Err(ValidationError::UnknownEventType(name.clone()));
    };
    let entries = match &request.payloads {
        Payloads::ByVersion(entries) => entries,
        Payloads::Single(payload) => {
            let version = select_version(event_type, request.version.as_deref())?;
            return Ok(Content {
                event_type: event_type.clone(),
                version: version.clone(),
                payload: prepare_payload(request, event_type, version, payload)?,
                other_payloads: None,
            });
        }
    };

    let current = &event_type.current;
    let mut current_payload = None;
    let mut other_payloads = None::<OtherPayloads>;
    for (version_name, payload) in entries {
        let version = select_version(event_type, Some(version_name))?;
        let payload = prepare_payload(request, event_type, version, payload)?;
        if *version_name == current.version {
            current_payload = Some(payload);
        } else {
            let others = other_payloads.get_or_insert_default();
            others.add_payload(version_name, &payload);
        }
    }
    Ok(Content {
        event_type: event_type.clone(),
        version: current.clone(),
        payload: current_payload.ok_or_else(|| ValidationError::MissingCurrentVersion {
            name: name.clone(),
            version: current.version.clone(),
        })?,
        other_payloads,
    })
}

/// Adds the envelope, if the type has one, and validates the payload against the version's schema.
fn prepare_payload(
    request: &PublishRequest,
    event_type: &EventType,
    version: &Version,
    payload: &str,
) -> Result<Bytes, ValidationError> {
    let name = &event_type.name;

    let (payload, mut violations) = if event_type.envelope {
        let envelope = Envelope {
            event: name,
            version: &version.version,
            workspace_id: &request.workspace_id,
            idempotency_key: request.idempotency_key.as_deref(),
        };
        envelope.apply(payload)?
    } else {
        (payload.to_owned(), Vec::new())
    };

    let schema_violations = version
        .schema
        .validate_payload(&payload)
        .map_err(|error| ValidationError::InvalidJson(error.to_string()))?;
    violations.extend(schema_violations);
    if !violations.is_empty() {
        return Err(ValidationError::InvalidPayload {
            event_type: name.clone(),
            version: version.version.clone(),
            violations,
        });
    }
    Ok(payload.into())
}

/// Returns the requested version, or the current one if none is requested.
fn select_version<'a>(
    event_type: &'a EventType,
    requested: Option<&str>,
) -> Result<&'a Arc<Version>, ValidationError> {
    let Some(requested) = requested else {
        return Ok(&event_type.current);
    };
    event_type
        .find_version(requested)
        .ok_or_else(|| ValidationError::UnknownVersion {
            name: event_type.name.clone(),
            version: requested.to_owned(),
        })
}
