//! Parses the body of `POST /events`. Payloads are borrowed from the body as unparsed text.

use std::fmt;

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_path_to_error::{Path, Segment, Track};

use crate::api::http::Problem;
use crate::events::{MAX_EVENT_VERSIONS, MAX_EVENTS_PER_REQUEST, Payloads, PublishRequest};
use crate::json::JsonObject;
use crate::text;

/// Whether a request body is one event or an array of events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyShape {
    Object,
    Array,
}

impl BodyShape {
    pub fn detect(body: &[u8]) -> Self {
        if body.trim_ascii_start().starts_with(b"[") {
            Self::Array
        } else {
            Self::Object
        }
    }
}

/// The JSON representation of one event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct PublishInput<'a> {
    workspace_id: String,
    event_type: String,
    #[serde(borrow, default, deserialize_with = "deserialize_payload")]
    payload: Option<&'a str>,
    #[serde(borrow)]
    payloads: Option<PayloadEntries<'a>>,
    idempotency_key: Option<String>,
    version: Option<String>,
    channels: Option<Vec<String>>,
    hold: Option<bool>,
}

/// Reads a payload that is present. `Option`'s own deserializer would treat `null` as absent.
fn deserialize_payload<'a, D: Deserializer<'a>>(
    deserializer: D,
) -> Result<Option<&'a str>, D::Error> {
    <&RawValue>::deserialize(deserializer).map(|payload| Some(payload.get()))
}

/// The members of `payloads`, including any with a repeated key.
struct PayloadEntries<'a>(Vec<(String, &'a str)>);

impl<'de: 'a, 'a> Deserialize<'de> for PayloadEntries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(PayloadEntriesVisitor)
    }
}

struct PayloadEntriesVisitor;

impl<'a> Visitor<'a> for PayloadEntriesVisitor {
    type Value = PayloadEntries<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object from version to payload")
    }

    /// Keeps one entry more than the limit, which is enough for validation to reject the event.
    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((version, payload)) = members.next_entry::<String, &RawValue>()? {
            if entries.len() <= MAX_EVENT_VERSIONS {
                entries.push((version, payload.get()));
            }
        }
        Ok(PayloadEntries(entries))
    }
}

/// One event of the request body. It is deserialized in one step, so that an error has its index.
struct ParsedEvent<'a>(PublishRequest<'a>);

impl<'a> Deserialize<'a> for ParsedEvent<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let JsonObject(event) = JsonObject::<PublishInput>::deserialize(deserializer)?;
        let entries = event.payloads.map(|entries| entries.0);
        Ok(Self(PublishRequest {
            workspace_id: event.workspace_id,
            event_type: event.event_type,
            payloads: Payloads::from_fields(event.payload, entries).map_err(de::Error::custom)?,
            idempotency_key: event.idempotency_key,
            version: event.version,
            channels: event.channels,
            hold: event.hold.unwrap_or_default(),
        }))
    }
}

/// Parses the events in `body`. An error names the index and the field of the invalid value.
pub fn parse_events(body: &[u8], shape: BodyShape) -> Result<Vec<PublishRequest<'_>>, Problem> {
    let mut track = Track::new();
    deserialize_events(body, shape, &mut track)
        .map_err(|error| convert_parse_error(&error, &track.path(), shape))
}

/// Deserializes the events in `body`, and records the path of an error in `track`.
fn deserialize_events<'a>(
    body: &'a [u8],
    shape: BodyShape,
    track: &mut Track,
) -> serde_json::Result<Vec<PublishRequest<'a>>> {
    let mut json_deserializer = serde_json::Deserializer::from_slice(body);
    let deserializer = serde_path_to_error::Deserializer::new(&mut json_deserializer, track);
    let events = match shape {
        BodyShape::Array => deserializer.deserialize_seq(EventArrayVisitor)?,
        BodyShape::Object => vec![ParsedEvent::deserialize(deserializer)?.0],
    };
    json_deserializer.end()?;
    Ok(events)
}

fn convert_parse_error(error: &serde_json::Error, path: &Path, shape: BodyShape) -> Problem {
    let cause = text::truncate(&error.to_string());
    let problem = if error.is_data() {
        let message = match get_field_name(path, shape) {
            Some(field_name) => format!("{}: {cause}", text::truncate(field_name)),
            None => cause,
        };
        Problem::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    } else {
        let message = format!("Request body is not valid UTF-8 JSON: {cause}");
        Problem::new(StatusCode::BAD_REQUEST, "invalid_json", message)
    };

    match path.iter().next() {
        Some(Segment::Seq { index }) => problem.with_event_index(*index),
        _ => problem,
    }
}

/// Returns the top-level field of the event that `path` points into.
fn get_field_name(path: &Path, shape: BodyShape) -> Option<&str> {
    let field_depth = match shape {
        BodyShape::Object => 0,
        BodyShape::Array => 1,
    };
    match path.iter().nth(field_depth)? {
        Segment::Map { key } => Some(key),
        _ => None,
    }
}

/// Deserializes an array of events. It fails at the first event over the limit, so that an oversized
/// array is never allocated.
struct EventArrayVisitor;

impl<'a> Visitor<'a> for EventArrayVisitor {
    type Value = Vec<PublishRequest<'a>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of events")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut events = Vec::new();
        while let Some(ParsedEvent(event)) = array.next_element()? {
            if events.len() == MAX_EVENTS_PER_REQUEST {
                return Err(de::Error::custom(format!(
                    "Array exceeds the limit of {MAX_EVENTS_PER_REQUEST} events"
                )));
            }
            events.push(event);
        }
        Ok(events)
    }
}
