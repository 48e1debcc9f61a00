//! Replaces the error of a `oneOf` or `anyOf` with the errors of the branch that matches best.
//!
//! The validator has already built the errors of every branch within its budget, so nothing is
//! validated again.

use std::cmp::Reverse;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::Location;
use serde_json::Value;

use super::budget::charge_reads;

/// One reason why a payload is invalid.
#[derive(Clone)]
pub struct Cause<'a> {
    /// The payload value that contains all of `alternatives`.
    pub location: &'a Location,
    /// One error, or one from each of several branches that match equally well. Never empty.
    pub alternatives: Vec<&'a ValidationError<'a>>,
}

/// The causes of one branch of a union. Never empty.
type Branch<'a> = Vec<Cause<'a>>;

/// How far a branch is from matching. The fields are compared in order, and lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    /// The depth of the shallowest cause. A branch that fails deeper has matched more.
    matched_depth: Reverse<usize>,
    cause_count: usize,
    /// The number of properties that fail an `enum`, each of which may be a discriminator.
    enum_mismatch_count: usize,
}

/// Returns the causes of `error`: those of the best branch for a union, or else `error` itself.
pub fn find_causes<'a>(error: &'a ValidationError<'a>) -> Vec<Cause<'a>> {
    let location = error.instance_path();
    charge_reads(location.as_str().len() + 1);

    let mut branches = Vec::new();
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } =
        error.kind()
    {
        for errors in context.iter().filter(|errors| !errors.is_empty()) {
            branches.push(errors.iter().flat_map(find_causes).collect());
        }
    }
    if branches.is_empty() {
        let alternatives = vec![error];
        return vec![Cause {
            location,
            alternatives,
        }];
    }
    select_branch(location, branches)
}

/// Returns the values that a failed `const` or `enum` allows, or `None` for another keyword.
pub fn get_allowed_values<'a>(error: &'a ValidationError) -> Option<&'a [Value]> {
    match error.kind() {
        ValidationErrorKind::Constant { expected_value } => {
            Some(std::slice::from_ref(expected_value))
        }
        ValidationErrorKind::Enum { options } => options.as_array().map(Vec::as_slice),
        _ => None,
    }
}

/// Returns the causes of the best of `branches`, which belong to a union at `location`.
fn select_branch<'a>(location: &'a Location, mut branches: Vec<Branch<'a>>) -> Branch<'a> {
    let depth = get_depth(location);

    // Exclude the branches that describe another kind of value, such as `null`.
    let is_kind_mismatch = |cause: &Cause| cause.location == location && cause.is_kind_mismatch();
    if let Some(mismatches) = find_in_every_branch(&branches, is_kind_mismatch) {
        return vec![merge_causes(location, &mismatches)];
    }
    branches.retain(|branch| !branch.iter().any(is_kind_mismatch));

    // Exclude the branches that a discriminator rules out, unless it rules out all of them.
    let is_discriminator =
        |cause: &Cause| get_depth(cause.location) == depth + 1 && cause.is_constant_mismatch();
    if find_in_every_branch(&branches, is_discriminator).is_none() {
        branches.retain(|branch| !branch.iter().any(is_discriminator));
    }
    if branches.len() > 1
        && let Some(cause) = find_unknown_discriminator(&branches, depth)
    {
        return vec![cause];
    }

    let distances = branches
        .iter()
        .map(|branch| measure_distance(branch, depth));
    let min_distance = distances.min();
    branches.retain(|branch| Some(measure_distance(branch, depth)) == min_distance);
    if branches.len() == 1 {
        return branches.remove(0);
    }
    let first_causes: Vec<_> = branches.iter().map(|branch| &branch[0]).collect();
    vec![merge_causes(location, &first_causes)]
}

/// Returns the cause for a property whose value the `const` or `enum` of every branch rejects.
fn find_unknown_discriminator<'a>(branches: &[Branch<'a>], depth: usize) -> Option<Cause<'a>> {
    for candidate in &branches[0] {
        let location = candidate.location;
        if get_depth(location) != depth + 1 {
            continue;
        }
        let is_mismatch = |cause: &Cause| cause.location == location && cause.is_value_mismatch();
        if let Some(mismatches) = find_in_every_branch(branches, is_mismatch) {
            return Some(merge_causes(location, &mismatches));
        }
    }
    None
}

/// Returns each branch's first cause that satisfies `predicate`, or `None` if a branch has none.
fn find_in_every_branch<'a, 'b>(
    branches: &'b [Branch<'a>],
    predicate: impl Fn(&Cause) -> bool,
) -> Option<Vec<&'b Cause<'a>>> {
    branches
        .iter()
        .map(|branch| branch.iter().find(|cause| predicate(cause)))
        .collect()
}

fn measure_distance(branch: &[Cause], union_depth: usize) -> Distance {
    let mut matched_depth = usize::MAX;
    let mut enum_mismatch_count = 0;
    for cause in branch {
        let mut depth = get_depth(cause.location);
        if depth == union_depth + 1 && cause.is_value_mismatch() {
            enum_mismatch_count += 1;
            depth = union_depth;
        }
        matched_depth = matched_depth.min(depth);
    }
    Distance {
        matched_depth: Reverse(matched_depth),
        cause_count: branch.len(),
        enum_mismatch_count,
    }
}

fn merge_causes<'a>(location: &'a Location, causes: &[&Cause<'a>]) -> Cause<'a> {
    let mut alternatives = Vec::new();
    for cause in causes {
        alternatives.extend(&cause.alternatives);
    }
    charge_reads(alternatives.len());
    Cause {
        location,
        alternatives,
    }
}

fn get_depth(location: &Location) -> usize {
    charge_reads(location.as_str().len());
    location.as_str().matches('/').count()
}

impl Cause<'_> {
    /// Returns whether the value is rejected as a whole: by `type`, `const`, `enum` or `false`.
    fn is_kind_mismatch(&self) -> bool {
        self.all_alternatives_match(|error| {
            matches!(
                error.kind(),
                ValidationErrorKind::Type { .. } | ValidationErrorKind::FalseSchema
            ) || get_allowed_values(error).is_some()
        })
    }

    /// Returns whether the value fails a `const` or an `enum`.
    pub fn is_value_mismatch(&self) -> bool {
        self.all_alternatives_match(|error| get_allowed_values(error).is_some())
    }

    /// Returns whether exactly one value is allowed, as for a typical discriminator.
    fn is_constant_mismatch(&self) -> bool {
        self.all_alternatives_match(|error| matches!(get_allowed_values(error), Some([_])))
    }

    /// Returns whether every alternative is at the cause's location and satisfies `predicate`.
    fn all_alternatives_match(&self, predicate: impl Fn(&ValidationError) -> bool) -> bool {
        self.alternatives
            .iter()
            .all(|error| error.instance_path() == self.location && predicate(error))
    }
}
