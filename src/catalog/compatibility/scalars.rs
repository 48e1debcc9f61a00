//! Compares the keywords that contain no subschema, such as `type`, `enum` and `maximum`.

use std::cmp::Ordering;

use jsonschema::json::cmp;
use serde_json::Value;

use super::bounds::{compare_numbers, is_implied_by_other_keywords};
use super::incompatibility::Incompatibility;
use super::keywords::{get_keyword, has_keyword};
use super::schema_pair::SchemaPair;
use super::value_kind::{ValueKind, iter_value_lists, type_allows_kind};

/// How the value of a constraint may change without accepting more values.
#[derive(Clone, Copy)]
enum AllowedChange {
    Increase,
    Decrease,
    None,
}

const NUMBERS: &[ValueKind] = &[ValueKind::Integer, ValueKind::Fractional];
const STRINGS: &[ValueKind] = &[ValueKind::String];
const ARRAYS: &[ValueKind] = &[ValueKind::Array];
const OBJECTS: &[ValueKind] = &[ValueKind::Object];

/// Each constraint keyword, how it may change, and the kinds of value that it applies to.
const CONSTRAINTS: [(&str, AllowedChange, &[ValueKind]); 16] = [
    ("minimum", AllowedChange::Increase, NUMBERS),
    ("exclusiveMinimum", AllowedChange::Increase, NUMBERS),
    ("maximum", AllowedChange::Decrease, NUMBERS),
    ("exclusiveMaximum", AllowedChange::Decrease, NUMBERS),
    ("multipleOf", AllowedChange::None, NUMBERS),
    ("minLength", AllowedChange::Increase, STRINGS),
    ("maxLength", AllowedChange::Decrease, STRINGS),
    ("pattern", AllowedChange::None, STRINGS),
    ("format", AllowedChange::None, STRINGS),
    ("contentEncoding", AllowedChange::None, STRINGS),
    ("contentMediaType", AllowedChange::None, STRINGS),
    ("minItems", AllowedChange::Increase, ARRAYS),
    ("maxItems", AllowedChange::Decrease, ARRAYS),
    ("minProperties", AllowedChange::Increase, OBJECTS),
    ("maxProperties", AllowedChange::Decrease, OBJECTS),
    // Only a `$ref` to the meta-schema is still unresolved at this point.
    ("$ref", AllowedChange::None, ValueKind::ALL),
];

impl AllowedChange {
    fn permits(self, old_value: &Value, new_value: &Value) -> bool {
        if cmp::equal(old_value, new_value) {
            return true;
        }
        match self {
            Self::Increase => compare_numbers(new_value, old_value) == Some(Ordering::Greater),
            Self::Decrease => compare_numbers(new_value, old_value) == Some(Ordering::Less),
            Self::None => false,
        }
    }
}

/// Lists the incompatibilities in the keywords that contain no subschema.
pub fn compare_scalar_keywords(pair: SchemaPair) -> Vec<Incompatibility> {
    let mut incompatibilities = Vec::new();
    incompatibilities.extend(compare_types(pair));
    for allowed_values in iter_value_lists(pair.superset) {
        incompatibilities.extend(compare_allowed_values(allowed_values, pair));
    }
    for (keyword, allowed_change, kinds) in CONSTRAINTS {
        if kinds.iter().any(|kind| pair.both_allow_kind(*kind)) {
            incompatibilities.extend(compare_constraint(pair, keyword, allowed_change));
        }
    }
    incompatibilities.extend(compare_content_encoding(pair));
    incompatibilities.extend(compare_unique_items(pair));
    incompatibilities
}

/// Reports the kinds of value that only `pair.subset` allows.
fn compare_types(pair: SchemaPair) -> Option<Incompatibility> {
    let mut added_kinds = Vec::new();
    for &kind in ValueKind::ALL {
        if pair.subset_allows_kind(kind) && !type_allows_kind(pair.superset, kind) {
            added_kinds.push(kind);
        }
    }
    describe_added_kinds(&added_kinds)
}

/// Reports that a value may now be of any of `kinds`, unless there is none.
pub fn describe_added_kinds(kinds: &[ValueKind]) -> Option<Incompatibility> {
    if kinds.is_empty() {
        return None;
    }
    let descriptions: Vec<_> = kinds.iter().map(|kind| kind.describe()).collect();
    let reason = format!("may now be {}", descriptions.join(" or "));
    Some(Incompatibility::new(&reason))
}

/// Reports the values that `pair.subset` allows beyond the superset's `const` or `enum` list.
fn compare_allowed_values(allowed_values: &[Value], pair: SchemaPair) -> Option<Incompatibility> {
    let Some(subset_values) = iter_value_lists(pair.subset).next() else {
        let reason = format!("is no longer limited to {}", Value::from(allowed_values));
        return Some(Incompatibility::new(&reason));
    };

    let mut added_values = Vec::new();
    for value in subset_values {
        let is_allowed = allowed_values
            .iter()
            .any(|allowed_value| cmp::equal(allowed_value, value));
        if !is_allowed && pair.subset_allows_kind(ValueKind::from_value(value)) {
            added_values.push(value.to_string());
        }
    }
    if added_values.is_empty() {
        return None;
    }
    let reason = format!("may now be {}", added_values.join(" or "));
    Some(Incompatibility::new(&reason))
}

/// Reports a constraint that `pair.subset` removes or relaxes.
fn compare_constraint(
    pair: SchemaPair,
    keyword: &str,
    allowed_change: AllowedChange,
) -> Option<Incompatibility> {
    let old_value = get_keyword(pair.superset, keyword)?;
    let reason = match get_keyword(pair.subset, keyword) {
        Some(new_value) if allowed_change.permits(old_value, new_value) => return None,
        _ if is_implied_by_other_keywords(pair.subset, keyword, old_value) => return None,
        Some(new_value) => format!("had the {keyword} {old_value}, and now has {new_value}"),
        None => format!("no longer has the {keyword} {old_value}"),
    };
    Some(Incompatibility::new(&reason))
}

/// Reports any change of `contentEncoding` under a `contentMediaType`.
///
/// The media type applies to the decoded text, so even adding an encoding changes what is valid.
fn compare_content_encoding(pair: SchemaPair) -> Option<Incompatibility> {
    let old_encoding = get_keyword(pair.superset, "contentEncoding");
    let new_encoding = get_keyword(pair.subset, "contentEncoding");
    if has_keyword(pair.superset, "contentMediaType") && old_encoding != new_encoding {
        return Some(Incompatibility::new("has a different contentEncoding"));
    }
    None
}

fn compare_unique_items(pair: SchemaPair) -> Option<Incompatibility> {
    if pair.both_allow_kind(ValueKind::Array)
        && requires_unique_items(pair.superset)
        && !requires_unique_items(pair.subset)
    {
        return Some(Incompatibility::new("may now contain duplicate items"));
    }
    None
}

fn requires_unique_items(schema: &Value) -> bool {
    get_keyword(schema, "uniqueItems") == Some(&Value::Bool(true))
}
