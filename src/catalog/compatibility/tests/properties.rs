//! Property tests that compare random schemas with edited copies.

use jsonschema::Draft;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};

use super::list_messages;
use crate::catalog::schema::property_testing::{
    PROPERTY_NAMES, generate_payload, generate_schema, list_all_objects, run_property_test,
};

const PAYLOADS_PER_CASE: usize = 60;

/// Lists the JSON Pointers of `schema` and its object subschemas, except under `skipped_keywords`.
fn list_subschema_pointers(schema: &Value, skipped_keywords: &[&str]) -> Vec<String> {
    let mut pointers = vec![String::new()];
    for (child, location) in Draft::Draft7.subresource_locations(schema) {
        let child_path = location.trim_start_matches('/');
        if !child.is_object() || skipped_keywords.contains(&child_path) {
            continue;
        }
        for pointer in list_subschema_pointers(child, skipped_keywords) {
            pointers.push(format!("/{child_path}{pointer}"));
        }
    }
    pointers
}

/// Returns the JSON Pointer of the subschema that `index` selects.
fn select_pointer(schema: &Value, index: Index, skipped_keywords: &[&str]) -> String {
    let pointers = list_subschema_pointers(schema, skipped_keywords);
    index.get(&pointers).clone()
}

/// Declares each of `PROPERTY_NAMES` in every subschema.
///
/// An edit then cannot add an optional property, which accepts new payloads but is not breaking.
fn declare_all_properties(mut schema: Value) -> Value {
    for pointer in list_subschema_pointers(&schema, &[]) {
        let subschema = schema.pointer_mut(&pointer).unwrap();
        let allows_additional = subschema["additionalProperties"] != false;
        for name in PROPERTY_NAMES {
            if subschema["properties"].get(name).is_none() {
                subschema["properties"][name] = json!(allows_additional);
            }
        }
    }
    schema
}

/// Asserts that a breaking change is reported if only `new_schema` accepts one of `payloads`.
fn assert_widening_is_reported(old_schema: &Value, new_schema: &Value, payloads: &[Value]) {
    let old_validator = jsonschema::draft7::new(old_schema).unwrap();
    let new_validator = jsonschema::draft7::new(new_schema).unwrap();
    let newly_valid_payload = payloads
        .iter()
        .find(|payload| new_validator.is_valid(payload) && !old_validator.is_valid(payload));
    if let Some(payload) = newly_valid_payload {
        assert!(
            !list_messages(old_schema, new_schema).is_empty(),
            "no breaking change from {old_schema} to {new_schema}, which accepts {payload}"
        );
    }
}

/// Returns whether an `if` or `not` in `schema` may reach any subschema through a `$ref` to `#`.
fn has_condition_and_ref(schema: &Value) -> bool {
    let text = schema.to_string();
    (text.contains("\"if\"") || text.contains("\"not\"")) && text.contains("$ref")
}

/// Generates an object that declares all of `PROPERTY_NAMES`, and may require a discriminator.
fn generate_union_member() -> impl Strategy<Value = Value> {
    let type_names = select(vec![json!("object"), json!(["object", "null"])]);
    let discriminator = select(vec![
        json!(true),
        json!({ "const": "a" }),
        json!({ "const": 1 }),
    ]);
    let property = select(vec![
        json!(true),
        json!(false),
        json!({ "type": "string" }),
        json!({ "type": "integer", "minimum": 1 }),
        json!({ "type": "integer", "exclusiveMinimum": 1 }),
    ]);
    let required = subsequence(vec!["b", "c"], 0..=2);
    let parts = (
        type_names,
        discriminator,
        property.clone(),
        property,
        required,
    );
    parts.prop_map(|(type_names, a, b, c, mut required)| {
        if a != true {
            required.push("a");
        }
        let properties = json!({ "a": a, "b": b, "c": c });
        json!({ "type": type_names, "properties": properties, "required": required })
    })
}

/// Generates a union of one to three of `members`, or of nested unions of them.
fn generate_union(members: Vec<Value>) -> impl Strategy<Value = Value> {
    select(members).prop_recursive(2, 6, 3, |child| {
        let keyword = select(vec!["anyOf", "oneOf"]);
        (keyword, vec(child, 1..4)).prop_map(|(keyword, branches)| json!({ keyword: branches }))
    })
}

#[test]
fn union_that_accepts_new_payload_is_breaking() {
    let strategy = vec(generate_union_member(), 3).prop_flat_map(|mut members| {
        members.push(json!({ "type": "null" }));
        (generate_union(members.clone()), generate_union(members))
    });
    let mut payloads = list_all_objects();
    payloads.push(Value::Null);

    run_property_test(&strategy, |(old_schema, new_schema)| {
        assert_widening_is_reported(&old_schema, &new_schema, &payloads);
    });
}

#[test]
fn edit_that_accepts_new_payload_is_breaking() {
    let edit = (
        generate_schema(),
        any::<Index>(),
        generate_schema(),
        any::<bool>(),
    );
    let strategy = (edit, vec(generate_payload(), PAYLOADS_PER_CASE));

    run_property_test(&strategy, |(edit, payloads)| {
        let (original, subschema_index, patch, keeps_other_keywords) = edit;
        let mut edited = original.clone();
        let pointer = select_pointer(&original, subschema_index, &[]);
        let keywords = edited
            .pointer_mut(&pointer)
            .unwrap()
            .as_object_mut()
            .unwrap();
        if !keeps_other_keywords {
            keywords.clear();
        }
        keywords.extend(patch.as_object().unwrap().clone());
        let original = declare_all_properties(original);
        let edited = declare_all_properties(edited);

        assert_widening_is_reported(&original, &edited, &payloads);
        assert_widening_is_reported(&edited, &original, &payloads);
    });
}

#[test]
fn edit_that_adds_annotations_and_optional_property_is_compatible() {
    let strategy = (
        generate_schema(),
        any::<Index>(),
        any::<Index>(),
        generate_schema(),
    );

    run_property_test(&strategy, |case| {
        let (old_schema, annotated_index, extended_index, property_schema) = case;
        let mut new_schema = old_schema.clone();

        let pointer = select_pointer(&old_schema, annotated_index, &[]);
        let annotated = new_schema.pointer_mut(&pointer).unwrap();
        annotated["description"] = json!("A description.");
        annotated["examples"] = json!([1]);

        // An added property can be breaking within a condition, or if `additionalProperties`
        // already constrains it.
        let pointer = select_pointer(&old_schema, extended_index, &["if", "not"]);
        let extended = new_schema.pointer_mut(&pointer).unwrap();
        if !has_condition_and_ref(&old_schema)
            && !extended["additionalProperties"].is_object()
            && extended.get("$ref").is_none()
        {
            extended["properties"]["new"] = property_schema;
        }

        let messages = list_messages(&old_schema, &new_schema);
        assert!(
            messages.is_empty(),
            "{old_schema} to {new_schema}: {messages:?}"
        );
    });
}
