//! Bundling the `$ref`s between the files of a catalog.

use serde_json::json;

use super::source_files::{
    apply_and_get_schema, build_referring_definition, create_catalog, load_catalog,
};
use crate::support::build_definition;

#[tokio::test]
async fn bundle_has_only_the_schemas_that_it_reaches() {
    let order = json!({ "properties": { "buyer": { "$ref": "people.yaml#/$defs/Buyer" } } });
    let people = "
        $defs:
          Buyer: { properties: { address: { $ref: '#/$defs/Address' } } }
          Address: { type: string }
          Unused: { $ref: missing.json }";
    let directory = create_catalog(&[
        (
            "orders/paid.json",
            &build_referring_definition("../common/order.json"),
        ),
        ("common/order.json", &order),
        ("common/people.yaml", &people),
    ]);

    let expected = json!({
        "properties": { "buyer": { "$ref": "#/definitions/Buyer" } },
        "definitions": {
            "Buyer": { "properties": { "address": { "$ref": "#/definitions/Address" } } },
            "Address": { "type": "string" },
        },
    });
    assert_eq!(apply_and_get_schema(&directory).await, expected);
}

#[tokio::test]
async fn files_that_refer_to_each_other_become_a_recursive_schema() {
    let directory = create_catalog(&[
        ("paid.json", &build_referring_definition("a.json")),
        ("a.json", &json!({ "items": { "$ref": "b%20c.json" } })),
        ("b c.json", &json!({ "items": { "$ref": "a.json" } })),
    ]);

    let expected = json!({
        "items": { "$ref": "#/definitions/b_c" },
        "definitions": { "b_c": { "items": { "$ref": "#" } } },
    });
    assert_eq!(apply_and_get_schema(&directory).await, expected);
}

#[tokio::test]
async fn targets_with_the_same_name_stay_distinct() {
    let schema = json!({ "anyOf": [{ "$ref": "a/id.json" }, { "$ref": "b/id.json" }] });
    let directory = create_catalog(&[
        ("paid.json", &build_definition("order.paid", "1", schema)),
        ("a/id.json", &json!({ "type": "string" })),
        ("b/id.json", &json!({ "type": "integer" })),
    ]);

    let expected = json!({ "id": { "type": "string" }, "idAlt2": { "type": "integer" } });
    assert_eq!(
        apply_and_get_schema(&directory).await["definitions"],
        expected
    );
}

#[tokio::test]
async fn reference_finds_the_id_or_anchor_of_another_file() {
    let order = json!({
        "$id": "order$paid",
        "allOf": [{ "$ref": "common/user.json" }, { "$ref": "https://example.com/money#amount" }],
    });
    let money = json!({
        "$id": "https://example.com/money",
        "$defs": { "a": { "$anchor": "amount", "minimum": 0 } },
    });
    let directory = create_catalog(&[
        (
            "paid.json",
            &build_referring_definition("orders/order.json"),
        ),
        ("orders/order.json", &order),
        (
            "common/user.json",
            &json!({ "$id": "common/user.json", "maximum": 9 }),
        ),
        ("money.json", &money),
    ]);

    let expected = json!({ "user": { "maximum": 9 }, "amount": { "minimum": 0 } });
    assert_eq!(
        apply_and_get_schema(&directory).await["definitions"],
        expected
    );
}

#[tokio::test]
async fn id_of_two_different_files_is_rejected() {
    let directory = create_catalog(&[
        ("paid.json", &build_referring_definition("urn:example:a")),
        ("a.json", &json!({ "$id": "urn:example:a", "minimum": 1 })),
        ("b.json", &json!({ "$id": "urn:example:a", "minimum": 2 })),
    ]);

    load_catalog(&directory)
        .await
        .assert_failure("b.json have this $id");
}

#[tokio::test]
async fn each_file_keeps_its_own_dialect() {
    let order = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": { "period": { "$ref": "period.json" } },
    });
    let period = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "prefixItems": [{ "type": "string" }],
    });
    let directory = create_catalog(&[
        ("paid.json", &build_referring_definition("order.json")),
        ("order.json", &order),
        ("period.json", &period),
    ]);

    let validator = jsonschema::draft7::new(&apply_and_get_schema(&directory).await).unwrap();

    assert!(validator.is_valid(&json!({ "period": ["a"] })));
    assert!(!validator.is_valid(&json!({ "period": [1] })));
}

#[tokio::test]
async fn self_contained_schema_is_registered_as_written() {
    let schema = json!({
        "$id": "https://example.com/order",
        "definitions": { "unused": true, "id": { "$id": "id", "type": "string" } },
        "properties": { "id": { "$ref": "id" }, "kind": { "const": { "$ref": "data.json" } } },
    });
    let definition = build_definition("order.paid", "1", schema.clone());
    let directory = create_catalog(&[("paid.json", &definition)]);

    assert_eq!(
        apply_and_get_schema(&directory).await.to_string(),
        schema.to_string()
    );
}

#[tokio::test]
async fn missing_target_is_reported_with_the_file_that_refers_to_it() {
    let directory = create_catalog(&[
        ("paid.json", &build_referring_definition("order.json")),
        (
            "order.json",
            &json!({ "items": { "$ref": "#/$defs/line" } }),
        ),
    ]);

    let expected = format!(
        "\"#/$defs/line\" in {}: its target does not exist",
        directory.path().join("order.json").display()
    );
    load_catalog(&directory).await.assert_failure(&expected);
}

#[tokio::test]
async fn dynamic_reference_in_a_bundle_is_rejected() {
    let directory = create_catalog(&[
        ("paid.json", &build_referring_definition("tree.json")),
        ("tree.json", &json!({ "items": { "$recursiveRef": "#" } })),
    ]);

    load_catalog(&directory)
        .await
        .assert_failure("$recursiveRef is not supported");
}
