//! Changes that are breaking, with the path and reason reported for each.

use serde_json::{Value, json};

use super::{build_tagged_union, build_tree_schema, list_messages};

/// Asserts that there is one breaking change, and that its message continues with `expected` after
/// the path of the compared value.
#[track_caller]
fn assert_breaking(old_schema: &Value, new_schema: &Value, expected: &str) {
    let messages = list_messages(
        &build_tree_schema(old_schema),
        &build_tree_schema(new_schema),
    );

    let expected_prefix = format!("/root/value{expected}");
    assert_eq!(messages.len(), 1, "{messages:?}");
    assert!(
        messages[0].starts_with(&expected_prefix),
        "expected {expected_prefix:?}, got {messages:?}"
    );
}

/// Builds a union of two closed objects, of which only the second has the property `total`.
fn build_optional_total_union(total_schema: &Value) -> Value {
    json!({
        "anyOf": [
            { "additionalProperties": false, "properties": { "id": {} } },
            { "additionalProperties": false, "properties": { "id": {}, "total": total_schema } },
        ],
    })
}

#[test]
fn type_with_null_added_is_breaking() {
    assert_breaking(
        &json!({ "type": "string" }),
        &json!({ "type": ["string", "null"] }),
        " may now be null",
    );
}

#[test]
fn type_with_null_alternative_added_is_breaking() {
    assert_breaking(
        &json!({ "type": "string" }),
        &json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }),
        " may now be null",
    );
}

#[test]
fn type_widened_from_integer_to_number_is_breaking() {
    assert_breaking(
        &json!({ "type": "integer" }),
        &json!({ "type": "number" }),
        " may now be a fractional number",
    );
}

#[test]
fn enum_with_value_added_is_breaking() {
    assert_breaking(
        &json!({ "enum": ["a"] }),
        &json!({ "enum": ["a", "b"] }),
        " may now be \"b\"",
    );
}

#[test]
fn const_replaced_by_type_is_breaking() {
    assert_breaking(
        &json!({ "const": 1 }),
        &json!({ "type": "integer" }),
        " is no longer limited to [1]",
    );
}

#[test]
fn max_length_increased_is_breaking() {
    assert_breaking(
        &json!({ "maxLength": 5 }),
        &json!({ "maxLength": 6 }),
        " had the maxLength 5, and now has 6",
    );
}

#[test]
fn exclusive_minimum_made_inclusive_is_breaking() {
    assert_breaking(
        &json!({ "exclusiveMinimum": 0 }),
        &json!({ "minimum": 0 }),
        " no longer has the exclusiveMinimum 0",
    );
}

#[test]
fn maximum_increased_below_f64_precision_is_breaking() {
    assert_breaking(
        &json!({ "maximum": 1u64 << 60 }),
        &json!({ "maximum": (1u64 << 60) + 1 }),
        " had the maximum",
    );
}

#[test]
fn format_removed_is_breaking() {
    assert_breaking(
        &json!({ "format": "uuid" }),
        &json!({}),
        " no longer has the format \"uuid\"",
    );
}

#[test]
fn required_property_made_optional_is_breaking() {
    assert_breaking(
        &json!({ "required": ["a/b"] }),
        &json!({}),
        "/a~1b was required, and is now optional",
    );
}

#[test]
fn required_property_removed_is_breaking() {
    assert_breaking(
        &json!({ "required": ["a"], "properties": { "a": { "type": "string" } } }),
        &json!({}),
        "/a was required, and is now removed",
    );
}

#[test]
fn optional_property_removed_is_breaking() {
    assert_breaking(
        &json!({ "properties": { "a": { "type": "string" } } }),
        &json!({}),
        "/a is no longer described",
    );
}

#[test]
fn forbidden_property_allowed_is_breaking() {
    assert_breaking(
        &json!({ "properties": { "a": false } }),
        &json!({ "properties": { "a": { "type": "string" } } }),
        "/a was forbidden",
    );
}

#[test]
fn additional_properties_allowed_is_breaking() {
    assert_breaking(
        &json!({ "additionalProperties": false }),
        &json!({}),
        "/* was forbidden",
    );
}

#[test]
fn tuple_item_with_changed_type_is_breaking() {
    assert_breaking(
        &json!({ "items": [{ "type": "string" }] }),
        &json!({ "items": [{ "type": "integer" }] }),
        "/0 may now be an integer",
    );
}

#[test]
fn property_dependency_removed_is_breaking() {
    assert_breaking(
        &json!({ "dependencies": { "a": ["b"] } }),
        &json!({}),
        "/b is no longer required when a is present",
    );
}

#[test]
fn one_of_variant_with_changed_type_is_breaking() {
    assert_breaking(
        &build_tagged_union(&json!({ "type": "string" })),
        &build_tagged_union(&json!({ "type": "integer" })),
        "/data may now be an integer",
    );
}

#[test]
fn any_of_property_with_changed_type_is_breaking() {
    assert_breaking(
        &build_optional_total_union(&json!({ "type": "integer" })),
        &build_optional_total_union(&json!({ "type": "null" })),
        "/total may now be null",
    );
}
