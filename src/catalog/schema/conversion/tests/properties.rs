//! Property tests that compare converted schemas with the validator's own later drafts.

use std::cell::Cell;

use proptest::collection::vec;
use serde_json::{Map, Value, json};

use super::strategies::{generate_closed_object, generate_document};
use super::{DRAFT_7, DRAFT_2019, DRAFT_2020, is_valid, register_schema};
use crate::catalog::schema::property_testing::{
    CASE_COUNT, generate_payload, generate_schema, list_all_objects, run_property_test,
};

const PAYLOADS_PER_CASE: usize = 30;

/// Rewrites a generated schema in the syntax of `draft`.
fn rewrite_for_draft(value: &mut Value, draft: &str) {
    match value {
        Value::Array(items) => {
            for item in items {
                rewrite_for_draft(item, draft);
            }
        }
        Value::Object(keywords) => {
            // Neither draft defines `dependencies`.
            keywords.shift_remove("dependencies");
            if draft == DRAFT_2020 {
                rewrite_tuple(keywords);
            }
            for member in keywords.values_mut() {
                rewrite_for_draft(member, draft);
            }
        }
        _ => {}
    }
}

fn rewrite_tuple(keywords: &mut Map<String, Value>) {
    let rest = keywords.shift_remove("additionalItems");
    if keywords.get("items").is_some_and(Value::is_array) {
        let tuple = keywords.shift_remove("items").unwrap();
        keywords.insert("prefixItems".into(), tuple);
        keywords.extend(rest.map(|schema| ("items".into(), schema)));
    }
}

/// Asserts that conversion keeps the result for each of `payloads`. Returns false if it refuses.
fn assert_same_results(mut schema: Value, draft: &str, payloads: &[Value]) -> bool {
    rewrite_for_draft(&mut schema, draft);
    schema["$schema"] = json!(draft);
    let converted = match register_schema(&schema) {
        Ok(converted) => converted,
        Err(error) => {
            let message = error.to_string();
            assert!(
                message.contains("cannot be converted"),
                "{schema}: {message}"
            );
            return false;
        }
    };

    let original = jsonschema::validator_for(&schema).unwrap();
    for payload in payloads {
        assert_eq!(
            is_valid(&converted, payload),
            original.is_valid(payload),
            "{payload} in {schema}, converted to {}",
            converted.as_json_text()
        );
    }
    true
}

#[test]
fn converted_schema_accepts_same_payloads() {
    let strategy = (
        generate_document(),
        vec(generate_payload(), PAYLOADS_PER_CASE),
    );
    for draft in [DRAFT_2019, DRAFT_2020] {
        let converted_count = Cell::new(0);

        run_property_test(&strategy, |(schema, payloads)| {
            let is_converted = assert_same_results(schema, draft, &payloads);
            converted_count.update(|count| count + u32::from(is_converted));
        });

        assert!(converted_count.get() > CASE_COUNT * 9 / 10);
    }
}

#[test]
fn converted_unevaluated_properties_accepts_same_objects() {
    let objects = list_all_objects();
    let converted_count = Cell::new(0);

    run_property_test(&generate_closed_object(), |schema| {
        let is_converted = assert_same_results(schema, DRAFT_2020, &objects);
        converted_count.update(|count| count + u32::from(is_converted));
    });

    assert!(converted_count.get() > CASE_COUNT * 7 / 10);
}

#[test]
fn draft_7_schema_is_stored_unchanged() {
    run_property_test(&generate_schema(), |mut schema| {
        schema["$schema"] = json!(DRAFT_7);

        let stored = register_schema(&schema).unwrap();

        assert_eq!(stored.as_json_text(), schema.to_string());
    });
}
