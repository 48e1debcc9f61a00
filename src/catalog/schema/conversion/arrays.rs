//! Converts the keywords that apply subschemas to an array.

use serde_json::Value;

use super::document::{Dialect, Subschema};
use super::evaluation::Evaluator;
use super::keywords::{Container, get_elements};
use super::writer::{Output, Writer};
use crate::error::Result;

const UNEVALUATED: &str = "unevaluatedItems";

/// The subschemas for the items of an array, in either the Draft 7 or the 2020-12 syntax.
struct ItemSchemas<'a> {
    /// An array with one subschema for each of the first items.
    tuple: Option<&'a Value>,
    /// The subschema for the items after those.
    rest: Option<&'a Value>,
}

impl<'a> ItemSchemas<'a> {
    fn read(schema: &'a Value) -> Self {
        if schema["items"].is_array() {
            return Self {
                tuple: schema.get("items"),
                rest: schema.get("additionalItems"),
            };
        }
        Self {
            tuple: schema.get("prefixItems"),
            rest: schema.get("items"),
        }
    }

    fn get_tuple_length(&self) -> usize {
        self.tuple.and_then(Value::as_array).map_or(0, Vec::len)
    }
}

impl<'a> Writer<'a> {
    pub fn write_array_keywords(
        &mut self,
        source: &'a Subschema<'a>,
        output: &mut Output,
    ) -> Result<()> {
        check_tuple_syntax(source)?;
        let mut items = ItemSchemas::read(source.value);
        let mut tuple_length = items.get_tuple_length();
        if let Some(schema) = source.value.get(UNEVALUATED)
            && schema != true
            && let Some(evaluated_count) = self.count_evaluated_items(source)?
        {
            self.charge_steps(evaluated_count)?;
            tuple_length = evaluated_count;
            items.rest = Some(schema);
        }

        let mut rest_keyword = "items";
        if tuple_length > 0 {
            let location = output.location.join("items");
            let tuple = items.tuple.unwrap_or(&Value::Null);
            let mut schemas = self.write_container(Container::Array, tuple, location)?;
            if let Value::Array(schemas) = &mut schemas {
                schemas.resize(tuple_length, Value::Bool(true));
            }
            output.keywords.insert("items".into(), schemas);
            rest_keyword = "additionalItems";
        }
        if let Some(rest) = items.rest {
            let schema = self.write_schema(rest, output.location.join(rest_keyword))?;
            output.keywords.insert(rest_keyword.into(), schema);
        }

        if requires_contained_item(source)? {
            self.write_keyword(source, "contains", output)?;
        }
        Ok(())
    }

    /// Returns how many leading items the subschemas of `source` evaluate, or `None` for all items.
    fn count_evaluated_items(&mut self, source: &'a Subschema<'a>) -> Result<Option<usize>> {
        let evaluators = self.list_evaluators(source, UNEVALUATED)?;
        let mut unconditional_count = 0;
        for evaluator in &evaluators {
            if evaluator.conditions.is_empty() {
                unconditional_count = unconditional_count.max(count_leading_items(evaluator));
            }
        }
        if unconditional_count == usize::MAX {
            return Ok(None);
        }

        for evaluator in &evaluators {
            if count_leading_items(evaluator) > unconditional_count {
                let cause = "it depends on the items of an alternative or a condition";
                return Err(source.build_inexact_error(UNEVALUATED, cause));
            }
            // Since 2020-12, the items that match `contains` count as evaluated.
            if evaluator.get_effective_schema().get("contains").is_some()
                && source.dialect != Dialect::Draft2019
            {
                return Err(source.build_inexact_error(UNEVALUATED, "it depends on contains"));
            }
        }
        Ok(Some(unconditional_count))
    }
}

/// Returns how many leading items the keywords of `evaluator` evaluate: `usize::MAX` for all.
fn count_leading_items(evaluator: &Evaluator) -> usize {
    let schema = evaluator.get_effective_schema();
    let items = ItemSchemas::read(schema);
    if items.rest.is_some() || (evaluator.depth > 0 && schema.get(UNEVALUATED).is_some()) {
        return usize::MAX;
    }
    items.get_tuple_length()
}

/// Rejects a mix of the two tuple syntaxes, of which either draft would ignore a part.
fn check_tuple_syntax(source: &Subschema) -> Result<()> {
    let schema = source.value;
    if get_elements(schema, "prefixItems").is_empty() {
        return Ok(());
    }
    if schema["items"].is_array() {
        return Err(source.build_error("items", "must be one schema next to prefixItems"));
    }
    if schema.get("additionalItems").is_some() {
        let reason = "has no effect next to prefixItems. Use \"items\"";
        return Err(source.build_error("additionalItems", reason));
    }
    Ok(())
}

/// Returns whether `contains` must match an item. Fails if it must match another number of items.
fn requires_contained_item(source: &Subschema) -> Result<bool> {
    if source.value.get("contains").is_none() {
        return Ok(false);
    }
    let cause = "Draft 7 cannot count the items that match contains";
    if source.value.get("maxContains").is_some() {
        return Err(source.build_inexact_error("maxContains", cause));
    }
    let min_count = source.value["minContains"].as_f64().unwrap_or(1.0);
    if min_count > 1.0 {
        return Err(source.build_inexact_error("minContains", cause));
    }
    Ok(min_count > 0.0)
}
