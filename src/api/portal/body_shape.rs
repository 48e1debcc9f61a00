//! The portal's notation for a workflow's body type: JSON in the shape of the body, such as
//! `{"id": "text", "tags": ["text"]}`.

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::text;
use crate::workflows::{BodyKind, BodyType, DeclaredField, DeclaredType};

/// The first element of an array that declares an enum.
const ENUM_MARKER: &str = "one of";

/// Parses and validates a body type.
pub fn parse_body_type(shape_json: &str) -> Result<BodyType> {
    let shape = serde_json::from_str(shape_json).map_err(|error| {
        Error::invalid_input("bodyType", format!("bodyType is not JSON: {error}"))
    })?;
    convert_to_declared_type(&shape)?.validate()
}

/// Formats the stored JSON of a [`BodyType`]. Invalid JSON is returned unchanged.
pub fn format_body_type(stored_json: &str) -> String {
    match serde_json::from_str(stored_json) {
        Ok(body_type) => format!("{:#}", convert_to_shape(&body_type)),
        Err(_) => stored_json.to_owned(),
    }
}

fn convert_to_declared_type(shape: &Value) -> Result<DeclaredType> {
    let mut declared_type = DeclaredType {
        kind: detect_kind(shape).ok_or_else(|| build_invalid_type_error(shape))?,
        options: None,
        fields: None,
        items: None,
    };
    match shape {
        Value::Object(properties) => {
            let mut fields = Vec::new();
            for (name, field_shape) in properties {
                fields.push(DeclaredField {
                    name: name.clone(),
                    declared_type: convert_to_declared_type(field_shape)?,
                });
            }
            declared_type.fields = Some(fields);
        }
        Value::Array(elements) if elements.len() == 1 => {
            declared_type.items = Some(Box::new(convert_to_declared_type(&elements[0])?));
        }
        Value::Array(elements) => {
            let mut options = Vec::new();
            for element in elements.iter().skip(1) {
                let option = element
                    .as_str()
                    .ok_or_else(|| build_invalid_type_error(shape))?;
                options.push(option.to_owned());
            }
            declared_type.options = Some(options);
        }
        _ => {}
    }
    Ok(declared_type)
}

fn detect_kind(shape: &Value) -> Option<BodyKind> {
    match shape {
        Value::String(type_name) => match type_name.as_str() {
            "text" => Some(BodyKind::Text),
            "number" => Some(BodyKind::Number),
            "boolean" => Some(BodyKind::Boolean),
            "date" => Some(BodyKind::Date),
            "anything" => Some(BodyKind::Unknown),
            _ => None,
        },
        Value::Object(_) => Some(BodyKind::Object),
        Value::Array(elements) => match elements.as_slice() {
            [_] => Some(BodyKind::List),
            [first, ..] if first == ENUM_MARKER => Some(BodyKind::Enum),
            _ => None,
        },
        _ => None,
    }
}

fn build_invalid_type_error(shape: &Value) -> Error {
    let message = format!("{} is not a type", text::truncate(&shape.to_string()));
    Error::invalid_input("bodyType", message)
}

fn convert_to_shape(body_type: &BodyType) -> Value {
    match body_type {
        BodyType::Text => json!("text"),
        BodyType::Number => json!("number"),
        BodyType::Boolean => json!("boolean"),
        BodyType::Date => json!("date"),
        BodyType::Unknown => json!("anything"),
        BodyType::Enum { options } => {
            let mut elements = vec![ENUM_MARKER];
            elements.extend(options.iter().map(String::as_str));
            json!(elements)
        }
        BodyType::List { items } => json!([convert_to_shape(items)]),
        BodyType::Object { fields } => fields
            .iter()
            .map(|field| (&field.name, convert_to_shape(&field.value_type)))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_round_trips() {
        let shape = json!({
            "z": "text",
            "a b": ["number"],
            "kind": ["one of", "text"],
            "inner": { "at": "date", "on": [["boolean"]], "x": "anything" },
        });

        let body_type = parse_body_type(&shape.to_string()).unwrap();
        let stored_json = json!(body_type).to_string();

        assert_eq!(format_body_type(&stored_json), format!("{shape:#}"));
    }
}
