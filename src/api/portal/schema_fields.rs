//! Flattens a JSON Schema into the table of fields on an event type's page.
//!
//! The table is a summary: it merges alternatives and omits conditions such as `if` and `not`.

use std::collections::{HashMap, HashSet};
use std::{ptr, slice};

use serde_json::Value;

use crate::catalog::SchemaIndex;
use crate::text;

/// Limits the subschemas visited, because `$ref`s can multiply the fields exponentially.
const MAX_VISITS: usize = 5000;
/// Limits the ancestors of a visited subschema: 12 levels of fields, if each level has a `$ref`.
const MAX_ANCESTORS: usize = 24;
/// Limits the `enum` values listed for one subschema.
const MAX_LISTED_VALUES: usize = 30;
/// The name of the row for the items of an array.
const ITEMS_NAME: &str = "[]";
/// The name of the row for the additional properties of an object.
const ADDITIONAL_PROPERTIES_NAME: &str = "*";
const CONSTRAINT_KEYWORDS: [&str; 10] = [
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// The table of a schema's fields, in depth-first order.
pub struct FieldTable {
    pub rows: Vec<Field>,
    is_truncated: bool,
}

/// One row of the table, merged from every subschema that describes the same path.
#[derive(Default)]
pub struct Field {
    /// The path that precedes `name`, such as `result.items[].`.
    pub parent_path: String,
    pub name: String,
    pub types: Vec<String>,
    pub is_required: bool,
    pub description: String,
    /// The values of `enum` and `const`, as JSON text. Empty if neither is set.
    pub allowed_values: Vec<String>,
    /// The constraints, formatted like `maxLength: 5`.
    pub constraints: Vec<String>,
}

/// Traverses a schema and collects the rows of its table.
#[derive(Default)]
struct FieldCollector<'a> {
    schema_index: SchemaIndex<'a>,
    rows: Vec<Field>,
    row_indexes_by_path: HashMap<String, usize>,
    /// The subschemas being visited, outermost first, to detect `$ref` cycles.
    ancestors: Vec<&'a Value>,
    visit_count: usize,
}

/// Builds the table of fields for `schema`. If it cannot be indexed, no `$ref` is followed.
pub fn build_field_table(schema: &Value) -> FieldTable {
    let mut collector = FieldCollector {
        schema_index: SchemaIndex::build_with_ref_siblings(schema).unwrap_or_default(),
        ..FieldCollector::default()
    };
    collector.visit_schema(schema, None, false);
    FieldTable {
        is_truncated: collector.exceeds_visit_limit(),
        rows: collector.rows,
    }
}

impl FieldTable {
    /// Returns whether the traversal stopped at `MAX_VISITS`, so that rows may be missing.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }
}

impl<'a> FieldCollector<'a> {
    /// Merges `schema` into the row at `row_index` and adds rows for its children.
    ///
    /// The root has no row. `is_alternative` is true within a branch of `anyOf` or `oneOf`, where
    /// `required` does not apply to every payload.
    fn visit_schema(&mut self, schema: &'a Value, row_index: Option<usize>, is_alternative: bool) {
        self.visit_count += 1;
        if self.exceeds_visit_limit()
            || self.ancestors.len() > MAX_ANCESTORS
            || self.is_ancestor(schema)
        {
            return;
        }

        self.ancestors.push(schema);
        if let Some(row_index) = row_index {
            self.rows[row_index].merge_schema(schema);
        }
        if let Some(target) = self.schema_index.get_ref_target(schema) {
            self.visit_schema(target, row_index, is_alternative);
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for branch in get_array(schema, keyword) {
                self.visit_schema(branch, row_index, is_alternative || keyword != "allOf");
            }
        }
        self.visit_children(schema, row_index, is_alternative);
        self.ancestors.pop();
    }

    /// Adds a row for each child of `schema` and visits the child.
    fn visit_children(
        &mut self,
        schema: &'a Value,
        parent_index: Option<usize>,
        is_alternative: bool,
    ) {
        let required_names: HashSet<_> = get_array(schema, "required")
            .iter()
            .filter_map(Value::as_str)
            .collect();
        for (name, child) in list_children(schema) {
            if self.exceeds_visit_limit() {
                break;
            }
            let row_index = self.find_or_insert_row(parent_index, name);
            if !is_alternative && required_names.contains(name) {
                self.rows[row_index].is_required = true;
            }
            self.visit_schema(child, Some(row_index), false);
        }
    }

    /// Returns the index of the row for the child `name` of the row at `parent_index`.
    fn find_or_insert_row(&mut self, parent_index: Option<usize>, name: &str) -> usize {
        let parent_path = match parent_index {
            Some(parent_index) => {
                let parent_row = &self.rows[parent_index];
                let separator = if name == ITEMS_NAME { "" } else { "." };
                format!("{}{}{separator}", parent_row.parent_path, parent_row.name)
            }
            None => String::new(),
        };
        let path = format!("{parent_path}{name}");
        if let Some(row_index) = self.row_indexes_by_path.get(&path) {
            return *row_index;
        }

        let row_index = self.rows.len();
        self.rows.push(Field {
            parent_path,
            name: text::truncate(name),
            ..Field::default()
        });
        self.row_indexes_by_path.insert(path, row_index);
        row_index
    }

    fn exceeds_visit_limit(&self) -> bool {
        self.visit_count > MAX_VISITS
    }

    fn is_ancestor(&self, schema: &Value) -> bool {
        self.ancestors
            .iter()
            .any(|ancestor| ptr::eq(*ancestor, schema))
    }
}

impl Field {
    /// Returns whether the row is a named property that is not required.
    pub fn is_optional(&self) -> bool {
        !self.is_required && self.name != ITEMS_NAME && self.name != ADDITIONAL_PROPERTIES_NAME
    }

    /// Adds the types, values and constraints of `schema`. The first description is kept.
    fn merge_schema(&mut self, schema: &Value) {
        self.merge_types(schema);
        self.merge_values(schema);
        self.merge_constraints(schema);
        if self.description.is_empty()
            && let Some(description) = schema["description"].as_str()
        {
            self.description = text::truncate(description);
        }
    }

    fn merge_types(&mut self, schema: &Value) {
        let type_names = match &schema["type"] {
            Value::Array(type_names) => type_names.as_slice(),
            type_name => slice::from_ref(type_name),
        };
        for type_name in type_names.iter().filter_map(Value::as_str) {
            push_unique(&mut self.types, type_name.to_owned());
        }
        if *schema == false {
            push_unique(&mut self.types, "never present".to_owned());
        }
    }

    fn merge_values(&mut self, schema: &Value) {
        let values = get_array(schema, "enum").iter().chain(schema.get("const"));
        for (index, value) in values.enumerate() {
            if index == MAX_LISTED_VALUES {
                push_unique(&mut self.allowed_values, "…".to_owned());
                break;
            }
            push_unique(&mut self.allowed_values, format_value(value));
        }
    }

    fn merge_constraints(&mut self, schema: &Value) {
        for keyword in CONSTRAINT_KEYWORDS {
            if let Some(value) = schema.get(keyword) {
                let constraint = format!("{keyword}: {}", format_value(value).trim_matches('"'));
                push_unique(&mut self.constraints, constraint);
            }
        }
    }
}

/// Lists the subschemas of properties, additional properties and items, with their row names.
fn list_children(schema: &Value) -> Vec<(&str, &Value)> {
    let mut children = Vec::new();
    if let Some(properties) = schema["properties"].as_object() {
        for (name, property) in properties {
            children.push((name.as_str(), property));
        }
    }
    if schema["additionalProperties"].is_object() {
        children.push((ADDITIONAL_PROPERTIES_NAME, &schema["additionalProperties"]));
    }
    if schema["items"].is_object() {
        children.push((ITEMS_NAME, &schema["items"]));
    }
    children
}

/// Returns the elements of `keyword`, or an empty slice if it is absent or not an array.
fn get_array<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn format_value(value: &Value) -> String {
    text::truncate(&value.to_string())
}

fn push_unique(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Formats each row as its path, types, `is_required` and values.
    fn format_rows(schema: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        for field in build_field_table(schema).rows {
            let path = format!("{}{}", field.parent_path, field.name);
            let types = field.types.join("|");
            let values = field.allowed_values.join("|");
            lines.push(format!("{path} {types} {} {values}", field.is_required));
        }
        lines
    }

    #[test]
    fn ref_with_cycle_is_followed_once() {
        let node_ref = json!({ "$ref": "#/definitions/node" });
        let node =
            json!({ "type": "object", "required": ["next"], "properties": { "next": node_ref } });
        let schema = json!({
            "definitions": { "node": node },
            "properties": { "list": { "type": "array", "items": node_ref } },
        });

        let expected = [
            "list array false ",
            "list[] object false ",
            "list[].next  true ",
        ];
        assert_eq!(format_rows(&schema), expected);
    }

    #[test]
    fn ref_to_id_is_followed() {
        let schema = json!({
            "definitions": { "count": { "$id": "#count", "type": "integer" } },
            "properties": { "total": { "$ref": "#count" } },
        });

        assert_eq!(format_rows(&schema), ["total integer false "]);
    }

    #[test]
    fn ref_in_sibling_of_another_ref_is_followed() {
        let schema = json!({
            "$ref": "#/definitions/base",
            "definitions": { "base": {}, "count": { "type": "integer" } },
            "properties": { "total": { "$ref": "#/definitions/count" } },
        });

        assert_eq!(format_rows(&schema), ["total integer false "]);
    }

    #[test]
    fn ref_with_unresolvable_sibling_is_followed() {
        let schema = json!({
            "$ref": "#/definitions/base",
            "definitions": {
                "base": { "properties": { "total": { "type": "integer" } } },
                "unused": { "$ref": "#/definitions/missing" },
            },
        });

        assert_eq!(format_rows(&schema), ["total integer false "]);
    }

    #[test]
    fn property_in_several_alternatives_is_one_optional_row_listed_first() {
        let schema = json!({
            "properties": { "id": { "type": "string" } },
            "oneOf": [
                { "required": ["kind"], "properties": { "kind": { "const": "a" } } },
                { "properties": { "kind": { "enum": ["b", 1] } } },
            ],
        });

        let expected = [r#"kind  false "a"|"b"|1"#, "id string false "];
        assert_eq!(format_rows(&schema), expected);
    }

    #[test]
    fn property_with_false_schema_is_never_present() {
        let schema = json!({ "properties": { "removed": false } });

        assert_eq!(format_rows(&schema), ["removed never present false "]);
    }

    #[test]
    fn table_of_exponential_schema_is_truncated() {
        let mut definitions = json!({ "40": {} });
        for level in 0..40 {
            let next = json!({ "$ref": format!("#/definitions/{}", level + 1) });
            definitions[level.to_string()] =
                json!({ "properties": { "a": next, "b": next, "c": next } });
        }

        let fields =
            build_field_table(&json!({ "$ref": "#/definitions/0", "definitions": definitions }));

        assert!(fields.is_truncated());
        assert!(fields.rows.len() <= MAX_VISITS);
    }
}
