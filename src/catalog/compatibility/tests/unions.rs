//! Changes to closed objects and to unions of objects, as schema generators write them.

use serde_json::{Value, json};

use super::list_messages;

#[track_caller]
fn assert_messages(old_schema: &Value, new_schema: &Value, expected: &[&str]) {
    assert_eq!(list_messages(old_schema, new_schema), expected);
}

/// Builds an object that requires all of `properties` and allows no others.
fn build_closed_object(properties: &Value) -> Value {
    let names: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": names,
        "additionalProperties": false,
    })
}

/// Builds a closed object whose property `kind` is a discriminator, and whose `names` are strings.
fn build_member(kind: &str, names: &[&str]) -> Value {
    let mut properties = json!({ "kind": { "const": kind } });
    for name in names {
        properties[name] = json!({ "type": "string" });
    }
    build_closed_object(&properties)
}

fn build_nullable(schema: &Value) -> Value {
    json!({ "anyOf": [schema, { "type": "null" }] })
}

#[test]
fn required_property_added_to_closed_object_is_compatible() {
    let wrappers: [fn(&Value) -> Value; 5] = [
        Value::clone,
        build_nullable,
        |schema| json!({ "items": schema }),
        |schema| json!({ "allOf": [schema], "minProperties": 1 }),
        |schema| json!({ "oneOf": [build_member("b", &["y"]), schema] }),
    ];
    for wrap in wrappers {
        let old_schema = wrap(&build_member("a", &["x"]));
        assert_messages(&old_schema, &wrap(&build_member("a", &["x", "y"])), &[]);
    }
}

#[test]
fn required_property_of_other_type_added_to_map_is_breaking() {
    let old_schema = json!({ "additionalProperties": { "type": "string" } });
    let mut new_schema = old_schema.clone();
    new_schema["properties"] = json!({ "a": { "type": "null" } });
    new_schema["required"] = json!(["a"]);

    assert_messages(&old_schema, &new_schema, &["/a may now be null"]);
}

#[test]
fn property_added_with_null_removed_is_compatible() {
    let old_schema = build_nullable(&build_member("a", &[]));

    assert_messages(&old_schema, &build_member("a", &["x"]), &[]);
}

#[test]
fn property_added_with_null_alternative_rewritten_as_type_is_compatible() {
    let mut new_schema = build_member("a", &["x"]);
    new_schema["type"] = json!(["object", "null"]);

    assert_messages(&build_nullable(&build_member("a", &[])), &new_schema, &[]);
}

#[test]
fn property_added_with_members_removed_and_reordered_is_compatible() {
    let old_members = ["a", "b", "c"].map(|kind| build_member(kind, &[]));
    let new_members = [build_member("c", &["x"]), build_member("a", &["y"])];
    for keyword in ["oneOf", "anyOf"] {
        let old_schema = json!({ keyword: old_members });
        assert_messages(&old_schema, &json!({ keyword: new_members }), &[]);
    }
}

#[test]
fn property_added_with_property_count_implied_is_compatible() {
    let mut old_schema = build_member("a", &[]);
    old_schema["minProperties"] = json!(1);

    assert_messages(&old_schema, &build_member("a", &["x"]), &[]);
}

#[test]
fn member_narrowed_next_to_64_bit_bound_is_compatible() {
    let build_union = |count_schema: Value| {
        let member =
            build_closed_object(&json!({ "kind": { "const": "a" }, "count": count_schema }));
        json!({ "oneOf": [member, build_member("b", &[])] })
    };
    let old_schema = build_union(json!({ "type": "integer", "minimum": 1, "maximum": u64::MAX }));

    for count_schema in [
        json!({ "type": "integer", "minimum": 1, "maximum": u64::MAX - 1 }),
        json!({ "type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": u64::MAX }),
        json!({ "enum": [1, u64::MAX] }),
    ] {
        assert_messages(&old_schema, &build_union(count_schema), &[]);
    }
}

#[test]
fn member_narrowed_with_optional_discriminator_is_compatible() {
    let build_union = |max_length: usize| {
        let properties = json!({ "kind": { "const": "a" }, "x": { "maxLength": max_length } });
        json!({
            "oneOf": [
                { "type": "object", "properties": properties },
                { "type": "object", "properties": { "kind": { "const": "b" } } },
            ],
        })
    };

    assert_messages(&build_union(2), &build_union(1), &[]);
}

#[test]
fn overlapping_member_narrowed_is_breaking() {
    assert_messages(
        &json!({ "oneOf": [{ "maxLength": 2 }, { "type": "string" }] }),
        &json!({ "oneOf": [{ "maxLength": 1 }, { "type": "string" }] }),
        &["the payload may now match several of the former oneOf alternatives"],
    );
}

#[test]
fn added_member_is_reported_by_its_discriminator() {
    let [a, b, c] = ["a", "b", "c"].map(|kind| build_member(kind, &[kind]));
    for (old_schema, new_schema) in [
        (json!({ "oneOf": [a, b] }), json!({ "oneOf": [a, c, b] })),
        (json!({ "anyOf": [a, b] }), json!({ "anyOf": [a, c] })),
        (a.clone(), json!({ "oneOf": [a, c] })),
        (
            build_nullable(&a),
            build_nullable(&json!({ "oneOf": [c, a] })),
        ),
    ] {
        assert_messages(&old_schema, &new_schema, &["/kind may now be \"c\""]);
    }
}

#[test]
fn added_member_without_discriminator_is_reported_by_its_index() {
    let [a, b, c] = ["a", "b", "c"].map(|name| build_closed_object(&json!({ name: true })));

    assert_messages(
        &json!({ "anyOf": [a, b] }),
        &json!({ "anyOf": [a, b, c] }),
        &["the payload may now match the new alternative at index 2"],
    );
}

#[test]
fn union_made_nullable_is_reported_once() {
    for keyword in ["oneOf", "anyOf"] {
        let union = json!({ keyword: [build_member("a", &["x"]), build_member("b", &["y"])] });
        assert_messages(
            &union,
            &build_nullable(&union),
            &["the payload may now be null"],
        );
    }
}

#[test]
fn changes_in_nullable_object_are_each_reported() {
    assert_messages(
        &build_nullable(&build_member("a", &["x", "y"])),
        &build_nullable(&build_member("a", &[])),
        &[
            "/x was required, and is now removed",
            "/y was required, and is now removed",
        ],
    );
}

#[test]
fn property_changed_in_reordered_union_is_breaking() {
    let short = build_closed_object(&json!({ "id": true }));
    let build_long = |name| build_closed_object(&json!({ "id": true, "total": { "type": name } }));

    assert_messages(
        &json!({ "anyOf": [short, build_long("integer")] }),
        &json!({ "anyOf": [build_long("null"), short] }),
        &["/total may now be null"],
    );
}

#[test]
fn member_narrowed_in_large_union_is_compatible() {
    let mut members: Vec<_> = (0..500)
        .map(|index| build_member(&index.to_string(), &[]))
        .collect();
    let old_schema = json!({ "oneOf": members });
    members[7] = build_member("7", &["x"]);

    assert_messages(&old_schema, &json!({ "oneOf": members }), &[]);
}
