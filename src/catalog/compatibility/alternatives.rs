//! Pairs each alternative of the subset with the alternative of the superset that it revises.
//!
//! Only that counterpart may gain properties. Compared with another alternative, a changed property
//! would be mistaken for an added one, and the reported reasons would describe no real change.

use std::slice;

use serde_json::Value;

use super::comparison::Comparison;
use super::incompatibility::Incompatibility;
use super::keywords::{get_array, is_only_constraint};
use super::scalars::describe_added_kinds;
use super::schema_pair::SchemaPair;

/// The alternatives of the two sides of `pair`.
#[derive(Clone, Copy)]
pub struct Unions<'a> {
    pub pair: SchemaPair<'a>,
    pub superset: &'a [Value],
    pub subset: &'a [Value],
}

/// An alternative of the superset that one of the subset may revise.
#[derive(Clone, Copy)]
struct Counterpart {
    index: usize,
    /// The number of properties that both declare.
    shared_count: usize,
    /// False if another alternative is equally similar.
    is_certain: bool,
}

impl<'a> Unions<'a> {
    fn build_pair(self, superset_index: usize, subset_index: usize) -> SchemaPair<'a> {
        self.pair
            .with_schemas(&self.superset[superset_index], &self.subset[subset_index])
    }

    fn have_same_length(self) -> bool {
        self.superset.len() == self.subset.len()
    }
}

impl<'a> Comparison<'a> {
    /// Checks that each alternative of the subset is compatible with one of the superset.
    pub fn compare_alternatives(&mut self, unions: Unions<'a>) -> Vec<Incompatibility> {
        let mut incompatibilities = Vec::new();
        for index in 0..unions.subset.len() {
            if !self.charge_shape_steps(1) {
                return vec![Incompatibility::for_exceeded_limit()];
            }
            incompatibilities.extend(self.compare_alternative(unions, index));
        }
        incompatibilities
    }

    /// Returns whether the subset's alternative at `index` is compatible with one of the superset.
    fn has_compatible_alternative(&mut self, unions: Unions<'a>, index: usize) -> bool {
        // Most alternatives are unchanged, and this keeps their comparison linear.
        if index < unions.superset.len()
            && self.have_same_discriminators(unions.build_pair(index, index))
            && self.is_compatible(unions.build_pair(index, index).with_exact_mode())
        {
            return true;
        }
        if let Some(counterpart) = self.find_counterpart(unions, index)
            && counterpart.is_certain
            && self.is_compatible(unions.build_pair(counterpart.index, index))
        {
            return true;
        }
        let candidates = self.list_candidates(unions.superset, &unions.subset[index]);
        candidates.into_iter().any(|candidate| {
            self.is_compatible(unions.build_pair(candidate, index).with_exact_mode())
        })
    }

    fn compare_alternative(&mut self, unions: Unions<'a>, index: usize) -> Vec<Incompatibility> {
        let branch = self.follow_refs(&unions.subset[index]);
        let shape = self.get_shape(branch);
        if shape.kinds.is_empty() || self.has_compatible_alternative(unions, index) {
            return Vec::new();
        }

        // A nested union, or a list of types, may be spread over several alternatives.
        let counterpart = self.find_counterpart(unions, index);
        if let Some(nested_branches) = get_nested_alternatives(branch) {
            let incompatibilities = self.compare_alternatives(Unions {
                subset: nested_branches,
                ..unions
            });
            let revises_union = counterpart.is_some_and(|counterpart| {
                let superset_branch = self.follow_refs(&unions.superset[counterpart.index]);
                get_nested_alternatives(superset_branch).is_some()
            });
            if incompatibilities.is_empty() || !revises_union {
                return incompatibilities;
            }
        } else if let Some(incompatibilities) = self.compare_each_kind(unions, branch) {
            return incompatibilities;
        }

        match counterpart {
            Some(counterpart) if !self.has_better_revision(unions, index, counterpart) => {
                let pair = unions.build_pair(counterpart.index, index);
                if counterpart.is_certain {
                    return self.compare_schemas(pair);
                }
                self.compare_schemas(pair.with_exact_mode())
            }
            _ => self.describe_added_alternative(unions, index),
        }
    }

    /// Compares `branch` separately for each kind of value, if it has a list of types and at most
    /// one alternative of the superset allows each kind.
    fn compare_each_kind(
        &mut self,
        unions: Unions<'a>,
        branch: &'a Value,
    ) -> Option<Vec<Incompatibility>> {
        if get_array(branch, "type").len() < 2 || !self.charge_shape_steps(unions.superset.len()) {
            return None;
        }
        let mut incompatibilities = Vec::new();
        let mut added_kinds = Vec::new();
        for &kind in &self.get_shape(branch).kinds {
            let mut candidates = unions.superset.iter().collect::<Vec<_>>();
            candidates.retain(|candidate| self.get_shape(candidate).kinds.contains(&kind));
            match candidates[..] {
                [] => added_kinds.push(kind),
                [candidate] => {
                    let pair = unions.pair.with_schemas(candidate, branch);
                    incompatibilities.extend(self.compare_schemas(pair.with_only_kind(kind)));
                }
                _ => return None,
            }
        }
        incompatibilities.extend(describe_added_kinds(&added_kinds));
        Some(incompatibilities)
    }

    fn have_same_discriminators(&mut self, pair: SchemaPair<'a>) -> bool {
        let superset_shape = self.get_shape(pair.superset);
        let subset_shape = self.get_shape(pair.subset);
        let discriminators = self.list_discriminators(&subset_shape, &superset_shape);
        discriminators.is_empty()
    }

    /// Lists the indexes of the `alternatives` that allow a kind of value that `branch` allows.
    fn list_same_kind(&mut self, alternatives: &'a [Value], branch: &'a Value) -> Vec<usize> {
        if !self.charge_shape_steps(alternatives.len()) {
            return Vec::new();
        }
        let shape = self.get_shape(branch);
        (0..alternatives.len())
            .filter(|index| {
                self.get_shape(&alternatives[*index])
                    .shares_kind_with(&shape)
            })
            .collect()
    }

    /// Lists the indexes of the `alternatives` that neither kind nor a discriminator rules out for
    /// `branch`. A discriminator applies only where there is a choice.
    fn list_candidates(&mut self, alternatives: &'a [Value], branch: &'a Value) -> Vec<usize> {
        let mut indexes = self.list_same_kind(alternatives, branch);
        if indexes.len() > 1 {
            let shape = self.get_shape(branch);
            indexes.retain(|index| {
                let other_shape = self.get_shape(&alternatives[*index]);
                !shape.shares_only_objects_with(&other_shape)
                    || self.list_discriminators(&shape, &other_shape).is_empty()
            });
        }
        indexes
    }

    /// Finds the candidate that declares the most properties of the subset's branch at `index`.
    ///
    /// Among several, it prefers the same index, then the fewest properties, then the same title.
    fn find_counterpart(&mut self, unions: Unions<'a>, index: usize) -> Option<Counterpart> {
        let branch = self.follow_refs(&unions.subset[index]);
        let shape = self.get_shape(branch);
        let mut ranking = Vec::new();
        for candidate_index in self.list_candidates(unions.superset, branch) {
            if !self.charge_shape_steps(shape.properties.len()) {
                return None;
            }
            let candidate = self.follow_refs(&unions.superset[candidate_index]);
            let declared = &self.get_shape(candidate).properties;
            let names = shape.properties.keys();
            let shared_count = names.filter(|name| declared.contains_key(*name)).count();
            let distance = (
                shape.properties.len() - shared_count,
                !unions.have_same_length() || candidate_index != index,
                declared.len(),
                candidate["title"] != branch["title"],
            );
            ranking.push((distance, candidate_index, shared_count));
        }

        ranking.sort_unstable();
        let &(distance, best_index, shared_count) = ranking.first()?;
        Some(Counterpart {
            index: best_index,
            shared_count,
            is_certain: ranking.get(1).is_none_or(|second| second.0 != distance),
        })
    }

    /// Returns whether an alternative of the subset other than that at `index` is a closer revision
    /// of `counterpart`.
    fn has_better_revision(
        &mut self,
        unions: Unions<'a>,
        index: usize,
        counterpart: Counterpart,
    ) -> bool {
        let original = &unions.superset[counterpart.index];
        let declared = &self.get_shape(original).properties;
        if declared.is_empty() {
            return false;
        }
        for other_index in self.list_candidates(unions.subset, original) {
            if other_index != index
                && let Some(other) = self.find_counterpart(unions, other_index)
                && other.index == counterpart.index
                && (other.shared_count > counterpart.shared_count
                    || !self.have_same_discriminators(unions.build_pair(other.index, index))
                    || self.is_compatible(unions.build_pair(other.index, other_index)))
            {
                return true;
            }
        }
        false
    }

    /// Describes the subset's alternative at `index`, which revises none of the superset.
    fn describe_added_alternative(
        &mut self,
        unions: Unions<'a>,
        index: usize,
    ) -> Vec<Incompatibility> {
        let branch = self.follow_refs(&unions.subset[index]);
        let shape = self.get_shape(branch);
        let same_kind_indexes = self.list_same_kind(unions.superset, branch);
        if !self.charge_shape_steps(1) {
            return vec![Incompatibility::for_exceeded_limit()];
        }
        if same_kind_indexes.is_empty() {
            return Vec::from_iter(describe_added_kinds(&shape.kinds));
        }

        let mut names: Vec<_> = shape.properties.keys().copied().collect();
        for other_index in same_kind_indexes {
            let other_shape = self.get_shape(&unions.superset[other_index]);
            let discriminators = self.list_discriminators(&shape, &other_shape);
            names.retain(|name| discriminators.binary_search(name).is_ok());
        }
        if let Some(name) = names.first()
            && let Some(values) = &self.get_shape(shape.properties[name]).values
        {
            let values: Vec<_> = values.iter().map(ToString::to_string).collect();
            let reason = format!("may now be {}", values.join(" or "));
            return vec![Incompatibility::for_property(name, &reason)];
        }

        let reason = match branch["title"].as_str() {
            Some(title) => format!("may now match the new alternative \"{title}\""),
            None => format!("may now match the new alternative at index {index}"),
        };
        vec![Incompatibility::new(&reason)]
    }
}

/// Returns the branches of `anyOf` or `oneOf`. A schema with neither is its own only alternative.
pub fn get_alternatives<'a>(schema: &'a Value, preferred_keyword: &str) -> &'a [Value] {
    for keyword in [preferred_keyword, "anyOf", "oneOf"] {
        let branches = get_array(schema, keyword);
        if !branches.is_empty() {
            return branches;
        }
    }
    slice::from_ref(schema)
}

/// Returns the branches of `schema`, if it is a union with no other constraint.
fn get_nested_alternatives(schema: &Value) -> Option<&[Value]> {
    ["anyOf", "oneOf"]
        .into_iter()
        .filter(|keyword| is_only_constraint(schema, keyword))
        .map(|keyword| get_array(schema, keyword))
        .find(|branches| !branches.is_empty())
}
