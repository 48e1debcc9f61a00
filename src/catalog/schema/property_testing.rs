//! Runs seeded property tests on payloads and Draft 7 schemas from a small domain, in which random
//! payloads often match.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

pub const CASE_COUNT: u32 = 1000;
/// The property names in generated payloads and schemas.
pub const PROPERTY_NAMES: [&str; 3] = ["a", "b", "c"];

/// Runs `test` on `CASE_COUNT` cases that are generated from a fixed seed.
pub fn run_property_test<S: Strategy>(strategy: &S, test: impl Fn(S::Value)) {
    let config = Config {
        cases: CASE_COUNT,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let result = TestRunner::new_with_rng(config, rng).run(strategy, |case| {
        test(case);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

pub fn generate_payload() -> impl Strategy<Value = Value> {
    let scalars = json!([null, true, 0, 1, 2, 3, 1.5, "", "a", "ab", "bcd"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(2, 8, 3, |child| {
        let member = (select(&PROPERTY_NAMES[..]), child.clone());
        prop_oneof![
            vec(member, 0..3).prop_map(Value::from_iter),
            vec(child, 0..3).prop_map(Value::from),
        ]
    })
}

/// Lists every object in which each of `PROPERTY_NAMES` is absent, "a" or 1.
pub fn list_all_objects() -> Vec<Value> {
    let mut objects = vec![json!({})];
    for name in PROPERTY_NAMES {
        for object in objects.clone() {
            for value in [json!("a"), json!(1)] {
                let mut extended = object.clone();
                extended[name] = value;
                objects.push(extended);
            }
        }
    }
    objects
}

pub fn generate_schema() -> impl Strategy<Value = Value> {
    generate_leaf_schema().prop_recursive(4, 16, 3, generate_parent_schema)
}

/// Generates a schema with one keyword and no generated subschema.
pub fn generate_leaf_schema() -> impl Strategy<Value = Value> {
    let type_names = vec!["null", "integer", "number", "string", "array", "object"];
    let bound_keywords = vec![
        "minimum",
        "exclusiveMaximum",
        "minLength",
        "maxLength",
        "minItems",
        "maxProperties",
    ];
    let fixed_schemas = vec![
        json!({ "uniqueItems": true }),
        json!({ "pattern": "^a" }),
        json!({ "multipleOf": 2 }),
        json!({ "additionalProperties": false }),
        json!({ "dependencies": { "a": ["b"] } }),
        json!({ "items": { "$ref": "#" } }),
        json!({ "properties": { "c": { "$ref": "#" } } }),
    ];
    prop_oneof![
        subsequence(type_names, 1..3).prop_map(|names| json!({ "type": names })),
        vec(generate_payload(), 1..3).prop_map(|values| json!({ "enum": values })),
        (select(bound_keywords), 0..3u8).prop_map(|(keyword, bound)| json!({ keyword: bound })),
        subsequence(PROPERTY_NAMES.to_vec(), 1..3).prop_map(|names| json!({ "required": names })),
        select(fixed_schemas),
    ]
}

/// Generates a schema that nests or merges schemas from `child`.
pub fn generate_parent_schema(child: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let schema_keywords = vec![
        "items",
        "additionalItems",
        "contains",
        "additionalProperties",
        "propertyNames",
        "not",
    ];
    let array_keywords = vec!["allOf", "anyOf", "oneOf", "items"];
    let map_keywords = vec!["properties", "patternProperties", "dependencies"];
    let children = vec(child.clone(), 1..4);
    prop_oneof![
        (select(schema_keywords), child).prop_map(|(keyword, schema)| json!({ keyword: schema })),
        (select(array_keywords), children.clone())
            .prop_map(|(keyword, schemas)| json!({ keyword: schemas })),
        (select(map_keywords), children.clone())
            .prop_map(|(keyword, schemas)| json!({ keyword: zip_object(PROPERTY_NAMES, schemas) })),
        children
            .clone()
            .prop_map(|schemas| zip_object(["if", "then", "else"], schemas)),
        children.prop_map(|schemas| merge_schemas(&schemas)),
    ]
}

/// Builds an object that pairs `keys` with `values`, up to the shorter of the two.
pub fn zip_object(keys: [&str; 3], values: Vec<Value>) -> Value {
    keys.into_iter().zip(values).collect()
}

/// Builds a schema with the keywords of all `schemas`. The last occurrence of a keyword wins.
pub fn merge_schemas(schemas: &[Value]) -> Value {
    schemas
        .iter()
        .flat_map(|schema| schema.as_object().unwrap().clone())
        .collect()
}
