//! Derives the name, version, description and flags of an event type from an OpenAPI webhook.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::OpenApiOverrides;
use super::definition_file::deserialize_versioned;
use super::webhooks::Webhook;
use crate::catalog::Definition;
use crate::catalog::definition::validate_name;
use crate::catalog::openapi::{EXTENSION, Extension};

/// Builds a definition that lacks only its schema and examples.
pub fn build_definition(
    webhook: &Webhook,
    path_item: &Value,
    operation: &Value,
    overrides: &OpenApiOverrides,
) -> Result<Definition> {
    let extension = read_extension(operation)?;
    let defaults = read_extension(webhook.document)?;

    let name = overrides.names.get(webhook.key).cloned().or(extension.name);
    let name = name.unwrap_or_else(|| webhook.key.to_owned());
    validate_name(&name).with_context(|| describe_invalid_name(webhook.key, &name))?;

    let version = extension
        .version
        .or_else(|| overrides.version.clone())
        .or(defaults.version)
        .or_else(|| derive_version(&webhook.document["info"]["version"]))
        .context("the document has no info.version: add it, or pass --event-version")?;
    let description = [operation, path_item].into_iter().find_map(|object| {
        object["description"]
            .as_str()
            .or(object["summary"].as_str())
    });

    Ok(Definition {
        name,
        version,
        description: description.unwrap_or_default().to_owned(),
        status: extension.status.or(defaults.status),
        task_types: extension.task_types.or(defaults.task_types),
        payload_schema: Value::Null,
        examples: None,
        envelope: extension.envelope.or(defaults.envelope),
        opt_in: extension.opt_in.or(defaults.opt_in),
        deprecated: operation["deprecated"].as_bool(),
        current: extension.current.or(defaults.current),
        pin_existing_endpoints: None,
    })
}

/// Keeps `deprecated` only on the types whose every webhook has it. OpenAPI deprecates one version,
/// whereas the flag applies to the whole event type.
pub fn reconcile_deprecation(definitions: Vec<&mut Definition>) {
    let active_names: HashSet<_> = definitions
        .iter()
        .filter(|definition| definition.deprecated != Some(true))
        .map(|definition| definition.name.clone())
        .collect();
    for definition in definitions {
        if definition.deprecated == Some(true) && active_names.contains(&definition.name) {
            definition.deprecated = None;
        }
    }
}

fn read_extension(object: &Value) -> Result<Extension> {
    match object.get(EXTENSION) {
        Some(extension) => deserialize_versioned(extension.clone()).context(EXTENSION),
        None => Ok(Extension::default()),
    }
}

/// Returns the major number of a version such as `1.4.2`, and any other version unchanged.
///
/// A minor release thereby revises the registered version, and is checked for breaking changes.
fn derive_version(info_version: &Value) -> Option<String> {
    let version = match info_version {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    let unprefixed = version.strip_prefix('v').unwrap_or(&version);
    let major = unprefixed.split('.').next().unwrap_or_default();
    if major.parse::<u64>().is_ok() {
        return Some(major.to_owned());
    }
    Some(version)
}

fn describe_invalid_name(key: &str, name: &str) -> String {
    let segments: Vec<_> = name
        .split(|character: char| !character.is_ascii_alphanumeric() && !"_-".contains(character))
        .filter(|segment| !segment.is_empty())
        .collect();
    let mut suggestion = segments.join(".");
    if validate_name(&suggestion).is_err() {
        "NAME".clone_into(&mut suggestion);
    }
    format!(
        "\"{name}\" cannot be an event type (pass --rename '{key}={suggestion}', or set \
         {EXTENSION}.name on the operation)"
    )
}
