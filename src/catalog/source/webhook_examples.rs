//! Finds the example payloads of an OpenAPI webhook.

use anyhow::Result;
use serde_json::Value;

use super::documents::DocumentStore;
use crate::catalog::definition::validate_example;
use crate::catalog::{Definition, PayloadSchema};

/// Lists the examples of `media_type`, with their names. If it declares none, lists its schema's.
pub fn list_examples<'a>(
    store: &mut DocumentStore<'a>,
    media_type: &'a Value,
    warnings: &mut Vec<String>,
) -> Result<Vec<(String, &'a Value)>> {
    let mut owner = media_type;
    if owner.get("example").is_none() && owner.get("examples").is_none() {
        // A schema's `$ref` can be unresolvable and valid: it may name the meta-schema.
        let schema = &media_type["schema"];
        owner = store.dereference(schema).unwrap_or(schema);
    }

    let mut examples = Vec::new();
    if let Some(example) = owner.get("example") {
        examples.push(("example".to_owned(), example));
    }
    for (index, example) in owner["examples"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
    {
        examples.push((format!("examples[{index}]"), example));
    }
    for (key, example) in owner["examples"].as_object().into_iter().flatten() {
        let name = format!("examples.{key}");
        match store.dereference(example)?.get("value") {
            Some(value) => examples.push((name, value)),
            None => warnings.push(format!("skipped {name}: it has no inline value")),
        }
    }
    Ok(examples)
}

/// Adds to a validated `definition` those `examples` that match its schema.
///
/// The others are only warnings, because OpenAPI does not require an example to match, and
/// published documents often have some that do not.
pub fn add_valid_examples(
    definition: &mut Definition,
    examples: Vec<(String, &Value)>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    if examples.is_empty() {
        return Ok(());
    }
    let schema = PayloadSchema::compile(&definition.payload_schema)?;
    let mut valid_examples = Vec::new();
    for (name, example) in examples {
        match validate_example(&name, &example.to_string(), &schema) {
            Ok(()) => valid_examples.push(example.clone()),
            Err(error) => warnings.push(format!("skipped an example: {error}")),
        }
    }
    definition.examples = Some(valid_examples);
    Ok(definition.validate()?)
}
