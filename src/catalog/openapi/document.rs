//! Assembles the OpenAPI document.

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::components::convert_schema;
use super::envelope::add_input_component;
use super::names::{NameAllocator, format_identifier, format_version_identifier};
use super::publish::{build_event_union, build_payload_event, build_payloads_event};
use super::webhook::{build_webhook, format_webhook_key};
use crate::catalog::{EventType, Snapshot, Version};
use crate::error::{Error, Result};

const BASE_DOCUMENT: &str = include_str!("base.json");
/// The component that `base.json` refers to for the body of `POST /events`.
const EVENT_UNION_NAME: &str = "Event";

/// The settings that the document mentions.
pub struct ServerInfo {
    pub public_url: String,
    /// The word in `X-<Brand>-…` headers.
    pub brand: String,
}

/// A JSON object whose values are already serialized. A parsed catalog would take ten times the
/// memory, so only one version is parsed at a time.
#[derive(Default)]
struct SerializedObject(Vec<(String, Box<RawValue>)>);

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    base: &'a Value,
    webhooks: SerializedObject,
    components: DocumentComponents<'a>,
}

#[derive(Serialize)]
struct DocumentComponents<'a> {
    #[serde(flatten)]
    base: &'a Value,
    schemas: SerializedObject,
}

struct DocumentBuilder<'a> {
    brand: &'a str,
    webhooks: SerializedObject,
    schemas: SerializedObject,
    names: NameAllocator,
    /// The components that describe an event to publish.
    event_names: Vec<String>,
}

/// Returns the JSON text of the document that describes `POST /events` and each event type.
pub fn build_document(snapshot: &Snapshot, server: &ServerInfo) -> Result<Vec<u8>> {
    let base_text = BASE_DOCUMENT.replace("<Brand>", &server.brand);
    let mut base: Value = serde_json::from_str(&base_text).map_err(Error::internal)?;
    base["servers"] = json!([{ "url": server.public_url }]);
    let mut base_components = remove_member(&mut base, "components");
    let base_schemas = remove_member(&mut base_components, "schemas");

    let mut builder = DocumentBuilder {
        brand: &server.brand,
        webhooks: SerializedObject::default(),
        schemas: SerializedObject::default(),
        names: NameAllocator::default(),
        event_names: Vec::new(),
    };
    builder.names.allocate(EVENT_UNION_NAME.to_owned());
    for (name, schema) in base_schemas.as_object().unwrap_or(&Map::new()) {
        let name = builder.names.allocate(name.clone());
        builder.schemas.insert(name, schema)?;
    }
    for event_type in snapshot.types() {
        builder.add_event_type(event_type)?;
    }
    let event_union = build_event_union(&builder.event_names);
    builder
        .schemas
        .insert(EVENT_UNION_NAME.to_owned(), &event_union)?;

    let document = Document {
        base: &base,
        webhooks: builder.webhooks,
        components: DocumentComponents {
            base: &base_components,
            schemas: builder.schemas,
        },
    };
    serde_json::to_vec(&document).map_err(Error::internal)
}

impl DocumentBuilder<'_> {
    fn add_event_type(&mut self, event_type: &EventType) -> Result<()> {
        let mut input_names = Vec::new();
        for version in &event_type.versions {
            input_names.push(self.add_version(event_type, version)?);
        }
        let name = format!("{}VersionedEvent", format_identifier(&event_type.name));
        self.add_event(name, &build_payloads_event(event_type, &input_names))
    }

    /// Adds the webhook and the components of `version`. Returns the name of the component that a
    /// publisher's payload must match.
    fn add_version(&mut self, event_type: &EventType, version: &Version) -> Result<String> {
        let identifier = format_version_identifier(&event_type.name, &version.version);
        let payload_name = self.names.allocate(identifier);
        self.webhooks.insert(
            format_webhook_key(event_type, version),
            &build_webhook(event_type, version, &payload_name, self.brand)?,
        )?;

        let schema = version.schema.parse_json()?;
        let mut components = convert_schema(&schema, &payload_name)?;
        let mut input_name = payload_name.clone();
        if event_type.envelope {
            input_name = add_input_component(&mut components, &payload_name);
        }
        for (name, component) in components.schemas {
            self.schemas.insert(name, &component)?;
        }

        let event = build_payload_event(event_type, version, &input_name);
        self.add_event(format!("{payload_name}Event"), &event)?;
        Ok(input_name)
    }

    fn add_event(&mut self, name: String, schema: &Value) -> Result<()> {
        let name = self.names.allocate(name);
        self.event_names.push(name.clone());
        self.schemas.insert(name, schema)
    }
}

impl SerializedObject {
    fn insert(&mut self, key: String, value: &Value) -> Result<()> {
        let json = to_raw_value(value).map_err(Error::internal)?;
        self.0.push((key, json));
        Ok(())
    }
}

impl Serialize for SerializedObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

fn remove_member(object: &mut Value, key: &str) -> Value {
    let members = object.as_object_mut();
    let member = members.and_then(|members| members.shift_remove(key));
    member.unwrap_or_default()
}
