//! Generates schemas with the keywords of 2019-09 and 2020-12.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::catalog::schema::property_testing::{
    PROPERTY_NAMES, generate_leaf_schema, generate_parent_schema, merge_schemas, zip_object,
};

/// Generates a schema whose tuples have the Draft 7 syntax, and whose definition `shared` is the
/// target of its references.
pub fn generate_document() -> impl Strategy<Value = Value> {
    let references = vec![
        json!({ "$ref": "#/$defs/shared" }),
        json!({ "$ref": "#shared" }),
    ];
    let leaf = prop_oneof![5 => generate_later_leaf(), 1 => select(references)];
    let root = generate_later_schema(leaf);
    let shared = generate_later_schema(generate_later_leaf());
    (root, shared).prop_map(|(mut root, mut shared)| {
        shared["$anchor"] = json!("shared");
        root["$defs"] = json!({ "shared": shared });
        root
    })
}

/// Generates a schema in which `unevaluatedProperties` depends on in-place subschemas.
pub fn generate_closed_object() -> impl Strategy<Value = Value> {
    let value_schemas = vec![json!({}), json!({ "type": "string" }), json!(false)];
    let value_schema = select(value_schemas);
    let name = select(&PROPERTY_NAMES[..]);
    let map_keyword = prop_oneof![9 => Just("properties"), 1 => Just("patternProperties")];
    let rest_keyword = select(vec!["additionalProperties", "unevaluatedProperties"]);
    let leaf = prop_oneof![
        8 => (map_keyword, name.clone(), value_schema.clone())
            .prop_map(|(keyword, name, schema)| json!({ keyword: { name: schema } })),
        2 => name.prop_map(|name| json!({ "required": [name] })),
        1 => (rest_keyword, value_schema.clone())
            .prop_map(|(keyword, schema)| json!({ keyword: schema })),
    ];
    let schema = leaf.prop_recursive(3, 12, 3, |child| {
        let children = vec(child, 1..4);
        prop_oneof![
            (select(vec!["allOf", "anyOf", "oneOf"]), children.clone())
                .prop_map(|(keyword, schemas)| json!({ keyword: schemas })),
            children
                .clone()
                .prop_map(|schemas| zip_object(["if", "then", "else"], schemas)),
            generate_dependent_schemas(children.clone()),
            children.prop_map(|schemas| merge_schemas(&schemas)),
        ]
    });
    (schema, value_schema).prop_map(|(mut schema, unevaluated_schema)| {
        schema["unevaluatedProperties"] = unevaluated_schema;
        schema
    })
}

fn generate_later_leaf() -> impl Strategy<Value = Value> {
    let fixed_schemas = vec![
        json!({ "unevaluatedProperties": false }),
        json!({ "unevaluatedItems": false }),
        json!({ "contains": { "type": "string" }, "minContains": 0 }),
        json!({ "contains": { "type": "string" }, "minContains": 1 }),
    ];
    let names = subsequence(PROPERTY_NAMES.to_vec(), 0..3);
    prop_oneof![
        4 => generate_leaf_schema(),
        2 => select(fixed_schemas),
        1 => names.prop_map(|names| json!({ "dependentRequired": { "a": names } })),
    ]
}

fn generate_later_schema(
    leaf: impl Strategy<Value = Value> + 'static,
) -> impl Strategy<Value = Value> {
    leaf.prop_recursive(4, 16, 3, |child| {
        let children = vec(child.clone(), 1..4);
        let keyword = select(vec!["unevaluatedProperties", "unevaluatedItems"]);
        prop_oneof![
            4 => generate_parent_schema(child.clone()),
            1 => generate_dependent_schemas(children.clone()),
            1 => (keyword, child).prop_map(|(keyword, schema)| json!({ keyword: schema })),
            3 => children.prop_map(|schemas| merge_schemas(&schemas)),
        ]
    })
}

fn generate_dependent_schemas(
    children: impl Strategy<Value = Vec<Value>>,
) -> impl Strategy<Value = Value> {
    children.prop_map(|schemas| json!({ "dependentSchemas": zip_object(PROPERTY_NAMES, schemas) }))
}
