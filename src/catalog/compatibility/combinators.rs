//! Compares the keywords that combine subschemas on one value: `allOf`, `anyOf`, `oneOf`, `not` and
//! `if`.

use std::slice;

use serde_json::Value;

use super::alternatives::{Unions, get_alternatives};
use super::comparison::Comparison;
use super::incompatibility::Incompatibility;
use super::keywords::{get_array, has_keyword, is_only_constraint};
use super::schema_pair::{Mode, SchemaPair};

impl<'a> Comparison<'a> {
    /// Checks that each combinator of `pair.superset` is implied by `pair.subset`.
    pub fn compare_combinators(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let mut incompatibilities = self.compare_all_of(pair);
        if has_keyword(pair.superset, "anyOf") {
            incompatibilities.extend(self.compare_alternatives(pair_unions(pair, "anyOf")));
        }
        if has_keyword(pair.superset, "oneOf") {
            incompatibilities.extend(self.compare_one_of(pair));
        }
        if has_keyword(pair.superset, "not") && !self.preserves_negation(pair) {
            incompatibilities.push(Incompatibility::new(
                "may now be a value that its former `not` subschema excluded",
            ));
        }
        if has_keyword(pair.superset, "if") {
            incompatibilities.extend(self.compare_conditional(pair));
        }
        incompatibilities
    }

    /// Compares `pair.superset` with the branches of each combinator of `pair.subset`.
    ///
    /// The branches may imply what the subset's own keywords do not. Returns the result that replaces
    /// that of the keyword comparison: an empty list if the branches prove compatibility, or their
    /// more specific incompatibilities if the superset lacks the combinator, and either the subset
    /// consists of it or they number fewer than `keyword_result_count`.
    pub fn compare_by_subset_branches(
        &mut self,
        pair: SchemaPair<'a>,
        keyword_result_count: usize,
    ) -> Option<Vec<Incompatibility>> {
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let branches = get_array(pair.subset, keyword);
            if branches.is_empty() {
                continue;
            }

            // One compatible branch suffices for `allOf`. Alternatives must all be compatible.
            let incompatibilities = if keyword == "allOf" {
                let branch_pairs = branches
                    .iter()
                    .map(|branch| pair.with_schemas(pair.superset, branch));
                self.compare_best_candidate(branch_pairs)
            } else {
                self.compare_alternatives(Unions {
                    pair,
                    superset: slice::from_ref(pair.superset),
                    subset: branches,
                })
            };

            let has_same_combinator = match keyword {
                "allOf" => has_keyword(pair.superset, keyword),
                _ => has_union(pair.superset),
            };
            let is_more_specific = !has_same_combinator
                && (is_only_constraint(pair.subset, keyword)
                    || incompatibilities.len() < keyword_result_count);
            if incompatibilities.is_empty() || is_more_specific {
                return Some(incompatibilities);
            }
        }
        None
    }

    /// Checks that each `allOf` branch is implied by the subset's branch at the same index, or by
    /// the subset as a whole.
    fn compare_all_of(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let subset_branches = get_array(pair.subset, "allOf");
        let mut incompatibilities = Vec::new();
        for (index, superset_branch) in get_array(pair.superset, "allOf").iter().enumerate() {
            let mut candidates = Vec::new();
            if let Some(subset_branch) = subset_branches.get(index) {
                candidates.push(pair.with_schemas(superset_branch, subset_branch));
            }
            candidates.push(pair.with_schemas(superset_branch, pair.subset));
            incompatibilities.extend(self.compare_best_candidate(candidates));
        }
        incompatibilities
    }

    /// Compares the alternatives of `oneOf`, and checks that a value still matches only one.
    fn compare_one_of(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let unions = pair_unions(pair, "oneOf");
        let mut incompatibilities = self.compare_alternatives(unions);
        if incompatibilities.is_empty() && !self.preserves_exclusivity(unions) {
            incompatibilities.push(Incompatibility::new(
                "may now match several of the former oneOf alternatives",
            ));
        }
        incompatibilities
    }

    /// Returns whether no value of the subset matches two alternatives of the superset's `oneOf`.
    ///
    /// Narrowing an alternative can admit a value that was rejected for matching two. That cannot
    /// happen for two alternatives that were disjoint, or that are both unchanged.
    fn preserves_exclusivity(&mut self, unions: Unions<'a>) -> bool {
        let has_same_layout = has_keyword(unions.pair.subset, "oneOf")
            && unions.superset.len() == unions.subset.len();
        let mut is_changed = Vec::new();
        for (index, branch) in unions.superset.iter().enumerate() {
            let is_equivalent = has_same_layout
                && self.are_equivalent(unions.pair.with_schemas(branch, &unions.subset[index]));
            is_changed.push(!is_equivalent);
        }

        for (index, branch) in unions.superset.iter().enumerate() {
            if !is_changed[index] {
                continue;
            }
            for (other_index, other) in unions.superset.iter().enumerate() {
                let is_checked = other_index <= index && is_changed[other_index];
                if !is_checked && !self.are_exclusive(branch, other, unions.pair.mode) {
                    return false;
                }
            }
        }
        true
    }

    /// Returns whether no value matches both `left` and `right`.
    ///
    /// Except in exact mode, a discriminator counts even if it is optional, as Pydantic makes one
    /// that has a default. Publishers send it, and receivers select the alternative by it.
    fn are_exclusive(&mut self, left: &'a Value, right: &'a Value, mode: Mode) -> bool {
        if !self.charge_shape_steps(1) {
            return false;
        }
        let left_shape = self.get_shape(left);
        let right_shape = self.get_shape(right);
        let has_discriminator = mode != Mode::Exact
            && left_shape.shares_only_objects_with(&right_shape)
            && !self
                .list_discriminators(&left_shape, &right_shape)
                .is_empty();
        has_discriminator
            || self.have_disjoint_shapes(left, right)
            || self.subset_checker.are_disjoint(left, right)
    }

    /// Returns whether the subset's `not` excludes every value that the superset's `not` excludes.
    fn preserves_negation(&mut self, pair: SchemaPair<'a>) -> bool {
        let negated_pair = pair.descend_into("not").with_exact_mode().swap_sides();
        has_keyword(pair.subset, "not") && self.is_compatible(negated_pair)
    }

    /// Compares `then` and `else`, which is only valid if the `if` conditions are equivalent.
    fn compare_conditional(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let condition_pair = pair.descend_into("if").with_exact_mode();
        if !has_keyword(pair.subset, "if") || !self.are_equivalent(condition_pair) {
            return vec![Incompatibility::new(
                "had its `if` condition removed or changed",
            )];
        }
        let mut incompatibilities = self.compare_schemas(pair.descend_into("then"));
        incompatibilities.extend(self.compare_schemas(pair.descend_into("else")));
        incompatibilities
    }

    fn are_equivalent(&mut self, pair: SchemaPair<'a>) -> bool {
        self.is_compatible(pair) && self.is_compatible(pair.swap_sides())
    }
}

/// Returns the alternatives of the superset's `keyword`, and those of the subset.
fn pair_unions<'a>(pair: SchemaPair<'a>, keyword: &str) -> Unions<'a> {
    Unions {
        pair,
        superset: get_array(pair.superset, keyword),
        subset: get_alternatives(pair.subset, keyword),
    }
}

fn has_union(schema: &Value) -> bool {
    has_keyword(schema, "anyOf") || has_keyword(schema, "oneOf")
}
