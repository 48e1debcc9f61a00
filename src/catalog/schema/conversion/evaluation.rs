//! Lists the subschemas whose results `unevaluatedProperties` and `unevaluatedItems` depend on.

use serde_json::{Value, json};

use super::document::Subschema;
use super::keywords::{get_elements, iter_members};
use super::references::Target;
use super::writer::Writer;
use crate::catalog::schema::depth::MAX_IN_PLACE_DEPTH;
use crate::error::{Error, Result};

/// Limits the work for one document, because references can multiply it exponentially.
const MAX_STEPS: usize = 200_000;

/// A fact about a value that decides whether a subschema applies to it.
#[derive(Clone, Copy)]
pub enum Condition<'a> {
    Matches(&'a Value),
    Fails(&'a Value),
    HasProperty(&'a str),
}

/// A subschema that applies to the same value as the schema with the `unevaluated*` keyword.
pub struct Evaluator<'a> {
    pub source: &'a Subschema<'a>,
    /// What must all hold for its properties or items to count as evaluated. Empty if they always
    /// count.
    pub conditions: Vec<Condition<'a>>,
    /// The number of applicators and references that lead to it.
    pub depth: usize,
}

impl<'a> Evaluator<'a> {
    /// Returns the subschema, or one without keywords if they are ignored siblings of a `$ref`.
    pub fn get_effective_schema(&self) -> &'a Value {
        if self.source.ignores_ref_siblings() {
            return &Value::Bool(true);
        }
        self.source.value
    }
}

impl<'a> Writer<'a> {
    /// Lists `source` and the subschemas that apply to the same value. `keyword` is for errors.
    pub fn list_evaluators(
        &mut self,
        source: &'a Subschema<'a>,
        keyword: &str,
    ) -> Result<Vec<Evaluator<'a>>> {
        let mut evaluators = vec![Evaluator {
            source,
            conditions: Vec::new(),
            depth: 0,
        }];
        let mut index = 0;
        while let Some(parent) = evaluators.get(index) {
            if parent.depth >= MAX_IN_PLACE_DEPTH {
                let cause = "its subschemas form a cycle, or are nested too deeply";
                return Err(source.build_inexact_error(keyword, cause));
            }
            let mut children = Vec::new();
            for target in self.document.list_targets(parent.source)? {
                let Target::Local(schema) = target else {
                    let cause = "it depends on a reference to the meta-schema";
                    return Err(source.build_inexact_error(keyword, cause));
                };
                children.push((schema, None));
            }
            children.extend(list_applied_subschemas(parent.get_effective_schema()));

            let parent_conditions = parent.conditions.clone();
            let depth = parent.depth + 1;
            self.charge_steps(children.len() * depth)?;
            for (schema, condition) in children {
                if let Some(child) = self.document.find_subschema(schema) {
                    let mut conditions = parent_conditions.clone();
                    conditions.extend(condition);
                    evaluators.push(Evaluator {
                        source: child,
                        conditions,
                        depth,
                    });
                }
            }
            index += 1;
        }
        Ok(evaluators)
    }

    /// Builds a schema that accepts an object if all `conditions` hold for it.
    pub fn build_conjunction(&mut self, conditions: &[Condition<'a>]) -> Result<Value> {
        self.charge_steps(conditions.len())?;
        let mut schemas = Vec::new();
        for condition in conditions {
            schemas.push(match *condition {
                Condition::Matches(schema) => self.build_reference(schema)?,
                Condition::Fails(schema) => json!({ "not": self.build_reference(schema)? }),
                Condition::HasProperty(name) => {
                    self.charge_name(name)?;
                    json!({ "required": [name] })
                }
            });
        }
        Ok(combine_schemas("allOf", schemas))
    }

    /// Charges for copying a property name or a pattern.
    pub fn charge_name(&mut self, name: &str) -> Result<()> {
        self.charge_steps(1 + name.len() / 16)
    }

    pub fn charge_steps(&mut self, step_count: usize) -> Result<()> {
        self.evaluation_steps += step_count;
        if self.evaluation_steps > MAX_STEPS {
            return Err(Error::LimitExceeded(format!(
                "Converting the unevaluatedProperties and unevaluatedItems of payloadSchema to \
                 Draft 7 exceeds the limit of {MAX_STEPS} steps"
            )));
        }
        Ok(())
    }
}

/// Combines `schemas` under `keyword`, unless there is only one.
pub fn combine_schemas(keyword: &str, mut schemas: Vec<Value>) -> Value {
    if schemas.len() == 1 {
        return schemas.remove(0);
    }
    json!({ keyword: schemas })
}

/// Lists the direct subschemas that evaluate the same value as `schema`, each with its condition.
fn list_applied_subschemas(schema: &Value) -> Vec<(&Value, Option<Condition<'_>>)> {
    let mut subschemas = Vec::new();
    for branch in get_elements(schema, "allOf") {
        subschemas.push((branch, None));
    }
    for keyword in ["anyOf", "oneOf"] {
        for branch in get_elements(schema, keyword) {
            subschemas.push((branch, Some(Condition::Matches(branch))));
        }
    }
    if let Some(if_schema) = schema.get("if") {
        for (keyword, condition) in [
            ("if", Condition::Matches(if_schema)),
            ("then", Condition::Matches(if_schema)),
            ("else", Condition::Fails(if_schema)),
        ] {
            if let Some(branch) = schema.get(keyword) {
                subschemas.push((branch, Some(condition)));
            }
        }
    }
    for keyword in ["dependentSchemas", "dependencies"] {
        for (name, dependency) in iter_members(&schema[keyword]) {
            subschemas.push((dependency, Some(Condition::HasProperty(name))));
        }
    }
    subschemas
}
