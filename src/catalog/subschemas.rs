//! Visits the subschemas of a keyword, in any dialect from Draft 7 to 2020-12.

use serde_json::{Map, Value};

use super::schema::{Container, get_container};

/// The keywords that hold reusable schemas, and constrain nothing themselves.
pub const DEFINITION_KEYWORDS: [&str; 2] = ["definitions", "$defs"];

/// Lists the direct subschemas in `value`, which is the value of `keyword`.
pub fn list_subschemas<'a>(keyword: &str, value: &'a Value) -> Vec<&'a Value> {
    match (get_container(keyword, value), value) {
        (Some(Container::Map), Value::Object(members)) => members.values().collect(),
        (Some(Container::Array), Value::Array(items)) => items.iter().collect(),
        (Some(_), _) => vec![value],
        (None, _) => Vec::new(),
    }
}

/// Copies `value`, which is the value of `keyword`, with `convert` applied to each direct subschema.
pub fn map_subschemas<'a, E>(
    keyword: &str,
    value: &'a Value,
    mut convert: impl FnMut(&'a Value) -> Result<Value, E>,
) -> Result<Value, E> {
    match (get_container(keyword, value), value) {
        (Some(Container::Map), Value::Object(members)) => {
            let mut converted = Map::with_capacity(members.len());
            for (name, member) in members {
                converted.insert(name.clone(), convert(member)?);
            }
            Ok(Value::Object(converted))
        }
        (Some(Container::Array), Value::Array(items)) => items.iter().map(convert).collect(),
        (Some(_), _) => convert(value),
        (None, _) => Ok(value.clone()),
    }
}
