//! Writes the catalog as definition files or as an OpenAPI document.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::catalog::{Definition, source};

/// The fields that a definition file must have, even if they are empty.
const REQUIRED_FIELDS: [&str; 2] = ["description", "payloadSchema"];
const MIN_PREFIX_DIGITS: usize = 3;

/// File contents by path.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Writes one file for each definition, and returns the paths.
///
/// Without `force`, it fails before writing if an existing file would be changed or deleted.
pub fn export_definitions(
    definitions: &[Definition],
    directory: &Path,
    force: bool,
) -> Result<Vec<PathBuf>> {
    let files = build_files(definitions, directory);
    create_directory(directory)?;
    let obsolete_paths = find_obsolete_paths(directory, &files)?;
    write_files(&files, &obsolete_paths, force)?;
    Ok(files.into_keys().collect())
}

/// Writes `document` to the file `path`, or to `openapi.json` if `path` is a directory or has no
/// extension. Returns the file's path.
pub fn export_openapi(document: &Value, path: &Path, force: bool) -> Result<PathBuf> {
    let mut path = path.to_owned();
    if path.is_dir() || path.extension().is_none() {
        path.push("openapi.json");
    }
    create_directory(&path.with_file_name(""))?;
    let files = Files::from([(path.clone(), format!("{document:#}\n").into_bytes())]);
    write_files(&files, &[], force)?;
    Ok(path)
}

fn create_directory(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot create the directory {}", directory.display()))
}

/// Writes `files` and deletes `obsolete_paths`. Without `force`, it fails first if that would
/// change or delete an existing file.
fn write_files(files: &Files, obsolete_paths: &[PathBuf], force: bool) -> Result<()> {
    if !force {
        let changed_path = find_changed_path(files)?;
        if let Some(path) = changed_path.or(obsolete_paths.first()) {
            bail!(
                "{} would be replaced, and may contain local changes. \
                 Pass --force, or use another path",
                path.display()
            );
        }
    }

    for (path, contents) in files {
        fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for path in obsolete_paths {
        fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
    }
    Ok(())
}

/// Serializes the definitions. File names have a numeric prefix, which preserves the catalog's
/// order when the directory is loaded.
fn build_files(definitions: &[Definition], directory: &Path) -> Files {
    let digit_count = definitions.len().to_string().len().max(MIN_PREFIX_DIGITS);
    let mut files = Files::new();
    for (index, definition) in definitions.iter().enumerate() {
        let prefix = format!("{:0digit_count$}", index + 1);
        let file_name = format!("{prefix}-{}.{}.json", definition.name, definition.version);
        files.insert(directory.join(file_name), serialize_definition(definition));
    }
    files
}

/// Serializes `definition` as indented JSON, without the optional fields that are false or empty.
fn serialize_definition(definition: &Definition) -> Vec<u8> {
    let mut json = json!(definition);
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|name, value| {
            REQUIRED_FIELDS.contains(&name.as_str()) || !is_false_or_empty(value)
        });
    }
    format!("{json:#}\n").into_bytes()
}

fn is_false_or_empty(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// Returns the first of `files` that exists with different contents.
fn find_changed_path(files: &Files) -> Result<Option<&PathBuf>> {
    for (path, contents) in files {
        if !path.exists() {
            continue;
        }
        let old_contents =
            fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        if old_contents != *contents {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Returns the definition files directly in `directory` that are not among `new_files`.
fn find_obsolete_paths(directory: &Path, new_files: &Files) -> Result<Vec<PathBuf>> {
    let mut paths = source::list_visible_entries(directory)?;
    paths.retain(|path| !new_files.contains_key(path) && source::is_definition_file(path));
    Ok(paths)
}
