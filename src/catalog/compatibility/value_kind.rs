//! Determines which kinds of JSON value a schema allows.

use std::slice;

use serde_json::Value;

use super::keywords::{get_array, get_keyword, has_keyword};

/// A partition of JSON values: each value has exactly one kind.
///
/// The types of JSON Schema overlap instead: `number` covers both `Integer` and `Fractional`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ValueKind {
    Null,
    Boolean,
    Integer,
    Fractional,
    String,
    Array,
    Object,
}

impl ValueKind {
    pub const ALL: &[Self] = &[
        Self::Null,
        Self::Boolean,
        Self::Integer,
        Self::Fractional,
        Self::String,
        Self::Array,
        Self::Object,
    ];

    pub fn from_value(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) => match number.as_f64() {
                Some(float) if float.fract() == 0.0 => Self::Integer,
                _ => Self::Fractional,
            },
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    /// Returns the noun phrase for the kind in messages.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Fractional => "a fractional number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }

    /// Returns whether the JSON Schema type `type_name` includes this kind.
    fn matches_type(self, type_name: &Value) -> bool {
        match self {
            Self::Null => type_name == "null",
            Self::Boolean => type_name == "boolean",
            Self::Integer => type_name == "integer" || type_name == "number",
            Self::Fractional => type_name == "number",
            Self::String => type_name == "string",
            Self::Array => type_name == "array",
            Self::Object => type_name == "object",
        }
    }
}

/// Returns whether `type`, `const` and `enum` all allow some value of `kind`.
pub fn may_accept_kind(schema: &Value, kind: ValueKind) -> bool {
    let has_kind = |value| ValueKind::from_value(value) == kind;
    type_allows_kind(schema, kind)
        && iter_value_lists(schema).all(|values| values.iter().any(has_kind))
}

/// Returns whether the `type` keyword allows `kind`. An absent `type` allows every kind.
pub fn type_allows_kind(schema: &Value, kind: ValueKind) -> bool {
    match get_keyword(schema, "type") {
        None => true,
        Some(Value::Array(type_names)) => type_names.iter().any(|name| kind.matches_type(name)),
        Some(type_name) => kind.matches_type(type_name),
    }
}

/// Iterates over the lists that a valid value must be in: that of `const`, then that of `enum`.
pub fn iter_value_lists(schema: &Value) -> impl Iterator<Item = &[Value]> {
    let const_values = get_keyword(schema, "const").map(slice::from_ref);
    let enum_values = has_keyword(schema, "enum").then(|| get_array(schema, "enum"));
    const_values.into_iter().chain(enum_values)
}
