//! Changes that narrow a schema or rewrite it equivalently.

use serde_json::{Value, json};

use super::{build_tagged_union, build_tree_schema, build_variant, list_messages};

#[track_caller]
fn assert_compatible(old_schema: &Value, new_schema: &Value) {
    let messages = list_messages(
        &build_tree_schema(old_schema),
        &build_tree_schema(new_schema),
    );

    assert!(messages.is_empty(), "{messages:?}");
}

#[test]
fn number_narrowed_to_positive_integer_is_compatible() {
    assert_compatible(
        &json!({ "type": "number", "minimum": 0 }),
        &json!({ "type": "integer", "exclusiveMinimum": 0 }),
    );
}

#[test]
fn type_list_rewritten_as_any_of_is_compatible() {
    assert_compatible(
        &json!({ "type": ["string", "null"] }),
        &json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }),
    );
}

#[test]
fn required_list_rewritten_as_all_of_is_compatible() {
    assert_compatible(
        &json!({ "required": ["a", "b"] }),
        &json!({ "allOf": [{ "required": ["a"] }, { "required": ["b"] }] }),
    );
}

#[test]
fn pattern_narrowed_to_matching_enum_is_compatible() {
    assert_compatible(
        &json!({ "pattern": "^a", "maxLength": 3 }),
        &json!({ "enum": ["ab", "a"] }),
    );
}

#[test]
fn multiple_of_doubled_is_compatible() {
    assert_compatible(&json!({ "multipleOf": 2 }), &json!({ "multipleOf": 4 }));
}

#[test]
fn optional_property_added_to_closed_object_is_compatible() {
    assert_compatible(
        &json!({ "additionalProperties": false }),
        &json!({ "additionalProperties": false, "properties": { "a": { "type": "string" } } }),
    );
}

#[test]
fn one_of_narrowed_to_one_variant_is_compatible() {
    assert_compatible(
        &build_tagged_union(&json!(true)),
        &build_variant("b", &json!({ "type": "string" })),
    );
}

#[test]
fn meta_schema_ref_unchanged_is_compatible() {
    assert_compatible(
        &json!({ "$ref": "http://json-schema.org/draft-07/schema#" }),
        &json!({ "$ref": "http://json-schema.org/draft-07/schema#" }),
    );
}
