//! Reads the webhooks of an OpenAPI 3.0 or 3.1 document as definitions.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::OpenApiOverrides;
use super::bundle::bundle_schema;
use super::documents::DocumentStore;
use super::webhook_examples::list_examples;
use super::webhook_metadata::build_definition;
use crate::catalog::Definition;
use crate::catalog::openapi::{EXTENSION, restore_schema};

const OTHER_METHODS: [&str; 7] = ["get", "put", "delete", "options", "head", "patch", "trace"];

/// One entry of `webhooks` or `x-webhooks`.
pub struct Webhook<'a> {
    pub key: &'a str,
    pub document: &'a Value,
    path_item: &'a Value,
}

/// A webhook's definition, and the examples that are yet to be validated against its schema.
pub struct WebhookDefinition<'a> {
    pub definition: Definition,
    /// Each example, with its name.
    pub examples: Vec<(String, &'a Value)>,
}

pub fn is_openapi_document(document: &Value) -> bool {
    document.get("openapi").is_some() || document.get("swagger").is_some()
}

/// Lists the webhooks of `document`, in their order.
pub fn list_webhooks<'a>(
    store: &mut DocumentStore<'a>,
    document: &'a Value,
) -> Result<Vec<Webhook<'a>>> {
    check_openapi_version(document)?;
    let mut webhooks = Vec::new();
    for field in ["webhooks", "x-webhooks"] {
        let Some(entries) = document.get(field) else {
            continue;
        };
        let entries = store.dereference(entries)?.as_object();
        for (key, path_item) in entries.with_context(|| format!("{field} must be an object"))? {
            webhooks.push(Webhook {
                key,
                document,
                path_item,
            });
        }
    }
    Ok(webhooks)
}

/// Converts `webhook` to a definition, and describes the parts that it omits in `warnings`.
pub fn read_webhook<'a>(
    store: &mut DocumentStore<'a>,
    webhook: &Webhook<'a>,
    overrides: &OpenApiOverrides,
    warnings: &mut Vec<String>,
) -> Result<WebhookDefinition<'a>> {
    let path_item = store.dereference(webhook.path_item)?;
    let operation = path_item
        .get("post")
        .context("it has no post operation, and events are delivered only by POST")?;
    let operation = store.dereference(operation)?;
    for method in OTHER_METHODS {
        if path_item.get(method).is_some() {
            warnings.push(format!("skipped the {method} operation: only post is read"));
        }
    }

    let mut definition = build_definition(webhook, path_item, operation, overrides)?;
    let request_body = store.dereference(&operation["requestBody"])?;
    let media_type = find_json_media_type(request_body)?;
    let schema = media_type
        .get("schema")
        .context("its request body has no schema. To allow any payload, write `schema: {}`")?;

    let mut exported_schema = None;
    if operation.get(EXTENSION).is_some() {
        exported_schema = restore_schema(schema, &webhook.document["components"]["schemas"]);
    }
    definition.payload_schema = match exported_schema {
        Some(exported_schema) => exported_schema,
        None => bundle_schema(store, schema)?,
    };
    Ok(WebhookDefinition {
        definition,
        examples: list_examples(store, media_type, warnings)?,
    })
}

fn check_openapi_version(document: &Value) -> Result<()> {
    let version = match document.get("openapi") {
        Some(Value::String(version)) => version.clone(),
        // An unquoted `3.1` is a number in YAML.
        Some(version) => version.to_string(),
        None => bail!("Swagger 2.0 has no webhooks: convert the document to OpenAPI 3.1"),
    };
    let components: Vec<_> = version.split('.').take(2).collect();
    ensure!(
        matches!(components[..], ["3", "0" | "1"]),
        "openapi is {version}, but only 3.0 and 3.1 are supported"
    );
    Ok(())
}

/// Returns the entry for `application/json`, or else the first for another JSON media type.
fn find_json_media_type(request_body: &Value) -> Result<&Value> {
    let mut fallback = None;
    for (name, media_type) in request_body["content"].as_object().into_iter().flatten() {
        let essence = name.split(';').next().unwrap_or_default();
        let essence = essence.trim().to_ascii_lowercase();
        if essence == "application/json" {
            return Ok(media_type);
        }
        if essence.ends_with("+json") || essence == "*/*" {
            fallback = fallback.or(Some(media_type));
        }
    }
    fallback.context("it has no requestBody with application/json content")
}
