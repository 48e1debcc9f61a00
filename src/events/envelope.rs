//! Adds and checks the envelope: the top-level fields that some event types have in every payload.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use uuid::{Uuid, uuid};

use super::ValidationError;
use crate::catalog::Violation;

/// The namespace of the UUIDs that are derived from idempotency keys. Changing it changes them.
const ID_NAMESPACE: Uuid = uuid!("6f1d0c3e-5b7a-4e29-9c48-2a8e7d4b1f60");
const FIELD_NAMES: [&str; 4] = ["id", "event", "version", "workspaceId"];

/// The envelope of one event. The written values are identifiers, so they need no JSON escaping.
pub struct Envelope<'a> {
    pub event: &'a str,
    pub version: &'a str,
    pub workspace_id: &'a str,
    pub idempotency_key: Option<&'a str>,
}

impl Envelope<'_> {
    /// Inserts the missing fields at the start of `payload`, and leaves all other bytes unchanged.
    /// Also returns a violation for each existing field that contradicts the envelope.
    pub fn apply(&self, payload: &str) -> Result<(String, Vec<Violation>), ValidationError> {
        let existing = self.parse_existing_fields(payload)?;
        let mut inserted = String::new();
        let mut violations = Vec::new();

        if let Some(key) = self.idempotency_key
            && !existing.contains("id")
        {
            let name = format!("{}:{key}", self.workspace_id);
            let id = Uuid::new_v5(&ID_NAMESPACE, name.as_bytes());
            write_field(&mut inserted, "id", id);
        }
        for (name, expected) in self.list_required_fields() {
            if !existing.contains(name) {
                write_field(&mut inserted, name, expected);
            } else if !existing.all_equal(name, expected) {
                violations.push(Violation {
                    pointer: format!("/{name}"),
                    message: format!("value contradicts the request, which has \"{expected}\""),
                });
            }
        }
        if existing.is_object_empty {
            // Remove the trailing comma.
            inserted.pop();
        }

        let (whitespace, members) = payload.split_once('{').expect("the payload is an object");
        Ok(([whitespace, "{", &inserted, members].concat(), violations))
    }

    /// Overwrites the envelope fields of an example payload, with a random `id`.
    pub fn overwrite(&self, example: &mut Map<String, Value>) {
        example.insert("id".into(), Uuid::new_v4().to_string().into());
        for (name, value) in self.list_required_fields() {
            example.insert(name.into(), value.into());
        }
    }

    fn list_required_fields(&self) -> [(&'static str, &str); 3] {
        [
            ("event", self.event),
            ("version", self.version),
            ("workspaceId", self.workspace_id),
        ]
    }

    fn parse_existing_fields<'a>(
        &self,
        payload: &'a str,
    ) -> Result<ExistingFields<'a>, ValidationError> {
        serde_json::from_str(payload).map_err(|error| {
            if !error.is_data() {
                return ValidationError::InvalidJson(error.to_string());
            }
            let violation = Violation {
                pointer: String::new(),
                message: format!("a payload of {} must be an object", self.event),
            };
            ValidationError::InvalidPayload {
                event_type: self.event.to_owned(),
                version: self.version.to_owned(),
                violations: vec![violation],
            }
        })
    }
}

fn write_field(json: &mut String, name: &str, value: impl Display) {
    write!(json, "\"{name}\":\"{value}\",").expect("writing to a String cannot fail");
}

/// A JSON string that is borrowed from the input unless it contains escapes.
#[derive(serde::Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

/// Every occurrence of an envelope field in a payload. Parsers disagree on which value of a
/// duplicate key applies, so all of them are checked.
struct ExistingFields<'a> {
    occurrences: Vec<(&'static str, &'a RawValue)>,
    is_object_empty: bool,
}

impl ExistingFields<'_> {
    fn contains(&self, name: &str) -> bool {
        self.occurrences.iter().any(|(key, _)| *key == name)
    }

    /// Returns whether every occurrence of `name` is the string `expected`.
    fn all_equal(&self, name: &str, expected: &str) -> bool {
        self.occurrences
            .iter()
            .filter(|(key, _)| *key == name)
            .map(|(_, value)| serde_json::from_str::<JsonString>(value.get()))
            .all(|parsed| parsed.is_ok_and(|string| string.0 == expected))
    }
}

impl<'a> Deserialize<'a> for ExistingFields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ExistingFieldsVisitor)
    }
}

struct ExistingFieldsVisitor;

impl<'a> Visitor<'a> for ExistingFieldsVisitor {
    type Value = ExistingFields<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut fields = ExistingFields {
            occurrences: Vec::new(),
            is_object_empty: true,
        };
        while let Some((JsonString(key), value)) = members.next_entry()? {
            fields.is_object_empty = false;
            if let Some(name) = FIELD_NAMES.into_iter().find(|name| *name == key) {
                fields.occurrences.push((name, value));
            }
        }
        Ok(fields)
    }
}
