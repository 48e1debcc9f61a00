//! Converts OpenAPI 3.0's `nullable: true`, which allows null in addition to what a schema accepts.
//!
//! OpenAPI 3.0.3 limits its effect to `type`. Authors and generators also write it next to `enum`,
//! `$ref` and `allOf`, and expect null to be valid there too.

use serde_json::{Value, json};

use super::keywords::REFERENCE_KEYWORDS;
use super::writer::Output;

/// The keywords, other than `type`, `enum` and references, that can reject null.
const NULL_REJECTING_KEYWORDS: [&str; 6] = ["const", "allOf", "anyOf", "oneOf", "not", "if"];

/// Returns whether `schema` is nullable, and extending its `type` and `enum` does not suffice.
pub fn needs_null_alternative(schema: &Value) -> bool {
    let mut keywords = NULL_REJECTING_KEYWORDS.iter().chain(&REFERENCE_KEYWORDS);
    schema["nullable"] == true && keywords.any(|keyword| schema.get(keyword).is_some())
}

/// Adds null to the `type` and `enum` of `output`, if `schema` is nullable.
pub fn extend_type_with_null(schema: &Value, output: &mut Output) {
    if schema["nullable"] != true {
        return;
    }
    match output.keywords.get_mut("type") {
        Some(Value::Array(names)) => push_if_absent(names, json!("null")),
        Some(name) if name != "null" => *name = json!([name, "null"]),
        _ => {}
    }
    if let Some(Value::Array(values)) = output.keywords.get_mut("enum") {
        push_if_absent(values, Value::Null);
    }
}

fn push_if_absent(values: &mut Vec<Value>, value: Value) {
    if !values.contains(&value) {
        values.push(value);
    }
}
