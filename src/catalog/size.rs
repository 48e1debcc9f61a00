//! Limits the memory that the parsed JSON of one catalog takes.

use serde_json::Value;

use super::Definition;
use crate::error::{Error, Result};
use crate::json::{CONTAINER_WEIGHT, count_values};

/// A parsed value takes over 100 bytes, however short its text is.
const MAX_VALUES: usize = 2_000_000;
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// The JSON values, and the bytes of strings and keys, that may still be added.
pub struct SizeBudget {
    pub value_count: usize,
    pub text_bytes: usize,
}

impl Default for SizeBudget {
    fn default() -> Self {
        Self {
            value_count: MAX_VALUES,
            text_bytes: MAX_TEXT_BYTES,
        }
    }
}

impl SizeBudget {
    /// Subtracts the description, schema and examples of `definition`.
    pub fn charge_definition(&mut self, definition: &Definition) -> Result<()> {
        self.charge_text(&definition.description)?;
        self.charge_value(&definition.payload_schema)?;
        for example in definition.examples.iter().flatten() {
            self.charge_value(example)?;
        }
        Ok(())
    }

    /// Subtracts `value` and its descendants. Fails if they exceed the budget.
    pub fn charge_value(&mut self, value: &Value) -> Result<()> {
        let is_container = value.is_array() || value.is_object();
        self.charge_count(if is_container { CONTAINER_WEIGHT } else { 1 })?;
        match value {
            Value::String(text) => self.charge_text(text)?,
            Value::Array(items) => {
                for item in items {
                    self.charge_value(item)?;
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    self.charge_text(name)?;
                    self.charge_value(member)?;
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
        Ok(())
    }

    /// Subtracts the JSON text `json`, so that it can be rejected before it is parsed.
    pub fn charge_json(&mut self, json: &str) -> Result<()> {
        self.charge_text(json)?;
        self.charge_count(count_values(json.as_bytes()))
    }

    fn charge_count(&mut self, value_count: usize) -> Result<()> {
        self.value_count = self.value_count.checked_sub(value_count).ok_or_else(|| {
            Error::LimitExceeded(format!(
                "The catalog exceeds the limit of {MAX_VALUES} JSON values, where an array or \
                 object counts as {CONTAINER_WEIGHT}"
            ))
        })?;
        Ok(())
    }

    fn charge_text(&mut self, text: &str) -> Result<()> {
        self.text_bytes = self.text_bytes.checked_sub(text.len()).ok_or_else(|| {
            Error::LimitExceeded(format!(
                "The catalog exceeds the limit of {} MiB of text",
                MAX_TEXT_BYTES >> 20
            ))
        })?;
        Ok(())
    }
}
