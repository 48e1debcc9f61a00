//! Schemas that are rejected, with the keyword and JSON Pointer reported for each.

use serde_json::{Value, json};

use super::{DRAFT_7, register_schema};

#[track_caller]
fn assert_rejected(schema: &Value, expected: &str) {
    let Err(error) = register_schema(schema) else {
        panic!("expected an error for {schema}");
    };
    let message = error.to_string();
    assert!(
        message.contains(expected),
        "expected {expected:?} in {message:?}"
    );
}

#[test]
fn later_keyword_in_draft_7_is_rejected() {
    for (keyword, value) in [
        ("prefixItems", json!([true])),
        ("unevaluatedProperties", json!(false)),
        ("dependentRequired", json!({})),
        ("minContains", json!(1)),
        ("$anchor", json!("a")),
        ("nullable", json!(true)),
    ] {
        assert_rejected(
            &json!({ "$schema": DRAFT_7, "items": { keyword: value } }),
            &format!("\"{keyword}\" at \"/items/{keyword}\", which is not a Draft 7 keyword"),
        );
    }
}

#[test]
fn constraint_without_equivalent_is_rejected() {
    for (keyword, schema) in [
        ("minContains", json!({ "contains": {}, "minContains": 2 })),
        ("maxContains", json!({ "contains": {}, "maxContains": 2 })),
        ("ge", json!({ "ge": "2027-01-01" })),
        (
            "unevaluatedItems",
            json!({ "contains": {}, "unevaluatedItems": false }),
        ),
        (
            "unevaluatedItems",
            json!({ "anyOf": [{ "prefixItems": [{}] }, {}], "unevaluatedItems": false }),
        ),
        (
            "unevaluatedProperties",
            json!({ "if": { "patternProperties": { "a": {} } }, "unevaluatedProperties": false }),
        ),
        (
            "unevaluatedProperties",
            json!({ "$ref": "#/$defs/a", "unevaluatedProperties": false }),
        ),
        (
            "$dynamicRef",
            json!({
                "$id": "a", "$dynamicAnchor": "b", "$dynamicRef": "c#b",
                "$defs": { "c": { "$id": "c", "$dynamicAnchor": "b" } },
            }),
        ),
    ] {
        assert_rejected(
            &json!({ "$defs": { "a": schema } }),
            &format!("\"{keyword}\" at \"/$defs/a/{keyword}\", which cannot be converted"),
        );
    }
}

#[test]
fn malformed_keyword_is_rejected() {
    for (keyword, schema) in [
        ("nullable", json!({ "nullable": "yes" })),
        ("prefixItems", json!({ "prefixItems": {} })),
        (
            "dependentRequired",
            json!({ "dependentRequired": { "a": {} } }),
        ),
        ("exclusiveMinimum", json!({ "exclusiveMinimum": true })),
        (
            "additionalItems",
            json!({ "prefixItems": [{}], "additionalItems": false }),
        ),
        (
            "$ref",
            json!({ "$defs": {}, "$ref": "https://schemas.example/a" }),
        ),
    ] {
        assert_rejected(&schema, &format!("\"{keyword}\" at \"/{keyword}\""));
    }
}

#[test]
fn misspelt_keyword_is_rejected_with_suggestion() {
    for (name, expected) in [
        ("requierd", "required"),
        ("Type", "type"),
        ("min_length", "minLength"),
        ("maxLenght", "maxLength"),
        ("additionalProperty", "additionalProperties"),
        ("ref", "$ref"),
        ("oneof", "oneOf"),
        ("max", "maximum"),
    ] {
        assert_rejected(
            &json!({ "properties": { "a": { name: 1 } } }),
            &format!(
                "\"/properties/a/{name}\", which is not a keyword. Did you mean \"{expected}\""
            ),
        );
    }
}

#[test]
fn invalid_pattern_is_rejected_with_cause() {
    assert_rejected(&json!({ "pattern": "(a" }), "parenthesis");
    assert_rejected(&json!({ "pattern": r"\p{Unknown}" }), "Error");
    assert_rejected(&json!({ "pattern": "a{,2}" }), "ECMA-262");
}

#[test]
fn reference_to_ambiguous_id_is_rejected() {
    let schema = json!({
        "prefixItems": [{ "$id": "a", "minimum": 1 }, { "$ref": "a" }, { "$id": "a" }],
    });

    assert_rejected(&schema, "several different subschemas");
}

#[test]
fn exponential_conversion_is_rejected() {
    let mut schema = json!({ "$ref": "#/$defs/0", "unevaluatedProperties": false });
    for index in 0..30 {
        let next = json!({ "$ref": format!("#/$defs/{}", index + 1) });
        schema["$defs"][index.to_string()] = json!({ "anyOf": [next, next] });
    }
    schema["$defs"]["30"] = json!({});

    assert_rejected(&schema, "exceeds the limit of 200000 steps");
}

#[test]
fn schema_with_many_long_pointers_is_rejected() {
    let name = "a".repeat(100_000);
    let schema = json!({ "properties": { name: { "anyOf": vec![true; 50_000] } } });

    assert_rejected(&schema, "exceed the limit of 16 MiB");
}

#[test]
fn conversion_that_nests_too_deeply_is_rejected() {
    let mut schema = json!({});
    for _ in 0..50 {
        schema = json!({ "nullable": true, "const": [], "items": schema });
    }

    assert_rejected(&schema, "levels of nesting");
}
