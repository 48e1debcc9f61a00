mod conversions;
mod properties;
mod rejections;
mod strategies;

use serde_json::Value;

use super::convert_to_draft_7;
use crate::catalog::PayloadSchema;
use crate::error::Result;

const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";
const DRAFT_2020: &str = "https://json-schema.org/draft/2020-12/schema";

/// Converts and compiles `schema` as registration does, and checks that conversion is idempotent.
#[track_caller]
fn register_schema(schema: &Value) -> Result<PayloadSchema> {
    let mut converted = schema.clone();
    convert_to_draft_7(&mut converted)?;
    let compiled = PayloadSchema::compile(&converted)?;

    convert_to_draft_7(&mut converted).unwrap();
    assert_eq!(converted.to_string(), compiled.as_json_text());
    Ok(compiled)
}

fn is_valid(schema: &PayloadSchema, payload: &Value) -> bool {
    let violations = schema.validate_payload(&payload.to_string()).unwrap();
    violations.is_empty()
}
