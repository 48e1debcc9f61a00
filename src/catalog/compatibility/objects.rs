//! Compares the keywords that constrain the properties of an object.

use std::collections::BTreeSet;

use serde_json::Value;

use super::comparison::Comparison;
use super::incompatibility::{Incompatibility, prefix_paths};
use super::keywords::{get_array, get_member, get_subschema, iter_members};
use super::schema_pair::{Mode, SchemaPair};
use super::value_kind::ValueKind;
use crate::catalog::schema::PatternMatcher;

impl<'a> Comparison<'a> {
    /// Lists the incompatibilities in the object keywords, if both sides allow objects.
    pub fn compare_object_keywords(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        if !pair.both_allow_kind(ValueKind::Object) {
            return Vec::new();
        }
        let superset = PropertyRules::new(pair.superset);
        let subset = PropertyRules::new(pair.subset);

        let mut incompatibilities = compare_required(&superset, &subset);
        incompatibilities.extend(self.compare_declared_properties(pair, &superset, &subset));
        incompatibilities.extend(prefix_paths("*", self.compare_undeclared_properties(pair)));
        if !self.is_compatible(pair.descend_into("propertyNames")) {
            incompatibilities.push(Incompatibility::new(
                "allows property names that its former `propertyNames` subschema rejected",
            ));
        }
        incompatibilities.extend(self.compare_dependencies(pair));
        incompatibilities
    }

    /// Compares each property that either side declares in `properties`.
    fn compare_declared_properties(
        &mut self,
        pair: SchemaPair<'a>,
        superset: &PropertyRules<'a>,
        subset: &PropertyRules<'a>,
    ) -> Vec<Incompatibility> {
        let names: BTreeSet<_> = iter_members(pair.superset, "properties")
            .chain(iter_members(pair.subset, "properties"))
            .map(|(name, _)| name)
            .collect();

        let mut incompatibilities = Vec::new();
        for name in names {
            // `compare_required` reports a required property that was removed.
            let is_reported_as_removed = superset.is_required(name)
                && !subset.is_required(name)
                && !subset.is_declared(name);
            if is_reported_as_removed || self.is_allowed_addition(name, pair.mode, superset, subset)
            {
                continue;
            }

            // Each subschema of the superset must be implied by one of the subset's.
            let subset_schemas = subset.list_applicable_schemas(name);
            for superset_schema in superset.list_applicable_schemas(name) {
                let candidates = subset_schemas
                    .iter()
                    .map(|subset_schema| pair.with_schemas(superset_schema, subset_schema));
                let property_result = self.compare_best_candidate(candidates);
                incompatibilities.extend(prefix_paths(name, property_result));
            }
        }
        incompatibilities
    }

    /// Returns whether `name` is an added property that `mode` exempts from comparison.
    fn is_allowed_addition(
        &self,
        name: &str,
        mode: Mode,
        superset: &PropertyRules<'a>,
        subset: &PropertyRules<'a>,
    ) -> bool {
        match mode {
            // If `additionalProperties` gave the property a type, the addition must still match it.
            Mode::Forward => {
                let old_schema = get_subschema(superset.schema, "additionalProperties");
                subset.adds_property(name, superset)
                    && !superset.is_required(name)
                    && self.follow_refs(old_schema) == false
            }
            Mode::Reversed => superset.adds_property(name, subset) && !superset.is_required(name),
            Mode::Exact => false,
        }
    }

    /// Compares `additionalProperties` and `patternProperties`.
    fn compare_undeclared_properties(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let additional = pair.descend_into("additionalProperties");
        let mut pairs = vec![additional];
        for (pattern, subset_schema) in iter_members(pair.subset, "patternProperties") {
            let superset_schema = get_member(pair.superset, "patternProperties", pattern)
                .unwrap_or(additional.superset);
            pairs.push(pair.with_schemas(superset_schema, subset_schema));
        }
        for (pattern, superset_schema) in iter_members(pair.superset, "patternProperties") {
            if get_member(pair.subset, "patternProperties", pattern).is_some() {
                continue;
            }
            // A name that a removed pattern matched may now match any other pattern, or none.
            for (_, subset_schema) in iter_members(pair.subset, "patternProperties") {
                pairs.push(pair.with_schemas(superset_schema, subset_schema));
            }
            pairs.push(pair.with_schemas(superset_schema, additional.subset));
        }

        let mut incompatibilities = Vec::new();
        for property_pair in pairs {
            incompatibilities.extend(self.compare_schemas(property_pair));
        }
        incompatibilities
    }

    /// Compares `dependencies`, each of which is a list of property names or a subschema.
    fn compare_dependencies(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let mut incompatibilities = Vec::new();
        for (name, dependency) in iter_members(pair.superset, "dependencies") {
            if self.forbids_property(pair.subset, name) {
                continue;
            }
            if let Value::Array(dependent_names) = dependency {
                incompatibilities.extend(compare_dependent_names(
                    name,
                    dependent_names,
                    pair.subset,
                ));
                continue;
            }

            // The subschema may be implied by the subset's dependency, or by the subset as a whole.
            let mut candidates = Vec::new();
            if let Some(subset_dependency) = get_member(pair.subset, "dependencies", name)
                && !subset_dependency.is_array()
            {
                candidates.push(pair.with_schemas(dependency, subset_dependency));
            }
            candidates.push(pair.with_schemas(dependency, pair.subset));
            incompatibilities.extend(self.compare_best_candidate(candidates));
        }
        incompatibilities
    }
}

/// Reports the properties that only `superset` requires.
fn compare_required(superset: &PropertyRules, subset: &PropertyRules) -> Vec<Incompatibility> {
    let mut incompatibilities = Vec::new();
    for name in superset.required_names.difference(&subset.required_names) {
        let reason = if superset.is_declared(name) && !subset.is_declared(name) {
            "was required, and is now removed"
        } else {
            "was required, and is now optional"
        };
        incompatibilities.push(Incompatibility::for_property(name, reason));
    }
    incompatibilities
}

/// Reports the `dependent_names` that `subset` does not require when the property `name` is present.
fn compare_dependent_names(
    name: &str,
    dependent_names: &[Value],
    subset: &Value,
) -> Vec<Incompatibility> {
    let always_required = get_array(subset, "required");
    let conditionally_required = match get_member(subset, "dependencies", name) {
        Some(Value::Array(names)) => names.as_slice(),
        _ => &[],
    };

    let mut incompatibilities = Vec::new();
    for dependent in dependent_names {
        if conditionally_required.contains(dependent) || always_required.contains(dependent) {
            continue;
        }
        if let Some(dependent_name) = dependent.as_str() {
            let reason = format!("is no longer required when {name} is present");
            incompatibilities.push(Incompatibility::for_property(dependent_name, &reason));
        }
    }
    incompatibilities
}

/// The rules of one schema for the properties of an object, for lookup by property name.
struct PropertyRules<'a> {
    schema: &'a Value,
    required_names: BTreeSet<&'a str>,
    /// For each entry of `patternProperties`, a matcher for names, and the subschema.
    patterns: Vec<(PatternMatcher, &'a Value)>,
}

impl<'a> PropertyRules<'a> {
    fn new(schema: &'a Value) -> Self {
        let required_names = get_array(schema, "required")
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let mut patterns = Vec::new();
        for (pattern, subschema) in iter_members(schema, "patternProperties") {
            if let Some(matcher) = PatternMatcher::compile(pattern) {
                patterns.push((matcher, subschema));
            }
        }
        Self {
            schema,
            required_names,
            patterns,
        }
    }

    fn is_required(&self, name: &str) -> bool {
        self.required_names.contains(name)
    }

    /// Returns whether `properties` has an entry for `name`.
    fn is_declared(&self, name: &str) -> bool {
        get_member(self.schema, "properties", name).is_some()
    }

    /// Returns whether `name` is declared here and an additional property in `old_rules`.
    fn adds_property(&self, name: &str, old_rules: &Self) -> bool {
        self.is_declared(name) && old_rules.list_explicit_schemas(name).is_empty()
    }

    /// Lists the subschemas for `name` in `properties` and `patternProperties`.
    fn list_explicit_schemas(&self, name: &str) -> Vec<&'a Value> {
        let mut schemas = Vec::new();
        schemas.extend(get_member(self.schema, "properties", name));
        for (matcher, subschema) in &self.patterns {
            if matcher.is_match(name) {
                schemas.push(subschema);
            }
        }
        schemas
    }

    /// Lists the explicit subschemas for `name`, or `additionalProperties` if there are none.
    fn list_applicable_schemas(&self, name: &str) -> Vec<&'a Value> {
        let mut schemas = self.list_explicit_schemas(name);
        if schemas.is_empty() {
            schemas.push(get_subschema(self.schema, "additionalProperties"));
        }
        schemas
    }
}
