//! Resolves the `$ref`s of a schema and records the location of each of its values.

use std::collections::{HashMap, HashSet};
use std::ptr;

use jsonschema::paths::Location;
use jsonschema::{Draft, ReferencingError, Registry};
use serde_json::Value;

use super::build_schema_error;
use crate::error::{Error, Result};

/// The URI of the Draft 7 meta-schema, without scheme and fragment.
const META_SCHEMA: &str = "json-schema.org/draft-07/schema";
/// The base URI of a schema that has no `$id`.
pub(super) const DEFAULT_BASE_URI: &str = "json-schema:///";

/// The subschemas, `$ref` targets and JSON Pointers of one schema document.
///
/// Values are identified by memory address, so a lookup needs a reference into the indexed
/// document. An equal copy is not found.
#[derive(Default)]
pub struct SchemaIndex<'a> {
    /// Every value in the document, with its JSON Pointer.
    locations: HashMap<*const Value, (&'a Value, Location)>,
    subschemas: Vec<&'a Value>,
    /// The target of each subschema that has a `$ref`, unless the target is in the meta-schema.
    ref_targets: HashMap<*const Value, &'a Value>,
}

/// Whether to index the subschemas next to a `$ref`, which Draft 7 validation ignores.
#[derive(Clone, Copy, PartialEq)]
enum RefSiblings {
    Skip,
    Include,
}

impl<'a> SchemaIndex<'a> {
    /// Indexes `root`. Fails if it declares another draft or has an unresolvable or external `$ref`.
    pub fn build(root: &'a Value) -> Result<Self> {
        Self::index_document(root, RefSiblings::Skip)
    }

    /// Indexes `root` including the subschemas next to a `$ref`, for callers that display them.
    ///
    /// Registration does not check those subschemas, so they are omitted if one is invalid.
    pub fn build_with_ref_siblings(root: &'a Value) -> Result<Self> {
        Self::index_document(root, RefSiblings::Include).or_else(|_| Self::build(root))
    }

    /// Returns the JSON Pointer of `value`, or `None` if it is not part of the document.
    pub fn get_pointer(&self, value: &Value) -> Option<&str> {
        let (_, location) = self.locations.get(&ptr::from_ref(value))?;
        Some(location.as_str())
    }

    /// Returns the target of the `$ref` in `schema`, if it has one within the document.
    pub fn get_ref_target(&self, schema: &Value) -> Option<&'a Value> {
        self.ref_targets.get(&ptr::from_ref(schema)).copied()
    }

    /// Returns every subschema that is reachable from the root, including the root.
    pub fn subschemas(&self) -> &[&'a Value] {
        &self.subschemas
    }

    fn index_document(root: &'a Value, ref_siblings: RefSiblings) -> Result<Self> {
        check_draft(root)?;
        let mut index = Self::default();
        index.record_locations(root, Location::new());
        index.resolve_refs(root, ref_siblings)?;
        Ok(index)
    }

    /// Records the JSON Pointers of `value` and its descendants.
    fn record_locations(&mut self, value: &'a Value, location: Location) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.record_locations(member, location.join(name));
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.record_locations(item, location.join(index));
                }
            }
            _ => {}
        }
        self.locations.insert(value, (value, location));
    }

    /// Records each subschema that is reachable from `root`, and the target of its `$ref`.
    fn resolve_refs(&mut self, root: &'a Value, ref_siblings: RefSiblings) -> Result<()> {
        let to_resource = |schema| Draft::Draft7.create_resource_ref(schema);
        let registry = Registry::new()
            .draft(Draft::Draft7)
            .add(DEFAULT_BASE_URI, to_resource(root))
            .and_then(jsonschema::RegistryBuilder::prepare)
            .map_err(convert_ref_error)?;
        let base_uri = jsonschema::uri::from_str(DEFAULT_BASE_URI).map_err(convert_ref_error)?;
        let root_resolver = registry
            .resolver(base_uri)
            .in_subresource(to_resource(root))
            .map_err(convert_ref_error)?;

        // Each subschema has its own resolver, because an `$id` changes the base URI.
        let mut pending = vec![(root, root_resolver)];
        let mut visited = HashSet::new();
        while let Some((schema, resolver)) = pending.pop() {
            if !visited.insert(ptr::from_ref(schema)) {
                continue;
            }
            check_draft(schema)?;
            self.subschemas.push(schema);

            if let Some(reference) = schema["$ref"].as_str() {
                let resolved = resolver.lookup(reference).map_err(convert_ref_error)?;
                let (target, target_resolver, _) = resolved.into_inner();
                if let Some((target, _)) = self.locations.get(&ptr::from_ref(target)) {
                    self.ref_targets.insert(schema, target);
                    pending.push((target, target_resolver));
                } else if !is_meta_schema(target_resolver.base_uri().as_str()) {
                    return Err(build_schema_error(&format!(
                        "may refer only to itself and to Draft 7's meta-schema, not {reference}"
                    )));
                }
                if ref_siblings == RefSiblings::Skip {
                    continue;
                }
            }
            for child in Draft::Draft7.subresources_of(schema) {
                let child_resolver = resolver
                    .in_subresource(to_resource(child))
                    .map_err(convert_ref_error)?;
                pending.push((child, child_resolver));
            }
        }
        Ok(())
    }
}

/// Rejects a `$schema` of another draft, whose keywords the validator would silently ignore.
fn check_draft(schema: &Value) -> Result<()> {
    match schema["$schema"].as_str() {
        Some(uri) if !is_meta_schema(uri) => Err(build_schema_error(&format!(
            "must be Draft 7, so its $schema must be http://{META_SCHEMA}# or omitted, not {uri}"
        ))),
        _ => Ok(()),
    }
}

pub fn is_meta_schema(uri: &str) -> bool {
    matches!(
        uri.trim_end_matches('#').split_once("://"),
        Some(("http" | "https", META_SCHEMA))
    )
}

#[expect(clippy::needless_pass_by_value, reason = "passed to `map_err`")]
fn convert_ref_error(error: ReferencingError) -> Error {
    build_schema_error(&format!(
        "has a $ref or $id that does not resolve within the schema: {error}"
    ))
}
