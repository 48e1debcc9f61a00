//! Records what each `$ref` is relative to, and which `$id`s and anchors it can name.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;
use url::Url;

use crate::catalog::schema::{Container, get_container};

/// The keywords that hold payload data, in which `$id` is not an identifier.
const DATA_KEYWORDS: [&str; 5] = ["const", "default", "enum", "example", "examples"];

/// A file, the `payloadSchema` of a definition file, or a schema that has an `$id`.
#[derive(Clone)]
pub struct Scope<'a> {
    /// The value that `#` refers to.
    pub root: &'a Value,
    /// The URI that a reference to an `$id` is relative to.
    pub base_uri: Url,
    /// The nearest `$schema`.
    pub dialect: Option<&'a str>,
    pub document_index: usize,
}

/// The scopes of all parsed files. Values are identified by memory address.
pub struct ScopeIndex<'a> {
    /// The base of a relative `$id` at the top of a file. Validators such as Ajv put those `$id`s
    /// in one namespace, whichever subdirectory the file is in.
    root_uri: Url,
    scopes: Vec<Scope<'a>>,
    /// The scope of each object that has a `$ref`, and of the root of each scope.
    scope_indexes: HashMap<*const Value, usize>,
    /// Keyed by `$id`, with the index of a document or with `None` for all documents.
    scope_indexes_by_id: HashMap<(Url, Option<usize>), Vec<usize>>,
    /// Keyed by the root of a scope, and the anchor's name.
    anchors: HashMap<(*const Value, &'a str), &'a Value>,
}

/// How the keys of an object are interpreted.
#[derive(Clone, Copy, PartialEq)]
enum KeyKind {
    Keyword,
    /// Chosen by the author, such as the keys of `properties`.
    Name,
    Data,
}

impl<'a> ScopeIndex<'a> {
    pub fn new(root_uri: Url) -> Self {
        Self {
            root_uri,
            scopes: Vec::new(),
            scope_indexes: HashMap::new(),
            scope_indexes_by_id: HashMap::new(),
            anchors: HashMap::new(),
        }
    }

    /// Indexes `document`, which is the contents of the file at `file_uri`.
    pub fn add_document(&mut self, document: &'a Value, file_uri: &Url, document_index: usize) {
        // In a definition file, `#` is the schema.
        let root = document.get("payloadSchema").unwrap_or(document);
        // In an OpenAPI document, `$schema` describes the document itself.
        let dialect_field = match root.get("openapi") {
            Some(_) => "jsonSchemaDialect",
            None => "$schema",
        };
        let scope = Scope {
            root,
            base_uri: file_uri.clone(),
            dialect: root[dialect_field].as_str(),
            document_index,
        };
        let id = resolve_id(root, &self.root_uri);
        let scope_index = self.add_scope(scope, id);
        self.scope_indexes.insert(document, scope_index);
        self.index_value(root, scope_index, KeyKind::Keyword);
    }

    /// Returns the scope of a document, of the root of a scope, or of an object that has a `$ref`.
    pub fn get_scope(&self, value: &Value) -> Option<&Scope<'a>> {
        let scope_index = self.scope_indexes.get(&ptr::from_ref(value))?;
        Some(&self.scopes[*scope_index])
    }

    /// Lists the scopes whose `$id` is `uri`, in one document or in all of them.
    pub fn find_by_id(&self, uri: &Url, document_index: Option<usize>) -> Vec<&Scope<'a>> {
        let scope_indexes = self.scope_indexes_by_id.get(&(uri.clone(), document_index));
        let scope_indexes = scope_indexes.into_iter().flatten();
        scope_indexes.map(|index| &self.scopes[*index]).collect()
    }

    pub fn find_anchor(&self, scope: &Scope<'a>, name: &str) -> Option<&'a Value> {
        let key = (ptr::from_ref(scope.root), name);
        self.anchors.get(&key).copied()
    }

    fn add_scope(&mut self, mut scope: Scope<'a>, id: Option<Url>) -> usize {
        let scope_index = self.scopes.len();
        if let Some(id) = id {
            for document_index in [Some(scope.document_index), None] {
                let entry = self.scope_indexes_by_id.entry((id.clone(), document_index));
                let scope_indexes = entry.or_default();
                // TypeBox repeats a schema, with its `$id`, at each use. Two different schemas are
                // enough to report an ambiguous reference.
                match scope_indexes[..] {
                    [] => scope_indexes.push(scope_index),
                    [first] if self.scopes[first].root != scope.root => {
                        scope_indexes.push(scope_index);
                    }
                    _ => {}
                }
            }
            scope.base_uri = id;
        }
        self.scope_indexes.insert(scope.root, scope_index);
        self.scopes.push(scope);
        scope_index
    }

    fn index_value(&mut self, value: &'a Value, mut scope_index: usize, key_kind: KeyKind) {
        if let Value::Array(items) = value {
            for item in items {
                self.index_value(item, scope_index, key_kind);
            }
        }
        let Value::Object(members) = value else {
            return;
        };

        if key_kind == KeyKind::Keyword {
            scope_index = self.index_identifiers(value, scope_index);
        }
        if members.contains_key("$ref") {
            self.scope_indexes.insert(value, scope_index);
        }
        for (key, member) in members {
            self.index_value(member, scope_index, key_kind.descend_into(key, member));
        }
    }

    /// Records the `$id` and the anchor of `schema`, and returns the index of its scope.
    fn index_identifiers(&mut self, schema: &'a Value, mut scope_index: usize) -> usize {
        let parent = &self.scopes[scope_index];
        if !ptr::eq(parent.root, schema)
            && let Some(id) = resolve_id(schema, &parent.base_uri)
        {
            let scope = Scope {
                root: schema,
                dialect: schema["$schema"].as_str().or(parent.dialect),
                ..parent.clone()
            };
            scope_index = self.add_scope(scope, Some(id));
        }

        let draft7_anchor = schema["$id"].as_str().and_then(|id| id.strip_prefix('#'));
        if let Some(name) = schema["$anchor"].as_str().or(draft7_anchor) {
            let root = self.scopes[scope_index].root;
            self.anchors.insert((root, name), schema);
        }
        scope_index
    }
}

impl KeyKind {
    /// Returns the kind of the keys in `value`, which is the value of `key`.
    fn descend_into(self, key: &str, value: &Value) -> Self {
        let is_schema_map = matches!(get_container(key, value), Some(Container::Map));
        match self {
            Self::Data => Self::Data,
            Self::Keyword if DATA_KEYWORDS.contains(&key) => Self::Data,
            Self::Keyword if is_schema_map => Self::Name,
            Self::Keyword | Self::Name => Self::Keyword,
        }
    }
}

/// Returns the absolute `$id` of `schema`, unless it has none or it is only an anchor.
fn resolve_id(schema: &Value, base_uri: &Url) -> Option<Url> {
    let id = schema["$id"].as_str()?;
    let (location, _) = split_fragment(id);
    if location.is_empty() {
        return None;
    }
    base_uri.join(location).ok()
}

/// Splits a URI reference into the parts before and after `#`.
pub fn split_fragment(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}
