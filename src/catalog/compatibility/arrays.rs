//! Compares the array keywords that contain subschemas: `items`, `additionalItems` and `contains`.

use serde_json::Value;

use super::comparison::Comparison;
use super::incompatibility::{Incompatibility, prefix_paths};
use super::keywords::{get_array, get_subschema, has_keyword};
use super::schema_pair::SchemaPair;
use super::value_kind::ValueKind;

impl<'a> Comparison<'a> {
    /// Lists the incompatibilities in the array keywords, if both sides allow arrays.
    pub fn compare_array_keywords(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        if !pair.both_allow_kind(ValueKind::Array) {
            return Vec::new();
        }
        let superset_length = get_array(pair.superset, "items").len();
        let subset_length = get_array(pair.subset, "items").len();
        let tuple_length = superset_length.max(subset_length);

        let mut incompatibilities = Vec::new();
        for index in 0..tuple_length {
            let item_result = self.compare_item(pair, index);
            incompatibilities.extend(prefix_paths(&index.to_string(), item_result));
        }
        // All items after the tuple share one subschema, so the first of them represents the rest.
        incompatibilities.extend(prefix_paths("*", self.compare_item(pair, tuple_length)));

        if !self.preserves_contains(pair) {
            incompatibilities.push(Incompatibility::new(
                "no longer requires an item that matches its former `contains` subschema",
            ));
        }
        incompatibilities
    }

    fn compare_item(&mut self, pair: SchemaPair<'a>, index: usize) -> Vec<Incompatibility> {
        let superset_item = get_item_schema(pair.superset, index);
        let subset_item = get_item_schema(pair.subset, index);
        self.compare_schemas(pair.with_schemas(superset_item, subset_item))
    }

    /// Returns whether the superset's `contains`, if it has one, is implied by the subset's.
    fn preserves_contains(&mut self, pair: SchemaPair<'a>) -> bool {
        if !has_keyword(pair.superset, "contains") {
            return true;
        }
        has_keyword(pair.subset, "contains") && self.is_compatible(pair.descend_into("contains"))
    }
}

/// Returns the subschema that applies to the array item at `index`.
fn get_item_schema(schema: &Value, index: usize) -> &Value {
    match get_subschema(schema, "items") {
        Value::Array(tuple_schemas) => tuple_schemas
            .get(index)
            .unwrap_or_else(|| get_subschema(schema, "additionalItems")),
        item_schema => item_schema,
    }
}
