//! Loads a directory or a file, and reports its invalid definitions together.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use typed_arena::Arena;

use super::definition_file::{read_definition, resembles_definition};
use super::documents::DocumentStore;
use super::files::{RootDirectory, SourceFile};
use super::parse::Syntax;
use super::webhook_examples::add_valid_examples;
use super::webhook_metadata::reconcile_deprecation;
use super::webhooks::{Webhook, is_openapi_document, list_webhooks, read_webhook};
use super::{LoadedCatalog, OpenApiOverrides};
use crate::catalog::Definition;
use crate::catalog::definition::find_conflict;
use crate::catalog::size::SizeBudget;

/// Loading stops after this many invalid definitions.
const MAX_ERRORS: usize = 50;

/// A definition, and where it was read.
struct Entry {
    definition: Definition,
    location: String,
    is_webhook: bool,
}

struct Loader<'a> {
    store: DocumentStore<'a>,
    overrides: &'a OpenApiOverrides,
    /// Limits the definitions, each of which has its own copy of the schemas that it shares.
    budget: SizeBudget,
    entries: Vec<Entry>,
    webhook_keys: Vec<&'a str>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

/// Loads and validates the definitions at `path`: a directory, an OpenAPI document or one
/// definition file.
pub fn load_path(path: &Path, overrides: &OpenApiOverrides) -> Result<LoadedCatalog> {
    let (root, files, other_files) = list_source_files(path)?;
    let arena = Arena::new();
    let mut loader = Loader {
        store: DocumentStore::new(root, &arena),
        overrides,
        budget: SizeBudget::default(),
        entries: Vec::new(),
        webhook_keys: Vec::new(),
        errors: Vec::new(),
        warnings: Vec::new(),
    };

    // All files are parsed first, because a `$ref` can name the `$id` of any of them.
    for file in &files {
        loader.store.load_file(file)?;
    }
    let mut unused_indexes = Vec::new();
    for index in 0..files.len() {
        if !loader.read_document(index)? {
            unused_indexes.push(index);
        }
    }
    loader.report_unused_documents(&unused_indexes)?;
    loader.report_other_files(&other_files);
    loader.finish(path)
}

/// Returns the root directory, the files to parse, and the files with other extensions.
fn list_source_files(path: &Path) -> Result<(RootDirectory, Vec<SourceFile>, Vec<SourceFile>)> {
    if !path.is_dir() {
        let (root, file) = RootDirectory::open_parent(path)?;
        return Ok((root, vec![file], Vec::new()));
    }
    let root = RootDirectory::open(path)?;
    let (files, other_files) = root
        .list_files()?
        .into_iter()
        .partition(|file| Syntax::from_extension(&file.display_path).is_some());
    Ok((root, files, other_files))
}

impl<'a> Loader<'a> {
    /// Reads the definitions of one document, and returns whether it has any.
    fn read_document(&mut self, index: usize) -> Result<bool> {
        let document = &self.store.documents()[index];
        let value = document.value;
        let location = document.display_path.display().to_string();

        if value.get("payloadSchema").is_some() {
            self.add_definition_file(value, location)?;
            return Ok(true);
        }
        if !is_openapi_document(value) {
            return Ok(false);
        }
        let webhooks = list_webhooks(&mut self.store, value).with_context(|| location.clone())?;
        for webhook in &webhooks {
            self.add_webhook(
                webhook,
                format!("webhook \"{}\" of {location}", webhook.key),
            )?;
        }
        Ok(!webhooks.is_empty())
    }

    fn add_definition_file(&mut self, document: &'a Value, location: String) -> Result<()> {
        let result = read_definition(&mut self.store, document).and_then(|mut definition| {
            definition.validate()?;
            Ok(definition)
        });
        self.add_result(result, location, false)
    }

    fn add_webhook(&mut self, webhook: &Webhook<'a>, location: String) -> Result<()> {
        self.webhook_keys.push(webhook.key);
        let mut warnings = Vec::new();
        let result = read_webhook(&mut self.store, webhook, self.overrides, &mut warnings);
        let result = result.and_then(|mut webhook| {
            webhook.definition.validate()?;
            add_valid_examples(&mut webhook.definition, webhook.examples, &mut warnings)?;
            Ok(webhook.definition)
        });
        for warning in warnings {
            self.warnings.push(format!("{location}: {warning}"));
        }
        self.add_result(result, location, true)
    }

    /// Records a definition or its error. Fails only if loading cannot continue.
    fn add_result(
        &mut self,
        result: Result<Definition>,
        location: String,
        is_webhook: bool,
    ) -> Result<()> {
        match result {
            Ok(definition) => {
                self.budget
                    .charge_definition(&definition)
                    .with_context(|| location.clone())?;
                self.entries.push(Entry {
                    definition,
                    location,
                    is_webhook,
                });
            }
            Err(error) => {
                self.errors
                    .push(format!("{location} is not a valid event type: {error:#}"));
                ensure!(
                    self.errors.len() < MAX_ERRORS,
                    "{}\nStopped after {MAX_ERRORS} errors",
                    self.errors.join("\n")
                );
            }
        }
        Ok(())
    }

    /// Reports each document at `indexes`, which define no event type, unless a `$ref` reached it.
    fn report_unused_documents(&mut self, indexes: &[usize]) -> Result<()> {
        for &index in indexes {
            let document = &self.store.documents()[index];
            let value = document.value;
            let location = document.display_path.display().to_string();
            if document.is_referenced {
                continue;
            }
            if resembles_definition(value) {
                // It is an error, because `--prune` would delete the type that it should define.
                self.add_definition_file(value, location)?;
            } else {
                self.warnings.push(format!(
                    "skipped {location}: it has no payloadSchema or webhooks, and no event type \
                     refers to it"
                ));
            }
        }
        Ok(())
    }

    fn report_other_files(&mut self, files: &[SourceFile]) {
        for file in files {
            if !self.store.contains_file(file) {
                self.warnings.push(format!(
                    "skipped {}: its extension is not .json, .yaml or .yml",
                    file.display_path.display()
                ));
            }
        }
    }

    /// Checks the definitions as a whole, and returns them.
    fn finish(mut self, path: &Path) -> Result<LoadedCatalog> {
        ensure!(self.errors.is_empty(), "{}", self.errors.join("\n"));
        if self.entries.is_empty() {
            self.warnings.insert(
                0,
                format!(
                    "{} defines no event type: expected a .json or .yaml file that has \
                     payloadSchema, or an OpenAPI document that has webhooks or x-webhooks",
                    path.display()
                ),
            );
            bail!("{}", self.warnings.join("\n"));
        }
        for key in self.overrides.names.keys() {
            if !self.webhook_keys.contains(&key.as_str()) {
                self.warnings.push(format!(
                    "--rename {key} has no effect: {} has no such webhook",
                    path.display()
                ));
            }
        }

        let webhook_entries = self.entries.iter_mut().filter(|entry| entry.is_webhook);
        reconcile_deprecation(webhook_entries.map(|entry| &mut entry.definition).collect());
        let (definitions, locations): (Vec<_>, Vec<_>) = self
            .entries
            .into_iter()
            .map(|entry| (entry.definition, entry.location))
            .unzip();
        if let Some(conflict) = find_conflict(&definitions) {
            bail!(
                "{} and {} {}",
                locations[conflict.first_index],
                locations[conflict.second_index],
                conflict.reason
            );
        }
        Ok(LoadedCatalog {
            definitions,
            warnings: self.warnings,
        })
    }
}
