//! Limits how deeply subschemas nest on one payload value, so that validation cannot overflow the
//! stack.
//!
//! Recursion through `properties` or `items` is bounded by the depth of the payload. Recursion
//! through in-place keywords, such as `$ref` and `allOf`, stays on one value and has no such bound.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use super::{SchemaIndex, build_schema_error};
use crate::error::Result;

/// The maximum length of a chain of subschemas that apply to the same value.
pub const MAX_IN_PLACE_DEPTH: usize = 64;

/// Rejects a schema with a cycle of in-place subschemas, or a chain above `MAX_IN_PLACE_DEPTH`.
pub fn check_depth(index: &SchemaIndex) -> Result<()> {
    let mut heights = HashMap::new();
    for schema in index.subschemas() {
        measure_height(index, schema, 0, &mut heights)?;
    }
    Ok(())
}

/// Returns the length of the longest in-place chain that starts at `schema`, memoized in `heights`.
///
/// `depth` is the length of the chain that leads to `schema`. A cycle increases it until the limit
/// is exceeded.
fn measure_height<'a>(
    index: &SchemaIndex<'a>,
    schema: &'a Value,
    depth: usize,
    heights: &mut HashMap<*const Value, usize>,
) -> Result<usize> {
    let cached_height = heights.get(&ptr::from_ref(schema)).copied();
    if depth + cached_height.unwrap_or(1) > MAX_IN_PLACE_DEPTH {
        let pointer = index.get_pointer(schema).unwrap_or_default();
        return Err(build_schema_error(&format!(
            "has a cycle of $refs that never descends into the payload, or applies more than \
             {MAX_IN_PLACE_DEPTH} nested subschemas to one value, at \"{pointer}\""
        )));
    }
    if let Some(height) = cached_height {
        return Ok(height);
    }

    let mut height = 1;
    for child in list_in_place_subschemas(index, schema) {
        let child_height = measure_height(index, child, depth + 1, heights)?;
        height = height.max(child_height + 1);
    }
    heights.insert(schema, height);
    Ok(height)
}

/// Lists the direct subschemas that apply to the same value as `schema`.
fn list_in_place_subschemas<'a>(index: &SchemaIndex<'a>, schema: &'a Value) -> Vec<&'a Value> {
    if schema["$ref"].is_string() {
        return index.get_ref_target(schema).into_iter().collect();
    }
    let mut subschemas = Vec::new();
    for keyword in ["allOf", "anyOf", "oneOf"] {
        if let Some(branches) = schema[keyword].as_array() {
            subschemas.extend(branches);
        }
    }
    for keyword in ["not", "if", "then", "else"] {
        subschemas.extend(schema.get(keyword));
    }
    if let Some(dependencies) = schema["dependencies"].as_object() {
        subschemas.extend(dependencies.values());
    }
    subschemas
}
