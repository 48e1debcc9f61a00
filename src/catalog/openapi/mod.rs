//! Describes the catalog as an OpenAPI 3.1 document, from which clients generate their types.
//!
//! `base.json` has the parts that do not depend on the catalog. `components` converts each Draft 7
//! schema to 2020-12, and `restore` reverses that when the document is applied.

mod components;
mod document;
mod envelope;
mod names;
mod publish;
mod restore;
mod webhook;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::document::{ServerInfo, build_document};
pub(super) use self::names::NameAllocator;
pub(super) use self::restore::restore_schema;

/// The key of [`Extension`] in an operation, or at the top of a document for defaults.
pub(super) const EXTENSION: &str = "x-hookyard";
/// The prefix of the schema extensions that record a schema's Draft 7 form.
pub(super) const DRAFT7_PREFIX: &str = "x-draft7-";
const COMPONENT_PREFIX: &str = "#/components/schemas/";

/// The fields of a definition that OpenAPI has no equivalent for.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Extension {
    pub name: Option<String>,
    pub version: Option<String>,
    pub current: Option<bool>,
    pub envelope: Option<bool>,
    pub opt_in: Option<bool>,
    pub status: Option<String>,
    pub task_types: Option<Vec<String>>,
}

/// Builds a schema that refers to the component `name`.
fn build_reference(name: &str) -> Value {
    json!({ "$ref": format!("{COMPONENT_PREFIX}{name}") })
}

/// Returns the name of the component that `schema` refers to.
fn get_component_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(COMPONENT_PREFIX)
}
