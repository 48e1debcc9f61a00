//! Schemas that are accepted, and what they mean after conversion.

use serde_json::{Value, json};

use super::{DRAFT_7, DRAFT_2019, DRAFT_2020, is_valid, register_schema};

/// Asserts that `schema` accepts each element of `valid` and rejects each element of `invalid`.
#[track_caller]
fn assert_meaning(schema: &Value, valid: &Value, invalid: &Value) {
    let compiled = register_schema(schema).unwrap();
    for (payloads, expected) in [(valid, true), (invalid, false)] {
        for payload in payloads.as_array().unwrap() {
            let converted = compiled.as_json_text();
            assert_eq!(
                is_valid(&compiled, payload),
                expected,
                "{payload} in {converted}"
            );
        }
    }
}

fn convert_schema(schema: &Value) -> Value {
    serde_json::from_str(register_schema(schema).unwrap().as_json_text()).unwrap()
}

#[test]
fn plain_draft_7_is_unchanged() {
    for schema in [
        json!(true),
        json!({ "items": [{ "$ref": "#a" }], "definitions": { "a": { "$id": "#a" } } }),
        json!({ "$ref": "#/definitions/a", "title": "A", "definitions": { "a": {} } }),
        json!({ "$schema": DRAFT_7, "$ref": "#/$defs/a", "minimum": 1, "$defs": { "a": {} } }),
        json!({ "properties": { "prefixItems": {}, "requierd": {} } }),
        json!({ "const": { "nullable": true }, "default": { "$ref": "a" } }),
    ] {
        assert_eq!(convert_schema(&schema).to_string(), schema.to_string());
    }
}

#[test]
fn annotations_and_vendor_keywords_are_kept() {
    let schema = json!({
        "$schema": DRAFT_7, "$comment": "a", "id": "a", "name": "a", "note": "a", "example": 1,
        "deprecated": true, "readOnly": true, "nullable": false, "xml": {}, "externalDocs": {},
        "discriminator": "a", "enumNames": [], "tsType": "a", "markdownDescription": "a",
        "errorMessage": "a", "x-required": true, "x-type": "a", "propertyOrder": 1,
    });

    assert_eq!(convert_schema(&schema), schema);
}

#[test]
fn converted_schema_has_only_draft_7_syntax() {
    let schema = json!({
        "$schema": DRAFT_2020,
        "prefixItems": [{ "$ref": "#id", "description": "a" }, { "$ref": "#id", "minimum": 1 }],
        "items": false,
        "discriminator": { "mapping": { "a": "#/$defs/id" } },
        "$defs": { "id": { "$anchor": "id", "type": "integer", "nullable": true } },
    });

    let expected = json!({
        "$schema": DRAFT_7,
        "items": [
            { "$ref": "#/definitions/id", "description": "a" },
            { "minimum": 1, "allOf": [{ "$ref": "#/definitions/id" }] },
        ],
        "additionalItems": false,
        "discriminator": { "mapping": { "a": "#/definitions/id" } },
        "definitions": { "id": { "type": ["integer", "null"] } },
    });
    assert_eq!(convert_schema(&schema), expected);
}

#[test]
fn nullable_allows_null_next_to_any_keyword() {
    for mut schema in [
        json!({ "type": "string", "maxLength": 1 }),
        json!({ "type": "string", "enum": ["a"] }),
        json!({ "const": "a" }),
        json!({ "$ref": "#/definitions/a" }),
        json!({ "allOf": [{ "$ref": "#/definitions/a" }] }),
        json!({ "oneOf": [{ "enum": ["a", null] }, { "type": "null" }] }),
    ] {
        schema["nullable"] = json!(true);
        schema["definitions"] = json!({ "a": { "const": "a" } });
        assert_meaning(&schema, &json!(["a", null]), &json!(["ab", 1]));
    }
}

#[test]
fn boolean_exclusive_bound_modifies_its_bound() {
    let schema =
        json!({ "minimum": 1, "exclusiveMinimum": true, "maximum": 3, "exclusiveMaximum": false });

    assert_meaning(&schema, &json!([1.5, 3]), &json!([1, 4]));
}

#[test]
fn pydantic_bounds_are_enforced() {
    let schema = json!({ "gt": 2, "le": 8, "maximum": 10, "multiple_of": 2 });

    assert_meaning(&schema, &json!([4, 8]), &json!([2, 5, 10]));
}

#[test]
fn ref_siblings_apply_without_declared_draft() {
    let schema = json!({
        "$ref": "#/definitions/a",
        "minimum": 1,
        "definitions": { "a": { "type": "integer" } },
    });

    assert_meaning(&schema, &json!([1]), &json!([0, "a"]));
}

#[test]
fn ref_siblings_stay_ignored_in_embedded_draft_7_resource() {
    let schema = json!({
        "$schema": DRAFT_2020,
        "items": { "$schema": DRAFT_7, "$ref": "#/$defs/a", "minimum": 1 },
        "$defs": { "a": { "type": "integer" } },
    });

    assert_meaning(&schema, &json!([[0]]), &json!([["a"]]));
}

#[test]
fn ref_follows_its_moved_target() {
    let integer = json!({ "type": "integer" });
    for (pointer, keywords) in [
        ("/prefixItems/0", json!({ "prefixItems": [integer] })),
        ("/items", json!({ "prefixItems": [true], "items": integer })),
        (
            "/contains",
            json!({ "contains": integer, "minContains": 0 }),
        ),
        ("/not", json!({ "not": integer, "nullable": true })),
        (
            "/$defs/a~1%25%20é",
            json!({ "$defs": { "a/% é": integer } }),
        ),
        (
            "/$defs/a",
            json!({ "definitions": { "a": {} }, "$defs": { "a": integer } }),
        ),
        (
            "/dependentSchemas/b",
            json!({ "dependentRequired": { "b": [] }, "dependentSchemas": { "b": integer } }),
        ),
        (
            "/components/a",
            json!({ "components": { "a": { "$ref": "#/components/b" }, "b": integer } }),
        ),
    ] {
        let mut schema = keywords;
        schema["$schema"] = json!(DRAFT_2020);
        schema["properties"] = json!({ "a": { "$ref": format!("#{pointer}") } });
        assert_meaning(&schema, &json!([{ "a": 1 }]), &json!([{ "a": "b" }]));
    }
}

#[test]
fn repeated_id_resolves_to_nearest_subschema() {
    let build_list = |type_name: &str| {
        let node =
            json!({ "$id": "Node", "type": ["array", type_name], "items": { "$ref": "Node" } });
        json!({ "$defs": { "Node": node }, "$ref": "Node" })
    };
    let schema = json!({ "properties": { "a": build_list("string"), "b": build_list("integer") } });

    assert_meaning(
        &schema,
        &json!([{ "a": [["a"]], "b": [[1]] }]),
        &json!([{ "a": [[1]] }, { "b": [["a"]] }]),
    );
}

#[test]
fn id_in_defs_resolves_in_draft_7() {
    let schema = json!({
        "$schema": DRAFT_7,
        "items": { "$ref": "Id" },
        "$defs": { "Id": { "$id": "Id", "type": "integer" } },
    });

    assert_meaning(&schema, &json!([[1]]), &json!([["a"]]));
}

#[test]
fn dynamic_reference_resolves_to_anchor_of_root() {
    for (draft, anchor_keyword, anchor, reference) in [
        (
            DRAFT_2019,
            "$recursiveAnchor",
            json!(true),
            json!({ "$recursiveRef": "#" }),
        ),
        (
            DRAFT_2020,
            "$dynamicAnchor",
            json!("node"),
            json!({ "$dynamicRef": "#node" }),
        ),
    ] {
        let schema = json!({
            "$schema": draft,
            anchor_keyword: anchor,
            "$ref": "tree",
            "maxItems": 1,
            "$defs": { "tree": { "$id": "tree", anchor_keyword: anchor, "items": reference } },
        });
        assert_meaning(&schema, &json!([[[1]]]), &json!([[[1, 2]]]));
    }
}

#[test]
fn empty_tuple_is_accepted() {
    let schema = json!({ "items": [], "additionalItems": false });

    assert_meaning(&schema, &json!([[]]), &json!([[1]]));
}

#[test]
fn content_encoding_of_later_draft_is_not_enforced() {
    let schema = json!({ "$schema": DRAFT_2020, "type": "string", "contentEncoding": "base64url" });

    assert_meaning(&schema, &json!(["YQ"]), &json!([1]));
}

#[test]
fn legacy_pattern_syntax_is_accepted() {
    let pattern = r"^[\w-.]+$";
    let schema = json!({ "patternProperties": { pattern: { "pattern": pattern } } });

    assert_meaning(
        &schema,
        &json!([{ "a-b": "a-b.c", ",": "," }]),
        &json!([{ "a-b": "," }]),
    );
}
