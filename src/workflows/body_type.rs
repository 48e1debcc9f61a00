//! The type that a workflow declares for its request bodies.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Error, Result};
use crate::text::truncate;
use crate::validation::validate_text;

const MAX_STORED_BYTES: usize = 512 << 10;
const MAX_DEPTH: usize = 20;
const MAX_FIELD_NAME_CHARS: usize = 255;

/// The discriminant of a [`BodyType`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyKind {
    Text,
    Number,
    Boolean,
    Date,
    Enum,
    Object,
    List,
    Unknown,
}

/// A body type as the client sent it, before validation.
pub struct DeclaredType {
    pub kind: BodyKind,
    pub options: Option<Vec<String>>,
    pub fields: Option<Vec<DeclaredField>>,
    pub items: Option<Box<DeclaredType>>,
}

/// One field of a [`DeclaredType`] of kind `Object`.
pub struct DeclaredField {
    pub name: String,
    pub declared_type: DeclaredType,
}

/// A valid body type. It is stored as JSON in the shape of the API's input.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BodyType {
    Text,
    Number,
    Boolean,
    Date,
    Enum { options: Vec<String> },
    Object { fields: Vec<Field> },
    List { items: Box<BodyType> },
    Unknown,
}

/// A required field of an object.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub value_type: BodyType,
}

impl DeclaredType {
    /// Validates the declaration, and the size of its stored form.
    pub fn validate(self) -> Result<BodyType> {
        let body_type = self.validate_at("bodyType", 1)?;
        if body_type.to_json().len() > MAX_STORED_BYTES {
            let reason = format!("exceeds the limit of {} KiB", MAX_STORED_BYTES >> 10);
            return reject_type("bodyType", &reason);
        }
        Ok(body_type)
    }

    /// Validates the nested declaration that error messages call `path`.
    fn validate_at(self, path: &str, depth: usize) -> Result<BodyType> {
        if depth > MAX_DEPTH {
            return reject_type(
                path,
                &format!("is nested more than {MAX_DEPTH} levels deep"),
            );
        }
        match (self.kind, self.options, self.fields, self.items) {
            (BodyKind::Text, None, None, None) => Ok(BodyType::Text),
            (BodyKind::Number, None, None, None) => Ok(BodyType::Number),
            (BodyKind::Boolean, None, None, None) => Ok(BodyType::Boolean),
            (BodyKind::Date, None, None, None) => Ok(BodyType::Date),
            (BodyKind::Unknown, None, None, None) => Ok(BodyType::Unknown),
            (BodyKind::Enum, Some(options), None, None) => {
                if options.is_empty() || has_duplicates(options.iter()) {
                    return reject_type(path, "must have at least one option, and no duplicates");
                }
                Ok(BodyType::Enum { options })
            }
            (BodyKind::List, None, None, Some(items)) => {
                let items = Box::new(items.validate_at(&format!("{path}[]"), depth + 1)?);
                Ok(BodyType::List { items })
            }
            (BodyKind::Object, None, Some(fields), None) => validate_object(fields, path, depth),
            _ => reject_type(
                path,
                "must have options if it is an ENUM, fields if an OBJECT, items if a LIST, \
                 and none of them otherwise",
            ),
        }
    }
}

fn validate_object(declared: Vec<DeclaredField>, path: &str, depth: usize) -> Result<BodyType> {
    if has_duplicates(declared.iter().map(|field| &field.name)) {
        return reject_type(path, "has two fields with the same name");
    }
    let mut fields = Vec::new();
    for field in declared {
        validate_text("bodyType", &field.name, MAX_FIELD_NAME_CHARS)?;
        let field_path = format!("{path}.{}", field.name);
        fields.push(Field {
            value_type: field.declared_type.validate_at(&field_path, depth + 1)?,
            name: field.name,
        });
    }
    Ok(BodyType::Object { fields })
}

fn reject_type(path: &str, reason: &str) -> Result<BodyType> {
    let message = truncate(&format!("{path} {reason}"));
    Err(Error::invalid_input("bodyType", message))
}

fn has_duplicates<'a>(mut names: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    names.any(|name| !seen.insert(name))
}

impl BodyType {
    /// Returns the stored form.
    pub(super) fn to_json(&self) -> String {
        json!(self).to_string()
    }
}
