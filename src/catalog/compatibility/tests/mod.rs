mod breaking;
mod compatible;
mod properties;
mod unions;

use serde_json::{Value, json};

use super::find_breaking_changes;

/// Returns the message of each breaking change.
fn list_messages(old_schema: &Value, new_schema: &Value) -> Vec<String> {
    let incompatibilities = find_breaking_changes(old_schema, new_schema).unwrap();
    incompatibilities.iter().map(ToString::to_string).collect()
}

/// Builds the schema of a tree whose nodes have a required `value` that matches `value_schema`.
///
/// Comparing two trees also exercises `$ref` resolution, recursion and paths.
fn build_tree_schema(value_schema: &Value) -> Value {
    let node_ref = json!({ "$ref": "#/definitions/node" });
    let node = json!({
        "required": ["value"],
        "properties": { "value": value_schema, "children": { "type": "array", "items": node_ref } },
    });
    json!({ "properties": { "root": node_ref }, "definitions": { "node": node } })
}

/// Builds one variant of a union that is tagged by the property `kind`.
fn build_variant(kind: &str, data_schema: &Value) -> Value {
    json!({
        "type": "object",
        "required": ["kind"],
        "properties": { "kind": { "const": kind }, "data": data_schema },
    })
}

/// Builds a union of the variant `a`, with any data, and the variant `b`, with `data_schema`.
fn build_tagged_union(data_schema: &Value) -> Value {
    json!({ "oneOf": [build_variant("a", &json!(true)), build_variant("b", data_schema)] })
}
