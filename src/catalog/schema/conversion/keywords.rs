//! Classifies the keywords of JSON Schema and OpenAPI.

use serde_json::Value;

/// The Draft 7 keywords that take part in validation.
pub const DRAFT_7_CONSTRAINTS: [&str; 36] = [
    "$ref",
    "type",
    "enum",
    "const",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "multipleOf",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "contentEncoding",
    "contentMediaType",
    "items",
    "additionalItems",
    "contains",
    "minItems",
    "maxItems",
    "uniqueItems",
    "properties",
    "patternProperties",
    "additionalProperties",
    "propertyNames",
    "dependencies",
    "required",
    "minProperties",
    "maxProperties",
];

/// The keywords of 2019-09, 2020-12 and OpenAPI 3.0 that take part in validation.
pub const LATER_CONSTRAINTS: [&str; 10] = [
    "$dynamicRef",
    "$recursiveRef",
    "prefixItems",
    "unevaluatedItems",
    "minContains",
    "maxContains",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
    "nullable",
];

/// The constraints that Pydantic writes under its own names, after a validator or on a union, each
/// with its Draft 7 keyword.
pub const PYDANTIC_CONSTRAINTS: [(&str, &str); 5] = [
    ("gt", "exclusiveMinimum"),
    ("ge", "minimum"),
    ("lt", "exclusiveMaximum"),
    ("le", "maximum"),
    ("multiple_of", "multipleOf"),
];

pub const REFERENCE_KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
pub const ANCHOR_KEYWORDS: [&str; 3] = ["$anchor", "$dynamicAnchor", "$recursiveAnchor"];

/// How the value of a keyword contains subschemas.
#[derive(Clone, Copy)]
pub enum Container {
    Single,
    Array,
    Map,
}

/// Returns how `value` contains subschemas under `keyword`, or `None` if it has none.
pub fn get_container(keyword: &str, value: &Value) -> Option<Container> {
    match keyword {
        "allOf" | "anyOf" | "oneOf" | "prefixItems" | "items" if value.is_array() => {
            Some(Container::Array)
        }
        "properties" | "patternProperties" | "dependencies" | "dependentSchemas"
        | "definitions" | "$defs"
            if value.is_object() =>
        {
            Some(Container::Map)
        }
        "not"
        | "if"
        | "then"
        | "else"
        | "items"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "contentSchema" => Some(Container::Single),
        _ => None,
    }
}

/// Returns whether `keyword` takes part in validation in any supported dialect.
pub fn is_constraint(keyword: &str) -> bool {
    DRAFT_7_CONSTRAINTS.contains(&keyword)
        || LATER_CONSTRAINTS.contains(&keyword)
        || is_pydantic_constraint(keyword)
}

pub fn is_pydantic_constraint(keyword: &str) -> bool {
    PYDANTIC_CONSTRAINTS
        .iter()
        .any(|(name, _)| *name == keyword)
}

pub fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

/// Returns the elements of `keyword`, or an empty slice if it is absent or not an array.
pub fn get_elements<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

/// Iterates over the members of `value`. There are none if it is not an object.
pub fn iter_members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = value.as_object().into_iter().flatten();
    members.map(|(name, member)| (name.as_str(), member))
}
