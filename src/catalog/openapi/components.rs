//! Converts one Draft 7 schema to OpenAPI 3.1 components, whose dialect is 2020-12.
//!
//! Each definition and each other target of a `$ref` becomes a component, because generators
//! support few other references. Extensions that start with [`DRAFT7_PREFIX`] record all that the
//! conversion would lose, so that `restore` can reverse it exactly.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::ptr;

use serde_json::{Map, Value, json};

use super::names::{NameAllocator, format_identifier};
use super::{COMPONENT_PREFIX, DRAFT7_PREFIX, build_reference};
use crate::catalog::SchemaIndex;
use crate::catalog::subschemas::{DEFINITION_KEYWORDS, map_subschemas};
use crate::error::Result;

/// Holds a `$ref` as it was written, unless [`format_default_reference`] gives the same text.
pub const ORIGINAL_REFERENCE: &str = "x-draft7-$ref";
/// Marks a `$ref` that replaces a subschema, which became a component.
pub const MOVED_MARKER: &str = "x-draft7-moved";
/// Holds a boolean schema, which generators do not accept as a component.
pub const BOOLEAN_SCHEMA: &str = "x-draft7-boolean";
/// Holds the order of the keys of `dependencies`, if they were divided between two keywords.
pub const DEPENDENCY_ORDER: &str = "x-draft7-dependency-order";

/// These keywords would change the dialect or the base URI, name a schema by its old location, or
/// add a constraint that Draft 7 does not apply.
const HIDDEN_KEYWORDS: [&str; 17] = [
    "$anchor",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$recursiveAnchor",
    "$recursiveRef",
    "$schema",
    "$vocabulary",
    "dependentRequired",
    "dependentSchemas",
    "discriminator",
    "maxContains",
    "minContains",
    "nullable",
    "prefixItems",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The keywords that stay next to a `$ref`. 2020-12 would apply the others, which Draft 7 ignores.
const REFERENCE_SIBLINGS: [&str; 9] = [
    "$comment",
    "$ref",
    "default",
    "deprecated",
    "description",
    "examples",
    "readOnly",
    "title",
    "writeOnly",
];

/// The components of one schema.
pub struct Components {
    /// By name. The first is the root, and the others are named `<root>_<Definition>`.
    pub schemas: Map<String, Value>,
    pub names: NameAllocator,
}

struct Converter<'a> {
    index: SchemaIndex<'a>,
    root_name: &'a str,
    names: NameAllocator,
    /// The name of each schema that is a component, by the schema's address.
    component_names: HashMap<*const Value, String>,
    pending_components: VecDeque<&'a Value>,
}

/// Converts `schema` to a component named `root_name`, and to those that it refers to.
pub fn convert_schema(schema: &Value, root_name: &str) -> Result<Components> {
    let mut converter = Converter {
        index: SchemaIndex::build_with_ref_siblings(schema)?,
        root_name,
        names: NameAllocator::default(),
        component_names: HashMap::from([(ptr::from_ref(schema), root_name.to_owned())]),
        pending_components: VecDeque::from([schema]),
    };
    converter.add_reference_targets();

    let mut schemas = Map::new();
    while let Some(component) = converter.pending_components.pop_front() {
        let output = match component {
            Value::Bool(true) => json!({ BOOLEAN_SCHEMA: true }),
            Value::Bool(false) => json!({ "not": {}, BOOLEAN_SCHEMA: false }),
            _ => converter.convert_keywords(component),
        };
        schemas.insert(converter.add_component(component), output);
    }
    Ok(Components {
        schemas,
        names: converter.names,
    })
}

/// Returns the usual `$ref` to the entry `name` of the root's `definitions` or `$defs`.
pub fn format_default_reference(keyword: &str, name: &str) -> String {
    format!("#/{keyword}/{name}")
}

impl<'a> Converter<'a> {
    /// Makes a component of each target, before the conversion of any schema that contains one.
    fn add_reference_targets(&mut self) {
        let subschemas = self.index.subschemas().iter();
        let mut targets: Vec<_> = subschemas
            .filter_map(|subschema| self.index.get_ref_target(subschema))
            .collect();
        // The names then do not depend on the order of keys.
        targets.sort_by_key(|target| self.index.get_pointer(target));
        for target in targets {
            self.add_component(target);
        }
    }

    /// Returns the name of the component for `schema`, and schedules its conversion if it is new.
    fn add_component(&mut self, schema: &'a Value) -> String {
        if let Some(name) = self.component_names.get(&ptr::from_ref(schema)) {
            return name.clone();
        }
        let pointer = self.index.get_pointer(schema).unwrap_or_default();
        let identifier = format_identifier(pointer.rsplit('/').next().unwrap_or_default());
        let name = self
            .names
            .allocate(format!("{}_{identifier}", self.root_name));
        self.component_names.insert(schema, name.clone());
        self.pending_components.push_back(schema);
        name
    }

    fn convert_keywords(&mut self, schema: &'a Value) -> Value {
        let Some(members) = schema.as_object() else {
            return schema.clone();
        };
        let has_reference = members.contains_key("$ref");
        let is_tuple = schema["items"].is_array();

        let mut converted = Map::with_capacity(members.len());
        for (keyword, value) in members {
            let keyword = keyword.as_str();
            if DEFINITION_KEYWORDS.contains(&keyword) && value.is_object() {
                let Ok(references) = map_subschemas(keyword, value, |definition| {
                    Ok::<_, Infallible>(build_reference(&self.add_component(definition)))
                });
                converted.insert(format!("{DRAFT7_PREFIX}{keyword}"), references);
                continue;
            }
            if HIDDEN_KEYWORDS.contains(&keyword)
                || keyword.starts_with(DRAFT7_PREFIX)
                || (has_reference && !REFERENCE_SIBLINGS.contains(&keyword))
            {
                converted.insert(format!("{DRAFT7_PREFIX}{keyword}"), value.clone());
                continue;
            }

            let Ok(value) = map_subschemas(keyword, value, |subschema| {
                Ok::<_, Infallible>(self.convert_subschema(subschema))
            });
            match (keyword, value) {
                ("$ref", reference) => self.insert_reference(&mut converted, schema, reference),
                ("dependencies", Value::Object(dependencies)) => {
                    insert_dependencies(&mut converted, dependencies);
                }
                (_, value) => {
                    let new_keyword = match keyword {
                        "items" if is_tuple => "prefixItems",
                        "additionalItems" if is_tuple => "items",
                        _ => keyword,
                    };
                    converted.insert(new_keyword.to_owned(), value);
                }
            }
        }
        converted.into()
    }

    fn convert_subschema(&mut self, schema: &'a Value) -> Value {
        let Some(name) = self.component_names.get(&ptr::from_ref(schema)) else {
            return self.convert_keywords(schema);
        };
        let mut reference = build_reference(name);
        reference[MOVED_MARKER] = true.into();
        reference
    }

    fn insert_reference(
        &mut self,
        converted: &mut Map<String, Value>,
        schema: &Value,
        reference: Value,
    ) {
        let Some(target) = self.index.get_ref_target(schema) else {
            // It refers to Draft 7's meta-schema.
            converted.insert("$ref".into(), reference);
            return;
        };
        let name = self.add_component(target);
        converted.insert("$ref".into(), format!("{COMPONENT_PREFIX}{name}").into());

        let pointer = self.index.get_pointer(target).unwrap_or_default();
        let segments: Vec<_> = pointer.split('/').skip(1).collect();
        let is_default = match segments[..] {
            [] => reference == "#",
            [keyword, name] if DEFINITION_KEYWORDS.contains(&keyword) && !name.contains('~') => {
                reference == format_default_reference(keyword, name)
            }
            _ => false,
        };
        if !is_default {
            converted.insert(ORIGINAL_REFERENCE.into(), reference);
        }
    }
}

/// Inserts `dependencies` as `dependentRequired` and `dependentSchemas`.
fn insert_dependencies(converted: &mut Map<String, Value>, dependencies: Map<String, Value>) {
    let order: Value = dependencies.keys().cloned().collect();
    let (required, schemas): (Map<_, _>, Map<_, _>) = dependencies
        .into_iter()
        .partition(|(_, dependency)| dependency.is_array());
    if required.is_empty() {
        converted.insert("dependentSchemas".into(), schemas.into());
        return;
    }
    converted.insert("dependentRequired".into(), required.into());
    if !schemas.is_empty() {
        converted.insert("dependentSchemas".into(), schemas.into());
        converted.insert(DEPENDENCY_ORDER.into(), order);
    }
}
