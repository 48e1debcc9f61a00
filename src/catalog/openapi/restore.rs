//! Restores the exact Draft 7 schema from the components that Hookyard exported.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::components::{
    BOOLEAN_SCHEMA, DEPENDENCY_ORDER, MOVED_MARKER, ORIGINAL_REFERENCE, convert_schema,
    format_default_reference,
};
use super::{DRAFT7_PREFIX, get_component_name};
use crate::catalog::subschemas::{DEFINITION_KEYWORDS, map_subschemas};

/// No stored schema is nested more deeply than the JSON parser allows.
const MAX_DEPTH: usize = 128;

/// The components are not in the form that `convert_schema` produces.
struct NotExported;

struct Restorer<'a> {
    components: &'a Value,
    /// The Draft 7 `$ref` to the root and to each of its definitions, by component name.
    default_references: HashMap<&'a str, String>,
    /// An exported component has one position in its schema, so a repeated name is an edit.
    inlined_names: HashSet<&'a str>,
}

/// Returns the schema that was exported as the component that `reference` refers to.
///
/// Returns `None` unless exporting the result gives the same `components` again. So the extensions
/// can never override an edit to the document.
pub fn restore_schema(reference: &Value, components: &Value) -> Option<Value> {
    if reference.as_object()?.len() != 1 {
        return None;
    }
    let root_name = get_component_name(reference)?;
    let mut restorer = Restorer {
        components,
        default_references: list_default_references(root_name, components.get(root_name)?),
        inlined_names: HashSet::new(),
    };
    let schema = restorer.inline_component(reference, 0).ok()?;

    let exported = convert_schema(&schema, root_name).ok()?;
    let mut exported_schemas = exported.schemas.iter();
    let is_unedited = exported_schemas.all(|(name, exported)| components[name] == *exported);
    is_unedited.then_some(schema)
}

fn list_default_references<'a>(root_name: &'a str, root: &'a Value) -> HashMap<&'a str, String> {
    let mut references = HashMap::from([(root_name, "#".to_owned())]);
    for keyword in DEFINITION_KEYWORDS {
        let definitions = root[format!("{DRAFT7_PREFIX}{keyword}")].as_object();
        for (name, reference) in definitions.into_iter().flatten() {
            if let Some(component_name) = get_component_name(reference) {
                references.insert(component_name, format_default_reference(keyword, name));
            }
        }
    }
    references
}

impl<'a> Restorer<'a> {
    fn inline_component(
        &mut self,
        reference: &'a Value,
        depth: usize,
    ) -> Result<Value, NotExported> {
        let name = get_component_name(reference).ok_or(NotExported)?;
        let component = self.components.get(name).ok_or(NotExported)?;
        if !self.inlined_names.insert(name) {
            return Err(NotExported);
        }
        match component.get(BOOLEAN_SCHEMA) {
            Some(boolean) => Ok(boolean.clone()),
            None => self.restore_keywords(component, depth),
        }
    }

    fn restore_subschema(&mut self, schema: &'a Value, depth: usize) -> Result<Value, NotExported> {
        if schema.get(MOVED_MARKER).is_some() {
            self.inline_component(schema, depth)
        } else {
            self.restore_keywords(schema, depth)
        }
    }

    fn restore_keywords(&mut self, schema: &'a Value, depth: usize) -> Result<Value, NotExported> {
        let Some(members) = schema.as_object() else {
            return Ok(schema.clone());
        };
        if depth > MAX_DEPTH {
            return Err(NotExported);
        }

        let mut restored = Map::with_capacity(members.len());
        for (keyword, value) in members {
            if keyword == ORIGINAL_REFERENCE || keyword == DEPENDENCY_ORDER {
                continue;
            }
            if let Some(original_keyword) = keyword.strip_prefix(DRAFT7_PREFIX) {
                let value = self.restore_extension(original_keyword, value, depth)?;
                restored.insert(original_keyword.to_owned(), value);
                continue;
            }

            let mut value = map_subschemas(keyword, value, |subschema| {
                self.restore_subschema(subschema, depth + 1)
            })?;
            let original_keyword = match keyword.as_str() {
                "$ref" => {
                    value = self.restore_reference(schema).unwrap_or(value);
                    "$ref"
                }
                "dependentRequired" | "dependentSchemas" => {
                    value = merge_dependencies(restored.get("dependencies"), value, schema);
                    "dependencies"
                }
                "prefixItems" => "items",
                "items" if members.contains_key("prefixItems") => "additionalItems",
                other => other,
            };
            restored.insert(original_keyword.to_owned(), value);
        }
        Ok(restored.into())
    }

    /// Restores the value of `keyword`, which was exported as an extension.
    fn restore_extension(
        &mut self,
        keyword: &str,
        value: &'a Value,
        depth: usize,
    ) -> Result<Value, NotExported> {
        if !DEFINITION_KEYWORDS.contains(&keyword) {
            return Ok(value.clone());
        }
        map_subschemas(keyword, value, |reference| {
            self.inline_component(reference, depth + 1)
        })
    }

    fn restore_reference(&self, schema: &Value) -> Option<Value> {
        if let Some(original) = schema.get(ORIGINAL_REFERENCE) {
            return Some(original.clone());
        }
        let reference = self.default_references.get(get_component_name(schema)?)?;
        Some(reference.as_str().into())
    }
}

/// Merges `second` into `first`, in the order of keys that the exported `schema` records.
fn merge_dependencies(first: Option<&Value>, second: Value, schema: &Value) -> Value {
    let Some(first) = first else {
        return second;
    };
    let mut merged = Map::new();
    let order = schema[DEPENDENCY_ORDER].as_array().into_iter().flatten();
    for name in order.filter_map(Value::as_str) {
        if let Some(dependency) = first.get(name).or(second.get(name)) {
            merged.insert(name.to_owned(), dependency.clone());
        }
    }
    merged.into()
}
