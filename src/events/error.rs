//! The errors of publishing.

use std::fmt;

use super::MAX_PAYLOAD_BYTES;
use crate::catalog::Violation;
use crate::error::Error;
use crate::ids::EventId;

/// Why a publish request stored none of its events.
#[derive(Debug, Clone, thiserror::Error)]
pub enum PublishError {
    /// The event at `index` in the request is invalid.
    #[error("event at index {index} is invalid")]
    Rejected {
        index: usize,
        #[source]
        error: ValidationError,
    },
    /// The request failed for a reason unrelated to its events.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// Why one event is invalid.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ValidationError {
    /// A field other than the payload is invalid.
    #[error(transparent)]
    InvalidField(#[from] Error),
    /// The value is the parser's message.
    #[error("payload is not valid JSON: {0}")]
    InvalidJson(String),
    #[error("payload is {0} bytes, which exceeds the limit of {MAX_PAYLOAD_BYTES} bytes")]
    PayloadTooLarge(usize),
    #[error("workspaceId \"{0}\" is not a workspace")]
    UnknownWorkspace(String),
    #[error("eventType \"{0}\" is not in the catalog")]
    UnknownEventType(String),
    #[error("version \"{version}\" of {name} is not in the catalog")]
    UnknownVersion { name: String, version: String },
    #[error("payloads must include version \"{version}\" of {name}, which is the current one")]
    MissingCurrentVersion { name: String, version: String },
    /// `version` is the one that was checked, which is the current one if the request has none.
    #[error(
        "payload is not valid for version \"{version}\" of {event_type}: {}",
        Violation::format_list(violations)
    )]
    InvalidPayload {
        event_type: String,
        version: String,
        violations: Vec<Violation>,
    },
    #[error(transparent)]
    IdempotencyConflict(IdempotencyConflict),
}

/// A request that reuses an idempotency key for a different event.
#[derive(Debug, Clone, thiserror::Error)]
#[error(
    "idempotencyKey was already used in this workspace by {first_use}, which differs in {}",
    format_fields(fields)
)]
pub struct IdempotencyConflict {
    pub first_use: FirstUse,
    /// The names of the fields that are known to differ. Values are omitted because publishers log
    /// errors.
    pub fields: Vec<&'static str>,
}

/// The event that first used an idempotency key.
#[derive(Debug, Clone, Copy)]
pub enum FirstUse {
    Stored(EventId),
    /// An event of the rejected request, which has no id because it is not stored.
    SameRequest {
        index: usize,
    },
}

impl fmt::Display for FirstUse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stored(id) => write!(formatter, "event {id}"),
            Self::SameRequest { index } => {
                write!(formatter, "the event at index {index} of this request")
            }
        }
    }
}

fn format_fields(fields: &[&str]) -> String {
    if fields.is_empty() {
        return "at least one field".to_owned();
    }
    fields.join(", ")
}

/// Drops the index, for the GraphQL mutation, which publishes one event.
impl From<PublishError> for Error {
    fn from(error: PublishError) -> Self {
        match error {
            PublishError::Rejected { error, .. } => error.into(),
            PublishError::Failed(error) => error,
        }
    }
}

impl From<ValidationError> for Error {
    fn from(error: ValidationError) -> Self {
        let message = error.to_string();
        match error {
            ValidationError::InvalidField(error) => error,
            ValidationError::InvalidJson(_) | ValidationError::InvalidPayload { .. } => {
                Self::invalid_input("payload", message)
            }
            ValidationError::PayloadTooLarge(_) => Self::LimitExceeded(message),
            ValidationError::UnknownWorkspace(_) => Self::NotFound("Workspace"),
            ValidationError::UnknownEventType(_) => Self::invalid_input("eventType", message),
            ValidationError::UnknownVersion { .. } => Self::invalid_input("version", message),
            ValidationError::MissingCurrentVersion { .. } => {
                Self::invalid_input("payloads", message)
            }
            ValidationError::IdempotencyConflict(_) => Self::Conflict(message),
        }
    }
}
