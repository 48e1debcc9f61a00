//! Converts the keywords that apply subschemas to an object.

use std::collections::{BTreeMap, BTreeSet};

use jsonschema::paths::Location;
use serde_json::{Map, Value, json};

use super::checks::convert_pattern;
use super::document::Subschema;
use super::evaluation::{Condition, Evaluator, combine_schemas};
use super::keywords::iter_members;
use super::writer::{Output, Writer};
use crate::catalog::schema::PatternMatcher;
use crate::error::Result;

const UNEVALUATED: &str = "unevaluatedProperties";
const STEPS_PER_COMPILED_PATTERN: usize = 100;

/// Lists of conditions, of which all in any one list must hold.
type Alternatives<'a, 'b> = Vec<&'b [Condition<'a>]>;

/// The properties that the subschemas of one schema evaluate.
#[derive(Default)]
struct EvaluatedProperties<'a, 'b> {
    names: BTreeMap<&'a str, Alternatives<'a, 'b>>,
    /// The patterns whose matches are always evaluated.
    patterns: BTreeSet<String>,
    /// When every property is evaluated.
    all: Alternatives<'a, 'b>,
}

impl<'a> Writer<'a> {
    pub fn write_object_keywords(
        &mut self,
        source: &'a Subschema<'a>,
        output: &mut Output,
    ) -> Result<()> {
        for keyword in ["properties", "additionalProperties", "propertyNames"] {
            self.write_keyword(source, keyword, output)?;
        }
        for (pattern, schema) in iter_members(&source.value["patternProperties"]) {
            let pattern = convert_pattern(source, "patternProperties", pattern)?;
            self.write_member("patternProperties", &pattern, output, |writer, location| {
                writer.write_schema(schema, location)
            })?;
        }
        for keyword in ["dependencies", "dependentRequired", "dependentSchemas"] {
            for (name, dependency) in iter_members(&source.value[keyword]) {
                self.write_member("dependencies", name, output, |writer, location| {
                    writer.write_schema(dependency, location)
                })?;
            }
        }
        self.write_unevaluated_properties(source, output)
    }

    /// Adds the result of `write` as the member `name` of `keyword`, or in a new branch of `allOf`
    /// if that member exists.
    fn write_member(
        &mut self,
        keyword: &str,
        name: &str,
        output: &mut Output,
        write: impl FnOnce(&mut Self, Location) -> Result<Value>,
    ) -> Result<()> {
        if output.get_members_mut(keyword).contains_key(name) {
            let location = output.locate_next_conjunct().join(keyword).join(name);
            let member = write(self, location)?;
            output.push_conjunct(json!({ keyword: { name: member } }));
        } else {
            let member = write(self, output.location.join(keyword).join(name))?;
            output.get_members_mut(keyword).insert(name.into(), member);
        }
        Ok(())
    }

    /// Writes `unevaluatedProperties` as `additionalProperties`, next to a declaration of every
    /// property that a subschema can evaluate.
    fn write_unevaluated_properties(
        &mut self,
        source: &'a Subschema<'a>,
        output: &mut Output,
    ) -> Result<()> {
        if source
            .value
            .get(UNEVALUATED)
            .is_none_or(|schema| schema == true)
        {
            return Ok(());
        }
        let evaluators = self.list_evaluators(source, UNEVALUATED)?;
        if evaluators
            .iter()
            .any(|evaluator| evaluator.conditions.is_empty() && evaluates_all_properties(evaluator))
        {
            return Ok(());
        }
        let evaluated = self.collect_evaluated_properties(source, &evaluators)?;
        if evaluated.all.is_empty() {
            return self.write_additional_properties(source, &evaluated, output);
        }

        let mut branches = self.build_alternatives(&evaluated.all)?;
        let mut branch = Output {
            keywords: Map::new(),
            location: output
                .locate_next_conjunct()
                .join("anyOf")
                .join(branches.len()),
        };
        self.write_additional_properties(source, &evaluated, &mut branch)?;
        branches.push(Value::Object(branch.keywords));
        output.push_conjunct(json!({ "anyOf": branches }));
        Ok(())
    }

    fn collect_evaluated_properties<'b>(
        &mut self,
        source: &Subschema,
        evaluators: &'b [Evaluator<'a>],
    ) -> Result<EvaluatedProperties<'a, 'b>> {
        let mut evaluated = EvaluatedProperties::default();
        let mut conditional_patterns = BTreeSet::new();
        for evaluator in evaluators {
            let conditions = evaluator.conditions.as_slice();
            let schema = evaluator.get_effective_schema();
            if evaluates_all_properties(evaluator) {
                evaluated.all.push(conditions);
                continue;
            }
            for (name, _) in iter_members(&schema["properties"]) {
                self.charge_name(name)?;
                evaluated.names.entry(name).or_default().push(conditions);
            }
            for (pattern, _) in iter_members(&schema["patternProperties"]) {
                self.charge_name(pattern)?;
                let pattern = convert_pattern(evaluator.source, "patternProperties", pattern)?;
                if conditions.is_empty() {
                    evaluated.patterns.insert(pattern.into_owned());
                } else {
                    conditional_patterns.insert(pattern.into_owned());
                }
            }
        }
        if !conditional_patterns.is_subset(&evaluated.patterns) {
            let cause = "it depends on patternProperties in an alternative or a condition";
            return Err(source.build_inexact_error(UNEVALUATED, cause));
        }
        Ok(evaluated)
    }

    /// Declares the `evaluated` properties, and constrains the others.
    ///
    /// A property that only some alternatives evaluate gets a dependency: if it is present, one of
    /// those alternatives must match, or else it must match `unevaluatedProperties`.
    fn write_additional_properties(
        &mut self,
        source: &Subschema<'a>,
        evaluated: &EvaluatedProperties<'a, '_>,
        output: &mut Output,
    ) -> Result<()> {
        let unevaluated_schema = &source.value[UNEVALUATED];
        let location = output.location.join("additionalProperties");
        let schema = self.write_schema(unevaluated_schema, location)?;
        output
            .keywords
            .insert("additionalProperties".into(), schema);

        let mut matchers = Vec::new();
        for pattern in &evaluated.patterns {
            self.charge_steps(STEPS_PER_COMPILED_PATTERN + evaluated.names.len())?;
            matchers.extend(PatternMatcher::compile(pattern));
            let patterns = output.get_members_mut("patternProperties");
            patterns.entry(pattern).or_insert(Value::Bool(true));
        }
        for (&name, alternatives) in &evaluated.names {
            let properties = output.get_members_mut("properties");
            properties.entry(name).or_insert(Value::Bool(true));
            if alternatives.iter().any(|conditions| conditions.is_empty())
                || matchers.iter().any(|matcher| matcher.is_match(name))
            {
                continue;
            }
            let mut branches = self.build_alternatives(alternatives)?;
            if unevaluated_schema != false {
                let reference = self.build_reference(unevaluated_schema)?;
                branches.push(json!({ "properties": { name: reference } }));
            }
            self.write_member("dependencies", name, output, |_, _| {
                Ok(combine_schemas("anyOf", branches))
            })?;
        }
        Ok(())
    }

    fn build_alternatives(&mut self, alternatives: &Alternatives<'a, '_>) -> Result<Vec<Value>> {
        alternatives
            .iter()
            .map(|conditions| self.build_conjunction(conditions))
            .collect()
    }
}

fn evaluates_all_properties(evaluator: &Evaluator) -> bool {
    let schema = evaluator.get_effective_schema();
    schema.get("additionalProperties").is_some()
        || (evaluator.depth > 0 && schema.get(UNEVALUATED).is_some())
}
