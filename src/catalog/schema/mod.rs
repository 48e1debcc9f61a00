//! Compiles the JSON Schema of a payload and validates payloads against it.

mod backtracking;
mod budget;
mod budgeted_json;
mod conversion;
mod depth;
mod index;
mod offset;
mod pattern;
#[cfg(test)]
pub mod property_testing;
mod repeated_keys;
mod union;
mod violation;

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::json::{JsonText, JsonTextDocument};
use jsonschema::{Draft, PatternOptions, ValidationError, Validator, formats};
use serde_json::Value;

use self::budget::{MAX_CPU_TIME, run_with_budget};
use self::budgeted_json::{Budgeted, BudgetedJson};
pub use self::conversion::{Container, convert_to_draft_7, get_container};
pub use self::index::{SchemaIndex, is_meta_schema};
pub use self::pattern::PatternMatcher;
pub use self::violation::Violation;
use crate::error::{Error, Result};
use crate::text;

/// The stack size that a thread needs to validate payloads.
///
/// The recursion depth is the nesting depth of the payload times the number of nested subschemas
/// that apply to one value, which the `depth` module limits.
pub const VALIDATION_STACK_BYTES: usize = 64 << 20;
const MAX_SCHEMA_BYTES: usize = 512 << 10;
/// Limits the violations reported for one payload, to keep the error response small.
const MAX_VIOLATIONS: usize = 100;
/// Limits regex backtracking for each name that `patternProperties` matches. The `backtracking`
/// module matches the `pattern` keyword.
const MAX_BACKTRACKS: usize = 2000;

type PayloadValidator = Validator<BudgetedJson>;

/// A Draft 7 schema: its JSON text and its compiled validator.
pub struct PayloadSchema {
    text: String,
    /// Compiled on first use, so that event types that are never published cost no compilation.
    validator: OnceLock<Result<PayloadValidator>>,
}

impl PayloadSchema {
    /// Validates and compiles a schema that a client supplied.
    pub fn compile(schema: &Value) -> Result<Self> {
        let text = serialize_within_limit(schema)?;
        jsonschema::draft7::meta::validate(schema).map_err(|error| convert_draft_error(&error))?;
        let index = SchemaIndex::build(schema)?;
        depth::check_depth(&index)?;
        let validator = compile_validator(schema, &index)?;
        Ok(Self {
            text,
            validator: OnceLock::from(Ok(validator)),
        })
    }

    /// Wraps the JSON text of a schema that was validated before it was stored.
    pub fn from_stored_text(text: String) -> Self {
        Self {
            text,
            validator: OnceLock::new(),
        }
    }

    /// Returns the schema as JSON text.
    pub fn as_json_text(&self) -> &str {
        &self.text
    }

    /// Parses the schema's text. The result is not cached, because it takes several times the memory.
    pub fn parse_json(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(Error::internal)
    }

    /// Validates the JSON text `payload` and returns its violations. The list is empty if the
    /// payload is valid. Fails if it is not JSON.
    pub fn validate_payload(&self, payload: &str) -> serde_json::Result<Vec<Violation>> {
        let document = JsonText::parse(payload.as_bytes())?;
        let validator = match self.validator.get_or_init(|| self.compile_text()) {
            Ok(validator) => validator,
            Err(error) => {
                let message = format!("the stored schema must be registered again: {error}");
                return Ok(vec![Violation::at_root(message)]);
            }
        };
        if !repeated_keys::has_repeated_key(payload, &document) {
            return Ok(validate_documents(validator, [document]));
        }

        let variants = match repeated_keys::list_variants(&serde_json::from_str(payload)?) {
            Ok(variants) => variants,
            Err(violation) => return Ok(vec![violation]),
        };
        let documents = variants.iter().map(|variant| {
            JsonText::parse(variant.as_bytes()).expect("a variant of a JSON text is JSON")
        });
        Ok(validate_documents(validator, documents))
    }

    fn compile_text(&self) -> Result<PayloadValidator> {
        let schema = self.parse_json()?;
        // The index only locates patterns, so a stored schema does not depend on it.
        let index = SchemaIndex::build(&schema).unwrap_or_default();
        compile_validator(&schema, &index)
    }
}

/// Returns `schema` as JSON text, or an error if that exceeds `MAX_SCHEMA_BYTES`.
fn serialize_within_limit(schema: &Value) -> Result<String> {
    let text = schema.to_string();
    if text.len() > MAX_SCHEMA_BYTES {
        return Err(build_size_error());
    }
    Ok(text)
}

fn build_size_error() -> Error {
    Error::LimitExceeded(format!(
        "payloadSchema exceeds the limit of {} KiB",
        MAX_SCHEMA_BYTES >> 10
    ))
}

/// Validates `documents` within one budget, and returns the violations of the first invalid one.
fn validate_documents<'a>(
    validator: &PayloadValidator,
    documents: impl IntoIterator<Item = JsonTextDocument<'a>>,
) -> Vec<Violation> {
    // `is_valid` builds no errors, so it can stay within the budget where listing them cannot.
    let find_invalid = || {
        let mut documents = documents.into_iter();
        documents.find(|document| !validator.is_valid(Budgeted::from_document(document)))
    };
    match run_with_budget(find_invalid) {
        Some(None) => Vec::new(),
        Some(Some(document)) => collect_violations(validator, &document),
        None => vec![Violation::at_root(format!(
            "validation timed out after {} s of CPU time, or exceeded the limits of regex \
             backtracking: simplify the schema's patterns and alternatives",
            MAX_CPU_TIME.as_secs()
        ))],
    }
}

/// Lists the violations of a payload that is known to be invalid. The list is never empty.
///
/// If listing them exceeds the budget, it falls back to the first violation, and then to a generic
/// one.
fn collect_violations(validator: &PayloadValidator, payload: &JsonTextDocument) -> Vec<Violation> {
    let list_all = || -> Vec<Violation> {
        let errors = validator.iter_errors(Budgeted::from_document(payload));
        errors
            .flat_map(|error| Violation::list_from_error(&error))
            .take(MAX_VIOLATIONS)
            .collect()
    };
    let list_first = || match validator.validate(Budgeted::from_document(payload)) {
        Ok(()) => Vec::new(),
        Err(error) => Violation::list_from_error(&error),
    };
    match run_with_budget(list_all).or_else(|| run_with_budget(list_first)) {
        Some(violations) if !violations.is_empty() => violations,
        _ => vec![Violation::at_root(
            "value does not match the schema, with too many violations to list".to_owned(),
        )],
    }
}

/// Compiles `schema` as Draft 7, with formats enforced and without network access.
fn compile_validator(schema: &Value, index: &SchemaIndex) -> Result<PayloadValidator> {
    let schema = backtracking::substitute_keyword(schema, index);
    jsonschema::options_for::<BudgetedJson>()
        .with_draft(Draft::Draft7)
        .should_validate_formats(true)
        // Only later drafts define these two, but an author who uses one expects it to be enforced.
        .with_format("uuid", formats::is_valid_uuid)
        .with_format("duration", formats::is_valid_duration)
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
        .with_keyword(backtracking::KEYWORD, backtracking::compile_keyword)
        .offline()
        .build(&schema)
        .map_err(|error| convert_draft_error(&error))
}

/// Converts an error from meta-schema validation or compilation to an input error.
fn convert_draft_error(error: &ValidationError) -> Error {
    let pointer = text::truncate(error.instance_path().as_str());
    let mut cause = text::truncate(&error.to_string());
    if let ValidationErrorKind::Format { format } = error.kind()
        && format == "regex"
        && let Some(pattern) = error.instance().as_str()
        && let Some(engine_error) = pattern::describe_engine_error(pattern)
    {
        cause = format!("{cause}: {}", text::truncate(&engine_error));
    }
    Error::invalid_input(
        "payloadSchema",
        format!("payloadSchema is not valid Draft 7 at \"{pointer}\": {cause}"),
    )
}

/// Builds an input error whose message is `payloadSchema` followed by `reason`.
fn build_schema_error(reason: &str) -> Error {
    let message = text::truncate(&format!("payloadSchema {reason}"));
    Error::invalid_input("payloadSchema", message)
}
