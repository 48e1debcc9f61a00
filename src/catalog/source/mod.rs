//! Loads definitions from a built-in catalog, a directory or one file.
//!
//! `files` lists a directory, and `documents` parses its files and resolves `$ref`s among them.
//! `definition_file` and `webhooks` read the two formats, and `bundle` makes each schema
//! self-contained. `loader` runs these steps and collects their errors.

mod bundle;
mod definition_file;
mod documents;
mod files;
mod loader;
mod parse;
mod scopes;
mod webhook_examples;
mod webhook_metadata;
mod webhooks;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};

pub use self::definition_file::is_definition_file;
pub use self::files::list_visible_entries;
pub use self::loader::load_path;
use super::Definition;

static BUILT_IN_CATALOGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalogs");

/// Overrides the names and versions that are derived from OpenAPI documents.
#[derive(Clone, Default)]
pub struct OpenApiOverrides {
    /// Replaces `info.version`.
    pub version: Option<String>,
    /// Event type names by the key of their webhook.
    pub names: BTreeMap<String, String>,
}

/// The contents of a source.
#[derive(Default)]
pub struct LoadedCatalog {
    /// Validated, and in catalog order.
    pub definitions: Vec<Definition>,
    /// Describes each part of the source that was not used.
    pub warnings: Vec<String>,
}

/// Loads the built-in catalog named `source`, or else the path `source`, and logs its warnings.
pub fn load(source: &str) -> Result<Vec<Definition>> {
    if let Some(directory) = BUILT_IN_CATALOGS.get_dir(source) {
        return load_built_in(directory);
    }

    let path = Path::new(source);
    if !path.exists() {
        let built_in_names: Vec<_> = BUILT_IN_CATALOGS
            .dirs()
            .map(|directory| directory.path().to_string_lossy())
            .collect();
        bail!(
            "the catalog \"{source}\" is neither built in ({}) nor a directory or file",
            built_in_names.join(", ")
        );
    }
    let catalog = load_path(path, &OpenApiOverrides::default())?;
    for warning in &catalog.warnings {
        tracing::warn!("HOOKYARD_CATALOG: {warning}");
    }
    Ok(catalog.definitions)
}

fn load_built_in(directory: &Dir) -> Result<Vec<Definition>> {
    let mut files: Vec<_> = directory.files().collect();
    files.sort_by_key(|file| file.path());

    let mut definitions = Vec::new();
    for file in files {
        let mut definition: Definition = serde_json::from_slice(file.contents())?;
        definition.validate()?;
        definitions.push(definition);
    }
    Ok(definitions)
}
