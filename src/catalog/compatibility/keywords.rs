//! Reads the keywords of a schema as Draft 7 defines them.

use jsonschema::Draft;
use serde_json::Value;

/// The Draft 7 keywords that do not constrain a value.
const NON_VALIDATING_KEYWORDS: [&str; 10] = [
    "$id",
    "$schema",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "definitions",
    "readOnly",
    "writeOnly",
];

/// The schema that accepts every value. An omitted subschema is equivalent to it.
static TRUE_SCHEMA: Value = Value::Bool(true);

/// Returns the value of `keyword`. Keywords next to a `$ref` are absent, as Draft 7 ignores them.
pub fn get_keyword<'a>(schema: &'a Value, keyword: &str) -> Option<&'a Value> {
    if keyword != "$ref" && schema.get("$ref").is_some() {
        return None;
    }
    schema.get(keyword)
}

pub fn has_keyword(schema: &Value, keyword: &str) -> bool {
    get_keyword(schema, keyword).is_some()
}

/// Returns the subschema of `keyword`, or the schema `true` if it is absent.
pub fn get_subschema<'a>(schema: &'a Value, keyword: &str) -> &'a Value {
    get_keyword(schema, keyword).unwrap_or(&TRUE_SCHEMA)
}

/// Returns the elements of `keyword`, or an empty slice if it is absent or not an array.
pub fn get_array<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    match get_keyword(schema, keyword) {
        Some(Value::Array(elements)) => elements,
        _ => &[],
    }
}

/// Returns the member `name` of an object-valued keyword, such as `properties`.
pub fn get_member<'a>(schema: &'a Value, keyword: &str, name: &str) -> Option<&'a Value> {
    get_keyword(schema, keyword)?.get(name)
}

/// Iterates over the members of an object-valued keyword, such as `properties`.
pub fn iter_members<'a>(
    schema: &'a Value,
    keyword: &str,
) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    get_keyword(schema, keyword)
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value))
}

/// Returns whether no keyword of `schema` other than `keyword` constrains a value.
pub fn is_only_constraint(schema: &Value, keyword: &str) -> bool {
    let Some(members) = schema.as_object() else {
        return true;
    };
    members
        .keys()
        .all(|name| name == keyword || !is_validating_keyword(name))
}

fn is_validating_keyword(name: &str) -> bool {
    Draft::Draft7.is_known_keyword(name) && !NON_VALIDATING_KEYWORDS.contains(&name)
}
