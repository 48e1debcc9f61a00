//! Converts a schema of a later draft, or of OpenAPI, to the Draft 7 schema with the same meaning.
//!
//! `document` finds the subschemas, their dialects and the targets of their references. `checks`
//! rejects what would be ignored, and decides whether the schema is already plain Draft 7. If it is
//! not, `writer` builds the result, in which every reference is a JSON Pointer from the root.

mod arrays;
mod checks;
mod document;
mod evaluation;
mod keywords;
mod nullable;
mod objects;
mod references;
mod scalars;
mod spelling;
#[cfg(test)]
mod tests;
mod writer;

use serde_json::Value;

use self::document::Document;
pub use self::keywords::{Container, get_container};
use super::{build_schema_error, serialize_within_limit};
use crate::error::Result;

/// Limits the nesting of a converted schema, so that a parser with a limit of 128 can read it from
/// an API response.
const MAX_JSON_DEPTH: usize = 120;

/// Converts `schema` to Draft 7 in place. A plain Draft 7 schema is not modified.
///
/// Fails if a keyword is misspelt, or if a constraint has no exact equivalent.
pub fn convert_to_draft_7(schema: &mut Value) -> Result<()> {
    serialize_within_limit(schema)?;
    let document = Document::scan(schema)?;
    checks::check_keywords(&document)?;
    if !checks::needs_conversion(&document)? {
        return Ok(());
    }

    let converted = writer::write_document(&document)?;
    if measure_json_depth(&converted) > MAX_JSON_DEPTH {
        return Err(build_schema_error(&format!(
            "has more than {MAX_JSON_DEPTH} levels of nesting after conversion to Draft 7"
        )));
    }
    *schema = converted;
    Ok(())
}

fn measure_json_depth(value: &Value) -> usize {
    let child_depth = match value {
        Value::Array(items) => items.iter().map(measure_json_depth).max(),
        Value::Object(members) => members.values().map(measure_json_depth).max(),
        _ => return 0,
    };
    1 + child_depth.unwrap_or(0)
}
