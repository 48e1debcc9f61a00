//! Rejects the keywords that would be ignored, and detects what needs conversion.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::document::{Dialect, Document, Subschema};
use super::keywords::{
    ANCHOR_KEYWORDS, LATER_CONSTRAINTS, is_constraint, is_pydantic_constraint, is_schema,
    iter_members,
};
use super::spelling::find_intended_keyword;
use crate::catalog::schema::SchemaIndex;
use crate::catalog::schema::pattern::normalize_pattern;
use crate::error::Result;

/// Rejects a misspelt keyword, a malformed later keyword, and a later keyword in Draft 7.
pub fn check_keywords(document: &Document) -> Result<()> {
    let mut checked_names = HashSet::new();
    for subschema in &document.subschemas {
        for (keyword, value) in iter_members(subschema.value) {
            if checked_names.insert(keyword)
                && let Some(intended) = find_intended_keyword(keyword)
            {
                let reason = format!(
                    "is not a keyword. Did you mean \"{intended}\"? \
                     If it is an annotation, prefix it with \"x-\""
                );
                return Err(subschema.build_error(keyword, &reason));
            }
            if subschema.dialect == Dialect::Draft7 && is_later_keyword(keyword, value) {
                let reason = "is not a Draft 7 keyword, although $schema declares Draft 7. \
                              Remove $schema, or declare 2020-12";
                return Err(subschema.build_error(keyword, reason));
            }
            if let Some(expected) = find_expected_type(keyword, value) {
                return Err(subschema.build_error(keyword, &format!("must be {expected}")));
            }
        }
    }
    Ok(())
}

/// Returns whether the document is other than plain Draft 7. Fails if a pattern is invalid.
pub fn needs_conversion(document: &Document) -> Result<bool> {
    let mut has_defs_keyword = false;
    for subschema in &document.subschemas {
        let uses_later_dialect = match subschema.dialect {
            Dialect::Draft7 => false,
            Dialect::Undeclared => uses_later_syntax(subschema),
            Dialect::Draft2019 | Dialect::Draft2020 => true,
        };
        if uses_later_dialect || has_nonstandard_pattern(subschema)? {
            return Ok(true);
        }
        has_defs_keyword |= subschema.value.get("$defs").is_some();
    }
    // In Draft 7 a JSON Pointer reaches into `$defs`, but an `$id` there is not found.
    let root = document.subschemas[0].value;
    Ok(has_defs_keyword && SchemaIndex::build(root).is_err())
}

/// Returns the `pattern` of a schema, or a key of its `patternProperties`, in supported syntax.
pub fn convert_pattern<'a>(
    subschema: &Subschema,
    keyword: &str,
    pattern: &'a str,
) -> Result<Cow<'a, str>> {
    normalize_pattern(pattern).map_err(|cause| {
        let reason = format!("has an invalid regular expression ({cause}): {pattern}");
        subschema.build_error(keyword, &reason)
    })
}

/// Returns whether `keyword` has an effect in a later dialect and none in Draft 7.
fn is_later_keyword(keyword: &str, value: &Value) -> bool {
    if keyword == "nullable" {
        return value != false;
    }
    LATER_CONSTRAINTS.contains(&keyword)
        || ANCHOR_KEYWORDS.contains(&keyword)
        || is_pydantic_constraint(keyword)
}

/// Returns whether a schema without `$schema` has a different meaning, or none, in Draft 7.
fn uses_later_syntax(subschema: &Subschema) -> bool {
    let schema = subschema.value;
    let has_ref = schema.get("$ref").is_some();
    iter_members(schema).any(|(keyword, value)| match keyword {
        "$ref" => false,
        "$defs" => true,
        "$id" => has_ref && !subschema.location.is_empty(),
        "exclusiveMinimum" | "exclusiveMaximum" if value.is_boolean() => true,
        "items" if value.as_array().is_some_and(Vec::is_empty) => true,
        _ => is_later_keyword(keyword, value) || (has_ref && is_constraint(keyword)),
    })
}

fn has_nonstandard_pattern(subschema: &Subschema) -> Result<bool> {
    let mut patterns = Vec::new();
    if let Some(pattern) = subschema.value["pattern"].as_str() {
        patterns.push(("pattern", pattern));
    }
    for (pattern, _) in iter_members(&subschema.value["patternProperties"]) {
        patterns.push(("patternProperties", pattern));
    }
    for (keyword, pattern) in patterns {
        if convert_pattern(subschema, keyword, pattern)? != pattern {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Describes the type that `keyword` requires, if `value` has another.
///
/// It covers the keywords that conversion consumes. Draft 7's meta-schema checks the rest.
fn find_expected_type(keyword: &str, value: &Value) -> Option<&'static str> {
    let has_only = |is_member: fn(&Value) -> bool| {
        value.is_object() && iter_members(value).all(|(_, member)| is_member(member))
    };
    let (is_valid, expected) = match keyword {
        "nullable" => (value.is_boolean(), "a boolean"),
        "allOf" | "prefixItems" => (
            value.as_array().is_some_and(|items| !items.is_empty()),
            "a non-empty array of schemas",
        ),
        "minContains" | "maxContains" => (
            value
                .as_f64()
                .is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
            "a non-negative integer",
        ),
        "unevaluatedItems" | "unevaluatedProperties" => (is_schema(value), "a schema"),
        "dependentRequired" => (has_only(Value::is_array), "an object of arrays"),
        "dependentSchemas" => (has_only(is_schema), "an object of schemas"),
        "$defs" | "definitions" | "dependencies" | "properties" | "patternProperties" => {
            (value.is_object(), "an object")
        }
        _ => return None,
    };
    (!is_valid).then_some(expected)
}
