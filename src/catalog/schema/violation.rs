//! Describes why a payload does not match its schema.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use super::MAX_VIOLATIONS;
use super::budget::charge_reads;
use super::offset::describe_missing_offset;
use super::union::{Cause, find_causes, get_allowed_values};
use crate::text;

/// Limits the branches or allowed values that one message lists.
const MAX_LISTED_ALTERNATIVES: usize = 20;

/// One schema rule that a payload violates.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Violation {
    /// A JSON Pointer into the payload.
    pub pointer: String,
    pub message: String,
}

impl Violation {
    /// Creates a violation that applies to the whole payload.
    pub(super) fn at_root(message: String) -> Self {
        Self {
            pointer: String::new(),
            message,
        }
    }

    /// Formats `violations` as one line, for an error message.
    pub fn format_list(violations: &[Self]) -> String {
        let descriptions: Vec<_> = violations
            .iter()
            .map(|violation| format!("at \"{}\": {}", violation.pointer, violation.message))
            .collect();
        descriptions.join("; ")
    }

    /// Converts `error` to one violation, or for a union to those of the branch that matches best.
    pub(super) fn list_from_error(error: &ValidationError) -> Vec<Self> {
        let causes = find_causes(error);
        causes
            .iter()
            .take(MAX_VIOLATIONS)
            .map(Self::from_cause)
            .collect()
    }

    fn from_cause(cause: &Cause) -> Self {
        if cause.alternatives.len() > 1 && cause.is_value_mismatch() {
            return Self::new(cause.location.as_str(), &describe_allowed_values(cause));
        }

        let mut violations = Vec::new();
        for error in cause.alternatives.iter().take(MAX_LISTED_ALTERNATIVES) {
            let violation = Self::from_error(error);
            if !violations.contains(&violation) {
                violations.push(violation);
            }
        }
        if violations.len() == 1 {
            return violations.remove(0);
        }

        let pointer = &violations[0].pointer;
        if violations.iter().all(|other| other.pointer == *pointer) {
            let messages: Vec<_> = violations.iter().map(|other| &*other.message).collect();
            let message = format!("no alternative matches: {}", messages.join("; "));
            return Self::new(pointer, &message);
        }
        let message = format!("no alternative matches: {}", Self::format_list(&violations));
        Self::new(cause.location.as_str(), &message)
    }

    fn from_error(error: &ValidationError) -> Self {
        // The validator reports a missing property at its parent object.
        let location = match error.kind() {
            ValidationErrorKind::Required {
                property: Value::String(name),
            } => error.instance_path().join(name),
            _ => error.instance_path().clone(),
        };
        // Values are masked because publishers log errors and payloads may hold personal data.
        let message = describe_missing_offset(error).unwrap_or_else(|| error.masked().to_string());
        charge_reads(message.len());
        Self::new(location.as_str(), &message)
    }

    fn new(pointer: &str, message: &str) -> Self {
        Self {
            pointer: text::truncate(pointer),
            message: text::truncate(message),
        }
    }
}

/// Lists the values that the `const` or `enum` of any alternative of `cause` allows.
fn describe_allowed_values(cause: &Cause) -> String {
    let mut values = Vec::new();
    for error in &cause.alternatives {
        for value in get_allowed_values(error).unwrap_or_default() {
            let value = value.to_string();
            charge_reads(value.len());
            if values.contains(&value) {
                continue;
            }
            if values.len() == MAX_LISTED_ALTERNATIVES {
                return format!("value is not one of {}, …", values.join(", "));
            }
            values.push(value);
        }
    }
    format!("value is not one of {}", values.join(", "))
}
