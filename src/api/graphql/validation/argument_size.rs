//! Measures the size of arguments, which every call of a resolver copies and parses.

use std::collections::HashMap;

use apollo_compiler::ast::Value;
use apollo_compiler::executable::Field;
use apollo_compiler::response::{JsonMap, JsonValue};

/// The size of a value without its text, so that a long list of small values is not free.
const VALUE_OVERHEAD_BYTES: usize = 16;

/// Measures arguments, with the variables of one request.
pub struct ArgumentSizes<'a> {
    variable_sizes: HashMap<&'a str, usize>,
}

impl<'a> ArgumentSizes<'a> {
    pub fn new(variables: &'a JsonMap) -> Self {
        let variable_sizes = variables
            .iter()
            .map(|(name, value)| (name.as_str(), measure_json(value)))
            .collect();
        Self { variable_sizes }
    }

    /// Returns the total size of the variables, in bytes.
    pub fn measure_variables(&self) -> usize {
        self.variable_sizes.values().sum()
    }

    /// Returns the total size of the arguments of `field`, in bytes.
    pub fn measure_arguments(&self, field: &Field) -> usize {
        let arguments = field.arguments.iter();
        arguments
            .map(|argument| self.measure_value(&argument.value))
            .sum()
    }

    fn measure_value(&self, value: &Value) -> usize {
        let content_bytes = match value {
            Value::Variable(name) => self.variable_sizes.get(name.as_str()).copied().unwrap_or(0),
            Value::String(text) => text.len(),
            Value::Enum(name) => name.len(),
            Value::Int(number) => number.as_str().len(),
            Value::Float(number) => number.as_str().len(),
            Value::List(items) => items.iter().map(|item| self.measure_value(item)).sum(),
            Value::Object(fields) => fields
                .iter()
                .map(|(name, value)| name.len() + self.measure_value(value))
                .sum(),
            Value::Null | Value::Boolean(_) => 0,
        };
        VALUE_OVERHEAD_BYTES + content_bytes
    }
}

fn measure_json(value: &JsonValue) -> usize {
    let content_bytes = match value {
        JsonValue::String(text) => text.as_str().len(),
        JsonValue::Array(items) => items.iter().map(measure_json).sum(),
        JsonValue::Object(fields) => fields
            .iter()
            .map(|(name, value)| name.as_str().len() + measure_json(value))
            .sum(),
        JsonValue::Null | JsonValue::Bool(_) | JsonValue::Number(_) => 0,
    };
    VALUE_OVERHEAD_BYTES + content_bytes
}
