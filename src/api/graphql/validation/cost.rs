//! Limits the estimated work of an operation: its cost, its database queries and its arguments.
//!
//! Each estimate assumes that every page is full. The arithmetic saturates, because nested page
//! sizes multiply.

use apollo_compiler::ast::Value;
use apollo_compiler::executable::Field;
use apollo_compiler::response::{JsonMap, JsonValue};

use super::argument_size::ArgumentSizes;
use super::collection::{CollectedField, CollectedObject};
use super::field_costs::{FieldKind, estimate_list_length};
use crate::error::{Error, Result};
use crate::pagination::{DEFAULT_LIMIT, MAX_LIMIT};

/// The limit on an operation's cost: the sum over every field that the response can contain.
const MAX_COST: u128 = 250_000;
/// The limit on database queries that no loader batches. It allows one for each item of the largest
/// page, and a few more.
const MAX_UNBATCHED_QUERIES: u128 = 110;
/// The limit on the size that aliases and lists add to a request by repeating its arguments.
const MAX_REPEATED_ARGUMENT_MEBIBYTES: u128 = 4;
/// A long alias adds to a field's cost, because the response repeats it for each list item.
const RESPONSE_KEY_BYTES_PER_COST_UNIT: usize = 32;

/// Checks the operation that selects `root`. `query_bytes` is the length of the query text.
pub fn check_operation(
    root: &CollectedObject<'_>,
    variables: &JsonMap,
    query_bytes: usize,
) -> Result<()> {
    let mut estimate = WorkEstimate {
        variables,
        argument_sizes: ArgumentSizes::new(variables),
        cost: 0,
        unbatched_query_count: 0,
        argument_bytes: 0,
    };
    estimate.add_object(root, 1, None);

    if estimate.cost > MAX_COST {
        return Err(Error::LimitExceeded(format!(
            "Query has a cost of {}, which exceeds the cost limit of {MAX_COST}. Nested page sizes \
             multiply, so use smaller limit arguments or fewer aliases",
            estimate.cost
        )));
    }
    if estimate.unbatched_query_count > MAX_UNBATCHED_QUERIES {
        return Err(Error::LimitExceeded(format!(
            "Query needs up to {} database queries, which exceeds the limit of \
             {MAX_UNBATCHED_QUERIES}. A field with arguments inside a list can need one for each \
             item, so use smaller limit arguments or fewer aliases",
            estimate.unbatched_query_count
        )));
    }
    let request_bytes = query_bytes + estimate.argument_sizes.measure_variables();
    let repeated_bytes = estimate
        .argument_bytes
        .saturating_sub(request_bytes as u128);
    if repeated_bytes > MAX_REPEATED_ARGUMENT_MEBIBYTES << 20 {
        return Err(Error::LimitExceeded(format!(
            "Query repeats {repeated_bytes} bytes of arguments through aliases and lists, which \
             exceeds the limit of {MAX_REPEATED_ARGUMENT_MEBIBYTES} MiB"
        )));
    }
    Ok(())
}

/// The totals over all resolver calls of an operation.
struct WorkEstimate<'a> {
    variables: &'a JsonMap,
    argument_sizes: ArgumentSizes<'a>,
    cost: u128,
    unbatched_query_count: u128,
    argument_bytes: u128,
}

impl WorkEstimate<'_> {
    /// Adds the work for `object_count` objects. If they are pages, `page_size` is their length.
    fn add_object(
        &mut self,
        object: &CollectedObject<'_>,
        object_count: u128,
        page_size: Option<u128>,
    ) {
        for collected in &object.fields {
            self.add_resolver_calls(object.type_name, collected.field, object_count);
            self.add_subselections(collected, object_count, page_size);
        }
    }

    fn add_resolver_calls(&mut self, type_name: &str, field: &Field, call_count: u128) {
        let kind = FieldKind::classify(type_name, field);
        let response_key_cost = field.response_key().len() / RESPONSE_KEY_BYTES_PER_COST_UNIT;
        let cost = call_count.saturating_mul(kind.get_cost() + response_key_cost as u128);
        self.cost = self.cost.saturating_add(cost);

        if kind.makes_own_query() {
            self.unbatched_query_count = self.unbatched_query_count.saturating_add(call_count);
        }

        let bytes_per_call = self.argument_sizes.measure_arguments(field) as u128;
        let argument_bytes = call_count.saturating_mul(bytes_per_call);
        self.argument_bytes = self.argument_bytes.saturating_add(argument_bytes);
    }

    /// Adds the work for the objects that `call_count` calls of a resolver return.
    fn add_subselections(
        &mut self,
        collected: &CollectedField<'_>,
        call_count: u128,
        parent_page_size: Option<u128>,
    ) {
        let field = collected.field;
        let objects_per_call = if field.ty().is_list() {
            parent_page_size.unwrap_or_else(|| estimate_list_length(field))
        } else {
            1
        };
        let object_count = call_count.saturating_mul(objects_per_call);
        let page_size = self.get_page_size(field);
        for object in &collected.possible_objects {
            self.add_object(object, object_count, page_size);
        }
    }

    /// Returns the page size that `field` requests, or `None` if the field is not paginated.
    fn get_page_size(&self, field: &Field) -> Option<u128> {
        field.definition.argument_by_name("limit")?;

        let argument = field.specified_argument_by_name("limit");
        let limit = match argument.map(AsRef::as_ref) {
            Some(Value::Variable(name)) => {
                let value = self.variables.get(name.as_str());
                value.and_then(JsonValue::as_i64)
            }
            Some(literal) => literal.to_i32().map(i64::from),
            None => None,
        };
        let limit = limit.unwrap_or(DEFAULT_LIMIT.into());

        // The resolver rejects an out-of-range limit with a specific error, and fetches nothing.
        let is_in_range = (1..=MAX_LIMIT.into()).contains(&limit);
        Some(if is_in_range { limit as u128 } else { 1 })
    }
}
