//! Converts the constraints that contain no subschema.

use serde_json::{Value, json};

use super::checks::convert_pattern;
use super::document::{Dialect, Subschema};
use super::keywords::PYDANTIC_CONSTRAINTS;
use super::writer::Output;
use crate::error::Result;

/// The keywords that have the same meaning in every dialect.
const UNCHANGED_KEYWORDS: [&str; 13] = [
    "type",
    "enum",
    "const",
    "multipleOf",
    "minLength",
    "maxLength",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "required",
    "minProperties",
    "maxProperties",
];

pub fn write_scalar_keywords(source: &Subschema, output: &mut Output) -> Result<()> {
    for keyword in UNCHANGED_KEYWORDS {
        copy_keyword(source, keyword, keyword, output);
    }
    write_bound(source, "minimum", "exclusiveMinimum", output)?;
    write_bound(source, "maximum", "exclusiveMaximum", output)?;
    write_pydantic_constraints(source, output)?;
    write_content_keywords(source, output);

    copy_keyword(source, "pattern", "pattern", output);
    if let Some(Value::String(pattern)) = output.keywords.get_mut("pattern") {
        *pattern = convert_pattern(source, "pattern", pattern)?.into_owned();
    }
    Ok(())
}

fn copy_keyword(source: &Subschema, keyword: &str, output_keyword: &str, output: &mut Output) {
    if let Some(value) = source.value.get(keyword) {
        let name = output_keyword.to_owned();
        output.keywords.insert(name, value.clone());
    }
}

/// Writes a bound. In OpenAPI 3.0, `exclusive_keyword` is a boolean that modifies `keyword`.
fn write_bound(
    source: &Subschema,
    keyword: &str,
    exclusive_keyword: &str,
    output: &mut Output,
) -> Result<()> {
    match source.value[exclusive_keyword] {
        Value::Bool(true) if source.value.get(keyword).is_none() => {
            let reason = format!("is true, and so requires \"{keyword}\"");
            return Err(source.build_error(exclusive_keyword, &reason));
        }
        Value::Bool(true) => copy_keyword(source, keyword, exclusive_keyword, output),
        Value::Bool(false) => copy_keyword(source, keyword, keyword, output),
        _ => {
            copy_keyword(source, keyword, keyword, output);
            copy_keyword(source, exclusive_keyword, exclusive_keyword, output);
        }
    }
    Ok(())
}

fn write_pydantic_constraints(source: &Subschema, output: &mut Output) -> Result<()> {
    for (name, keyword) in PYDANTIC_CONSTRAINTS {
        let Some(bound) = source.value.get(name) else {
            continue;
        };
        if !bound.is_number() {
            return Err(source.build_inexact_error(name, "its value is not a number"));
        }
        if output.keywords.contains_key(keyword) {
            output.push_conjunct(json!({ keyword: bound }));
        } else {
            copy_keyword(source, name, keyword, output);
        }
    }
    Ok(())
}

/// Writes the keywords that Draft 7 enforces and later drafts define as annotations.
///
/// Enforcing them would reject valid strings, such as those of Zod's unpadded `base64url`.
fn write_content_keywords(source: &Subschema, output: &mut Output) {
    let prefix = match source.dialect {
        Dialect::Undeclared | Dialect::Draft7 => "",
        Dialect::Draft2019 | Dialect::Draft2020 => "x-",
    };
    for keyword in ["contentEncoding", "contentMediaType"] {
        copy_keyword(source, keyword, &format!("{prefix}{keyword}"), output);
    }
}
