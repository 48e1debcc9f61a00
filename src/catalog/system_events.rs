//! The types of the events that Hookyard sends to the operator.
//!
//! They are compiled into the binary and are not in the catalog, so they cannot be published or
//! changed.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};

use super::event_type::build_selectors;
use super::{Definition, EventType, PayloadSchema, Version};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/catalog/system_events");

pub(super) static TYPES: LazyLock<Vec<Arc<EventType>>> = LazyLock::new(|| {
    let files = FILES.files();
    files.map(|file| parse_type(file.contents())).collect()
});

/// Returns the system event type `name`. Panics if there is none.
pub fn get_type(name: &str) -> &'static EventType {
    TYPES
        .iter()
        .find(|event_type| event_type.name == name)
        .expect("each system event type has a definition file")
}

fn parse_type(json: &[u8]) -> Arc<EventType> {
    let definition: Definition =
        serde_json::from_slice(json).expect("built-in definitions are valid");
    let version = Arc::new(Version {
        schema: Arc::new(PayloadSchema::from_stored_text(
            definition.payload_schema.to_string(),
        )),
        examples: definition.serialize_examples(),
        version: definition.version,
        description: definition.description,
        status: String::new(),
        task_types: Vec::new(),
    });
    Arc::new(EventType {
        selectors: build_selectors(&definition.name, false),
        automatic_pins: Vec::new(),
        name: definition.name,
        envelope: false,
        opt_in: false,
        deprecated: false,
        versions: vec![version.clone()],
        current: version,
    })
}
