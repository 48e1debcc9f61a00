//! Recognizes a misspelt constraint, which a validator would ignore as an unknown keyword.

use super::keywords::{DRAFT_7_CONSTRAINTS, LATER_CONSTRAINTS, is_constraint};

/// Annotations in common use that resemble a constraint.
const SIMILAR_ANNOTATIONS: [&str; 5] = [
    "when",
    "cost",
    "contentSchema",
    "$recursiveAnchor",
    "tsAdditionalProperties",
];
/// Common mistakes that are too far from their keyword for the edit distance.
const KNOWN_MISTAKES: [(&str, &str); 3] = [
    ("property", "properties"),
    ("min", "minimum"),
    ("max", "maximum"),
];

/// Returns the constraint keyword that `name` is a misspelling of, if any.
pub fn find_intended_keyword(name: &str) -> Option<&'static str> {
    if is_constraint(name) || name.starts_with("x-") || SIMILAR_ANNOTATIONS.contains(&name) {
        return None;
    }
    if let Some((_, keyword)) = KNOWN_MISTAKES.iter().find(|(mistake, _)| *mistake == name) {
        return Some(keyword);
    }

    let normalized_name = normalize_spelling(name);
    let mut candidates = Vec::new();
    for keyword in DRAFT_7_CONSTRAINTS.into_iter().chain(LATER_CONSTRAINTS) {
        let max_distance = get_max_distance(keyword);
        if normalized_name.len().abs_diff(keyword.len()) > max_distance {
            continue;
        }
        let distance = strsim::osa_distance(&normalized_name, &normalize_spelling(keyword));
        if distance <= max_distance {
            candidates.push((distance, keyword));
        }
    }
    candidates.into_iter().min().map(|(_, keyword)| keyword)
}

/// Removes the differences of case and word separators, as in `min_length`.
fn normalize_spelling(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_ascii_lowercase()
}

/// Returns the number of edits within which a name counts as a misspelling of `keyword`.
fn get_max_distance(keyword: &str) -> usize {
    match keyword.len() {
        0..4 => 0,
        4..9 => 1,
        9..17 => 2,
        _ => 3,
    }
}
