//! Relates a bound to the keywords of other names that imply it.
//!
//! `SubsetChecker` proves the same, but not next to an added property or for every number.

use std::cmp::Ordering;

use serde_json::Value;

use super::keywords::{get_array, get_keyword};
use super::value_kind::{ValueKind, iter_value_lists, may_accept_kind};

/// Compares two numbers exactly. Returns `None` if either is not a number.
pub fn compare_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    // Distinct 64-bit integers can round to the same float.
    match left.as_f64()?.partial_cmp(&right.as_f64()?)? {
        Ordering::Equal => Some(truncate_number(left)?.cmp(&truncate_number(right)?)),
        ordering => Some(ordering),
    }
}

/// Returns whether the keywords of `schema` imply the constraint `keyword` with the value `bound`.
pub fn is_implied_by_other_keywords(schema: &Value, keyword: &str, bound: &Value) -> bool {
    match keyword {
        "minimum" | "exclusiveMinimum" => implies_bound(schema, keyword, bound, Ordering::Greater),
        "maximum" | "exclusiveMaximum" => implies_bound(schema, keyword, bound, Ordering::Less),
        "multipleOf" => {
            let factor = get_keyword(schema, keyword).and_then(Value::as_u64);
            factor
                .zip(bound.as_u64())
                .is_some_and(|(factor, divisor)| factor.is_multiple_of(divisor))
        }
        "minProperties" => {
            let required_count = get_array(schema, "required").len() as u64;
            bound.as_u64().is_some_and(|count| required_count >= count)
        }
        _ => false,
    }
}

/// Returns whether every number that `schema` accepts is on the side `direction` of `bound`.
fn implies_bound(schema: &Value, keyword: &str, bound: &Value, direction: Ordering) -> bool {
    let is_inclusive = !keyword.starts_with("exclusive");
    let is_within = |number: &Value, allows_equal: bool| match compare_numbers(number, bound) {
        Some(Ordering::Equal) => allows_equal,
        ordering => ordering == Some(direction),
    };
    let are_all_within = |values: &[Value]| {
        let mut numbers = values.iter().filter(|value| value.is_number());
        numbers.all(|number| is_within(number, is_inclusive))
    };
    if iter_value_lists(schema).any(are_all_within) {
        return true;
    }

    let (inclusive_keyword, exclusive_keyword) = match direction {
        Ordering::Greater => ("minimum", "exclusiveMinimum"),
        _ => ("maximum", "exclusiveMaximum"),
    };
    if get_keyword(schema, inclusive_keyword).is_some_and(|own| is_within(own, is_inclusive)) {
        return true;
    }
    let Some(exclusive_bound) = get_keyword(schema, exclusive_keyword) else {
        return false;
    };
    // An exclusive bound on integers equals an inclusive bound on the next integer.
    let next_integer = exclusive_bound
        .as_i64()
        .filter(|_| !may_accept_kind(schema, ValueKind::Fractional))
        .and_then(|integer| integer.checked_add(direction as i64));
    is_within(exclusive_bound, true)
        || next_integer.is_some_and(|integer| is_within(&integer.into(), is_inclusive))
}

fn truncate_number(number: &Value) -> Option<i128> {
    let integer = number.as_number()?.as_i128();
    Some(integer.unwrap_or(number.as_f64()? as i128))
}
