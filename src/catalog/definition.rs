//! One version of one event type, as its author writes it, and its validation.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::schema::convert_to_draft_7;
use super::{PayloadSchema, STEP_EVENT_TYPE, Violation};
use crate::error::{Error, Result};
use crate::json::deserialize_strictly;
use crate::validation::{validate_identifier, validate_labels, validate_text};

const MAX_NAME_CHARS: usize = 128;
const MAX_VERSION_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 10_000;
const MAX_STATUS_CHARS: usize = 255;
const MAX_TASK_TYPES: usize = 100;
const MAX_EXAMPLES: usize = 100;
const MAX_TOTAL_EXAMPLE_BYTES: usize = 1 << 20;

/// The contents of a catalog file, or the input of `registerEventType`.
///
/// `envelope`, `opt_in`, `deprecated` and `current` apply to the event type, not to this version.
/// If one is `None`, the stored value is unchanged.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Definition {
    pub name: String,
    pub version: String,
    pub description: String,
    pub status: Option<String>,
    pub task_types: Option<Vec<String>>,
    #[serde(deserialize_with = "deserialize_strictly")]
    pub payload_schema: Value,
    #[serde(default, deserialize_with = "deserialize_strictly")]
    pub examples: Option<Vec<Value>>,
    pub envelope: Option<bool>,
    pub opt_in: Option<bool>,
    pub deprecated: Option<bool>,
    pub current: Option<bool>,
    /// Whether the subscribers keep the present version if this one becomes current.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pin_existing_endpoints: Option<bool>,
}

/// A boolean property that all versions of an event type share.
#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    Envelope,
    OptIn,
    Deprecated,
}

/// Two definitions in one list that contradict each other.
pub struct Conflict {
    pub first_index: usize,
    pub second_index: usize,
    /// Completes the sentence "A and B …".
    pub reason: String,
}

impl Flag {
    pub const ALL: [Self; 3] = [Self::Envelope, Self::OptIn, Self::Deprecated];

    /// Returns the field's name in the API and in catalog files.
    pub fn field_name(self) -> &'static str {
        match self {
            Self::Envelope => "envelope",
            Self::OptIn => "optIn",
            Self::Deprecated => "deprecated",
        }
    }
}

impl Definition {
    /// Validates every field, converts `payload_schema` to Draft 7 in place, and validates the
    /// examples against it.
    pub fn validate(&mut self) -> Result<()> {
        validate_name(&self.name)?;
        validate_identifier("version", &self.version, MAX_VERSION_CHARS)?;
        validate_text("description", &self.description, MAX_DESCRIPTION_CHARS)?;
        validate_text("status", self.status(), MAX_STATUS_CHARS)?;
        validate_labels("taskTypes", self.task_types(), MAX_TASK_TYPES)?;
        convert_to_draft_7(&mut self.payload_schema)?;
        let schema = PayloadSchema::compile(&self.payload_schema)?;
        validate_examples(&self.serialize_examples(), &schema)
    }

    pub fn status(&self) -> &str {
        self.status.as_deref().unwrap_or_default()
    }

    pub fn task_types(&self) -> &[String] {
        self.task_types.as_deref().unwrap_or_default()
    }

    /// Returns each example as JSON text.
    pub fn serialize_examples(&self) -> Vec<String> {
        let examples = self.examples.iter().flatten();
        examples.map(Value::to_string).collect()
    }

    pub(super) fn get_flag(&self, flag: Flag) -> Option<bool> {
        match flag {
            Flag::Envelope => self.envelope,
            Flag::OptIn => self.opt_in,
            Flag::Deprecated => self.deprecated,
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.current == Some(true)
    }
}

pub(super) fn validate_name(name: &str) -> Result<()> {
    validate_identifier("name", name, MAX_NAME_CHARS)?;
    if name.split('.').any(str::is_empty) {
        let message = "name must be words joined by single dots";
        return Err(Error::invalid_input("name", message));
    }
    if name.starts_with("hookyard.") || name == STEP_EVENT_TYPE {
        let message =
            format!("{STEP_EVENT_TYPE} and names that start with \"hookyard.\" are reserved");
        return Err(Error::invalid_input("name", message));
    }
    Ok(())
}

fn validate_examples(examples: &[String], schema: &PayloadSchema) -> Result<()> {
    let total_bytes: usize = examples.iter().map(String::len).sum();
    if examples.len() > MAX_EXAMPLES || total_bytes > MAX_TOTAL_EXAMPLE_BYTES {
        return Err(Error::LimitExceeded(format!(
            "A version is limited to {MAX_EXAMPLES} examples, of 1 MiB in total"
        )));
    }
    for (index, example) in examples.iter().enumerate() {
        validate_example(&format!("examples[{index}]"), example, schema)?;
    }
    Ok(())
}

/// Validates the JSON text `example`. `name` identifies it in the error.
pub(super) fn validate_example(name: &str, example: &str, schema: &PayloadSchema) -> Result<()> {
    let violations = schema.validate_payload(example).map_err(|error| {
        let message = format!("{name} cannot be parsed: {error}");
        Error::invalid_input("examples", message)
    })?;
    if !violations.is_empty() {
        let summary = Violation::format_list(&violations);
        let message = format!("{name} does not match the schema: {summary}");
        return Err(Error::invalid_input("examples", message));
    }
    Ok(())
}

/// Finds the first pair of definitions that contradict each other.
pub fn find_conflict(definitions: &[Definition]) -> Option<Conflict> {
    let mut indexes_by_name = HashMap::<&str, Vec<usize>>::new();
    for (second_index, second) in definitions.iter().enumerate() {
        let earlier_indexes = indexes_by_name.entry(&second.name).or_default();
        for &first_index in earlier_indexes.iter() {
            if let Some(reason) = describe_conflict(&definitions[first_index], second) {
                return Some(Conflict {
                    first_index,
                    second_index,
                    reason,
                });
            }
        }
        earlier_indexes.push(second_index);
    }
    None
}

/// Describes how two definitions of the same event type conflict, if they do.
fn describe_conflict(first: &Definition, second: &Definition) -> Option<String> {
    if first.version == second.version {
        return Some("define the same name and version".into());
    }
    if first.is_current() && second.is_current() {
        return Some("are both marked current".into());
    }
    for flag in Flag::ALL {
        if let Some(first_value) = first.get_flag(flag)
            && let Some(second_value) = second.get_flag(flag)
            && first_value != second_value
        {
            return Some(format!(
                "disagree on {}, which applies to all versions of an event type",
                flag.field_name()
            ));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_key_in_any_field_is_rejected() {
        for fields in [
            r#""payloadSchema": {"items": {"type": "null", "type": "string"}}"#,
            r#""payloadSchema": true, "examples": [{"type": 1, "type": 2}]"#,
        ] {
            let json = format!(r#"{{"name": "a", "version": "1", "description": "", {fields}}}"#);

            let error = serde_json::from_str::<Definition>(&json).err().unwrap();

            assert!(
                error.to_string().contains("\"type\" is repeated"),
                "{error}"
            );
        }
    }
}
