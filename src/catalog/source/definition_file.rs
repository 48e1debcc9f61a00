//! Reads a file that defines one version of one event type.

use std::path::Path;

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::bundle::{bundle_schema, has_external_reference};
use super::documents::DocumentStore;
use super::parse::{Syntax, parse_file};
use crate::catalog::Definition;
use crate::catalog::size::SizeBudget;
use crate::json::JsonObject;

/// Returns whether the file at `path` has the fields of a definition.
pub fn is_definition_file(path: &Path) -> bool {
    if Syntax::from_extension(path).is_none() {
        return false;
    }
    let document = parse_file(path, &mut SizeBudget::default());
    document
        .and_then(deserialize_versioned::<Definition>)
        .is_ok()
}

/// Returns whether `document`, which has no `payloadSchema`, was probably meant as a definition.
pub fn resembles_definition(document: &Value) -> bool {
    match document {
        Value::Object(members) => members.contains_key("name") && members.contains_key("version"),
        Value::Array(items) => items.iter().any(resembles_definition),
        // An empty YAML file.
        Value::Null => true,
        _ => false,
    }
}

/// Converts `document` to a definition. Its schema is bundled only if it refers to another file.
pub fn read_definition<'a>(
    store: &mut DocumentStore<'a>,
    document: &'a Value,
) -> Result<Definition> {
    let mut definition: Definition = deserialize_versioned(document.clone())?;
    let schema = &document["payloadSchema"];
    if has_external_reference(store, schema) {
        definition.payload_schema = bundle_schema(store, schema)?;
    }
    Ok(definition)
}

/// Deserializes an object whose `version` may be an integer, as `version: 1` is in YAML.
pub fn deserialize_versioned<T: DeserializeOwned>(mut object: Value) -> Result<T> {
    if let Some(version) = object.get_mut("version")
        && let Value::Number(number) = version
    {
        if number.is_f64() {
            bail!("version {number} must be in quotes, because 1.1 and 1.10 are the same number");
        }
        *version = number.to_string().into();
    }
    let JsonObject(value) = serde_path_to_error::deserialize(object)?;
    Ok(value)
}
