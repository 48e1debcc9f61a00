//! Parses each file of a catalog once, and resolves the `$ref`s among the files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use typed_arena::Arena;
use url::Url;

use super::files::{RootDirectory, SourceFile};
use super::parse::parse_file;
use super::scopes::{Scope, ScopeIndex, split_fragment};
use crate::catalog::size::SizeBudget;
use crate::text;

/// Limits a chain of `$ref`s that refer directly to one another, which may be a cycle.
const MAX_REFERENCE_CHAIN_LENGTH: usize = 64;

/// One parsed file.
pub struct Document<'a> {
    pub display_path: PathBuf,
    pub value: &'a Value,
    /// Whether a `$ref` has led to this file.
    pub is_referenced: bool,
    uri: Url,
}

/// The value that a `$ref` refers to.
pub struct Target<'a> {
    pub value: &'a Value,
    /// The `$schema` that applies to the value.
    pub dialect: Option<&'a str>,
}

/// The parsed files of one catalog.
pub struct DocumentStore<'a> {
    root: RootDirectory,
    /// Owns the parsed values, so that references to them stay valid while more files are parsed.
    arena: &'a Arena<Value>,
    documents: Vec<Document<'a>>,
    indexes_by_path: HashMap<PathBuf, usize>,
    scopes: ScopeIndex<'a>,
    budget: SizeBudget,
}

impl<'a> DocumentStore<'a> {
    pub fn new(root: RootDirectory, arena: &'a Arena<Value>) -> Self {
        let root_uri = convert_to_uri(&root.canonical_path.join(""));
        Self {
            root,
            arena,
            documents: Vec::new(),
            indexes_by_path: HashMap::new(),
            scopes: ScopeIndex::new(root_uri),
            budget: SizeBudget::default(),
        }
    }

    /// Returns the parsed files, in the order in which they were loaded.
    pub fn documents(&self) -> &[Document<'a>] {
        &self.documents
    }

    pub fn contains_file(&self, file: &SourceFile) -> bool {
        self.indexes_by_path.contains_key(&file.canonical_path)
    }

    /// Parses `file` unless it is already parsed, and returns the index of its document.
    pub fn load_file(&mut self, file: &SourceFile) -> Result<usize> {
        if let Some(index) = self.indexes_by_path.get(&file.canonical_path) {
            return Ok(*index);
        }
        let value = parse_file(&file.display_path, &mut self.budget)
            .with_context(|| format!("cannot parse {}", file.display_path.display()))?;

        let index = self.documents.len();
        let document = Document {
            display_path: file.display_path.clone(),
            value: self.arena.alloc(value),
            is_referenced: false,
            uri: convert_to_uri(&file.canonical_path),
        };
        self.scopes
            .add_document(document.value, &document.uri, index);
        self.documents.push(document);
        self.indexes_by_path
            .insert(file.canonical_path.clone(), index);
        Ok(index)
    }

    /// Returns the `$schema` that applies to a `payloadSchema`.
    pub fn get_dialect(&self, schema: &Value) -> Option<&'a str> {
        self.scopes.get_scope(schema)?.dialect
    }

    /// Returns whether the `$ref` of `referrer` has only a fragment, or names an `$id` in its file.
    pub fn is_local_reference(&self, referrer: &Value, reference: &str) -> bool {
        let (location, _) = split_fragment(reference);
        if location.is_empty() {
            return true;
        }
        let Some(scope) = self.scopes.get_scope(referrer) else {
            return false;
        };
        let Ok(uri) = scope.base_uri.join(location) else {
            return false;
        };
        let matches = self.scopes.find_by_id(&uri, Some(scope.document_index));
        !matches.is_empty()
    }

    /// Follows the `$ref`s of an OpenAPI object, and returns the first value that has none.
    pub fn dereference(&mut self, mut value: &'a Value) -> Result<&'a Value> {
        for _ in 0..MAX_REFERENCE_CHAIN_LENGTH {
            let Some(reference) = value["$ref"].as_str() else {
                return Ok(value);
            };
            value = self.resolve(value, reference)?.value;
        }
        bail!("a cycle, or a chain of more than {MAX_REFERENCE_CHAIN_LENGTH} $refs")
    }

    /// Resolves `reference`, which is the `$ref` of the object `referrer`.
    pub fn resolve(&mut self, referrer: &Value, reference: &str) -> Result<Target<'a>> {
        let scope = self.scopes.get_scope(referrer).cloned();
        let scope = scope.context("a $ref must not lead to the other fields of a definition")?;
        self.resolve_in_scope(&scope, reference).with_context(|| {
            format!(
                "cannot resolve the $ref \"{}\" in {}",
                text::truncate(reference),
                self.documents[scope.document_index].display_path.display()
            )
        })
    }

    fn resolve_in_scope(&mut self, scope: &Scope<'a>, reference: &str) -> Result<Target<'a>> {
        let (location, fragment) = split_fragment(reference);
        let target_scope = if location.is_empty() {
            scope.clone()
        } else {
            self.find_scope(scope, location)?
        };
        let document = &mut self.documents[target_scope.document_index];
        document.is_referenced = true;

        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let value = if fragment.is_empty() || fragment.starts_with('/') {
            // OpenAPI authors write `#/components/…` even inside a schema that has an `$id`.
            let value = target_scope.root.pointer(&fragment);
            value.or_else(|| document.value.pointer(&fragment))
        } else {
            self.scopes.find_anchor(&target_scope, &fragment)
        };
        Ok(Target {
            value: value.context("its target does not exist")?,
            dialect: target_scope.dialect,
        })
    }

    /// Finds `location` as an `$id` in the same file, else as a path relative to that file, else as
    /// an `$id` in another file.
    fn find_scope(&mut self, scope: &Scope<'a>, location: &str) -> Result<Scope<'a>> {
        let id = scope.base_uri.join(location).ok();
        if let Some(found) = self.find_by_id(id.as_ref(), Some(scope.document_index))? {
            return Ok(found);
        }

        let uri = self.documents[scope.document_index].uri.join(location)?;
        let is_file_uri = uri.scheme() == "file";
        if is_file_uri
            && let Ok(path) = uri.to_file_path()
            && let Some(file) = self.root.find_file(&path)?
        {
            let index = self.load_file(&file)?;
            let found = self.scopes.get_scope(self.documents[index].value);
            return Ok(found.expect("every document has a scope").clone());
        }

        self.find_by_id(id.as_ref(), None)?.ok_or_else(|| {
            if is_file_uri {
                anyhow!("no file has this path or $id")
            } else {
                anyhow!("no file has this $id, and URLs are not fetched: save it in the catalog")
            }
        })
    }

    fn find_by_id(
        &self,
        id: Option<&Url>,
        document_index: Option<usize>,
    ) -> Result<Option<Scope<'a>>> {
        let Some(id) = id else {
            return Ok(None);
        };
        match self.scopes.find_by_id(id, document_index)[..] {
            [] => Ok(None),
            [scope] => Ok(Some(scope.clone())),
            [first, second, ..] => bail!(
                "different schemas in {} and {} have this $id",
                self.documents[first.document_index].display_path.display(),
                self.documents[second.document_index].display_path.display()
            ),
        }
    }
}

fn convert_to_uri(canonical_path: &Path) -> Url {
    Url::from_file_path(canonical_path).expect("a canonical path is absolute")
}
