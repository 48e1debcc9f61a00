//! Validates a run's body against its version's body type, and explains a mismatch.
//!
//! The time that it takes depends on the body's size and not on the type's, which a customer
//! controls too. It parses only the values that the type describes.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use serde_json::value::RawValue;
use time::format_description::well_known::Iso8601;

use super::BodyType;
use crate::error::{Error, Result};
use crate::text::truncate;

const MAX_REPORTED_VIOLATIONS: usize = 10;

/// A body type, in a form that is fast to check.
pub enum BodyValidator {
    Text,
    Number,
    Boolean,
    Date,
    Enum {
        options: HashSet<String>,
        description: String,
    },
    Object(Vec<(String, BodyValidator)>),
    List(Box<BodyValidator>),
    Any,
}

/// The path from a value up to the root. It becomes a JSON Pointer only for a violation.
enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

impl BodyValidator {
    /// Creates the validator of a stored body type.
    pub fn from_json(json: &str) -> Result<Self> {
        let body_type: BodyType = serde_json::from_str(json).map_err(Error::internal)?;
        Ok(body_type.into())
    }

    /// Returns why `body` does not match the type, or `None` if it does.
    pub fn find_mismatch(&self, body: &[u8]) -> Option<String> {
        let value = match serde_json::from_slice(body) {
            Ok(value) => value,
            Err(error) => return Some(format!("it cannot be parsed: {error}")),
        };
        let mut violations = Vec::new();
        self.collect_violations(Some(value), &Path::Root, &mut violations);
        (!violations.is_empty()).then(|| violations.join("; "))
    }

    /// Checks `value`, which is `None` for a missing field, until there are enough violations.
    fn collect_violations(
        &self,
        value: Option<&RawValue>,
        path: &Path,
        violations: &mut Vec<String>,
    ) {
        let is_match = value.is_some_and(|value| match self {
            Self::Object(fields) => check_object(fields, value.get(), path, violations),
            Self::List(item_type) => check_list(item_type, value.get(), path, violations),
            scalar => scalar.accepts_scalar(value.get()),
        });
        if !is_match {
            let location = path.describe();
            let expected = self.describe();
            let actual = describe_value(value);
            violations.push(format!(
                "at {location}, expected {expected} but got {actual}"
            ));
        }
    }

    fn accepts_scalar(&self, json: &str) -> bool {
        match self {
            Self::Text => json.starts_with('"'),
            Self::Number => is_number(json),
            Self::Boolean => json == "true" || json == "false",
            Self::Date => parse_text(json)
                .is_some_and(|text| time::Date::parse(&text, &Iso8601::PARSING).is_ok()),
            Self::Enum { options, .. } => {
                parse_text(json).is_some_and(|text| options.contains(&text))
            }
            Self::Any => true,
            Self::Object(_) | Self::List(_) => false,
        }
    }

    fn describe(&self) -> &str {
        match self {
            Self::Text => "text",
            Self::Number => "a number",
            Self::Boolean => "a boolean",
            Self::Date => "an ISO 8601 date",
            Self::Enum { description, .. } => description,
            Self::Object(_) => "an object",
            Self::List(_) => "a list",
            Self::Any => "any value",
        }
    }
}

impl From<BodyType> for BodyValidator {
    fn from(body_type: BodyType) -> Self {
        match body_type {
            BodyType::Text => Self::Text,
            BodyType::Number => Self::Number,
            BodyType::Boolean => Self::Boolean,
            BodyType::Date => Self::Date,
            BodyType::Enum { options } => Self::Enum {
                description: truncate(&format!("one of {}", json!(options))),
                options: options.into_iter().collect(),
            },
            BodyType::Object { fields } => {
                let fields = fields.into_iter();
                Self::Object(
                    fields
                        .map(|field| (field.name, field.value_type.into()))
                        .collect(),
                )
            }
            BodyType::List { items } => Self::List(Box::new((*items).into())),
            BodyType::Unknown => Self::Any,
        }
    }
}

impl Path<'_> {
    fn describe(&self) -> String {
        match self {
            Self::Root => "the root".into(),
            _ => json!(self.to_pointer()).to_string(),
        }
    }

    fn to_pointer(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Field(parent, name) => {
                let segment = name.replace('~', "~0").replace('/', "~1");
                format!("{}/{segment}", parent.to_pointer())
            }
            Self::Item(parent, index) => format!("{}/{index}", parent.to_pointer()),
        }
    }
}

/// Returns whether `json` is an object, and collects the violations of its fields.
fn check_object(
    fields: &[(String, BodyValidator)],
    json: &str,
    path: &Path,
    violations: &mut Vec<String>,
) -> bool {
    let Ok(values) = serde_json::from_str::<HashMap<String, &RawValue>>(json) else {
        return false;
    };
    for (name, field_type) in fields {
        if violations.len() >= MAX_REPORTED_VIOLATIONS {
            break;
        }
        let value = values.get(name).copied();
        field_type.collect_violations(value, &Path::Field(path, name), violations);
    }
    true
}

/// Returns whether `json` is a list, and collects the violations of its items.
fn check_list(
    item_type: &BodyValidator,
    json: &str,
    path: &Path,
    violations: &mut Vec<String>,
) -> bool {
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) else {
        return false;
    };
    for (index, item) in items.into_iter().enumerate() {
        if violations.len() >= MAX_REPORTED_VIOLATIONS {
            break;
        }
        item_type.collect_violations(Some(item), &Path::Item(path, index), violations);
    }
    true
}

fn is_number(json: &str) -> bool {
    json.starts_with(|character: char| character == '-' || character.is_ascii_digit())
}

fn parse_text(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

fn describe_value(value: Option<&RawValue>) -> String {
    let Some(json) = value.map(RawValue::get) else {
        return "nothing".into();
    };
    match json.as_bytes()[0] {
        b'{' => "an object".into(),
        b'[' => "a list".into(),
        b'"' => {
            let text = parse_text(json).unwrap_or_else(|| json.into());
            format!("the text {}", json!(truncate(&text)))
        }
        _ if is_number(json) => format!("the number {}", truncate(json)),
        _ => json.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_valid_date(text: &str) -> bool {
        let validator = BodyValidator::from_json(r#"{"kind": "DATE"}"#).unwrap();
        let body = json!(text).to_string();
        validator.find_mismatch(body.as_bytes()).is_none()
    }

    #[test]
    fn violations_are_limited() {
        let body_type = r#"{"kind": "LIST", "items": {"kind": "ENUM", "options": ["a"]}}"#;
        let validator = BodyValidator::from_json(body_type).unwrap();

        let mismatch = validator.find_mismatch(json!(vec![0; 100]).to_string().as_bytes());

        assert_eq!(
            mismatch.unwrap().split("; ").count(),
            MAX_REPORTED_VIOLATIONS
        );
    }

    #[test]
    fn number_of_any_magnitude_and_escaped_option_are_accepted() {
        for (body_type, body) in [
            (r#"{"kind": "NUMBER"}"#, " 1e999\n"),
            (r#"{"kind": "ENUM", "options": ["a/b"]}"#, r#""a\/b""#),
        ] {
            let validator = BodyValidator::from_json(body_type).unwrap();

            assert_eq!(validator.find_mismatch(body.as_bytes()), None);
        }
    }

    #[test]
    fn date_accepts_iso_8601_with_optional_time_and_offset() {
        for text in [
            "2028-02-29",
            "2028-02-29T10:00",
            "2028-02-29T10:00:59",
            "2028-02-29T10:00:00.123456789012Z",
            "2028-02-29T10:00+02",
            "2028-02-29T10:00:00-03:30",
            "2028-02-29T10:00:00+0200",
            "20261009T100000Z",
        ] {
            assert!(is_valid_date(text), "{text}");
        }
    }

    #[test]
    fn date_rejects_other_formats_and_impossible_values() {
        for text in [
            "2026-10-09T",
            "2026-10-09T25:00",
            "2026-10-09T10:61",
            "2026-10-09T10:00:00+99:00",
            "2026-10-09 ",
            "2026-10-09x",
            "2026-10-09T10:00:00Z[UTC]",
            "",
            "2027-02-29",
            "2026-13-01",
            "09/10/2026",
            "2026-1-9",
            "10:00:00",
        ] {
            assert!(!is_valid_date(text), "{text}");
        }
    }
}
