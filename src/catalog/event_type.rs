//! A registered event type and its versions.

use std::sync::Arc;

use serde_json::Value;

use super::pins::AutomaticPin;
use super::{Definition, PayloadSchema};
use crate::error::{Error, Result};
use crate::text::truncate;

/// The selector that matches an endpoint with no `eventTypes`.
pub(super) const ALL_EVENTS_SELECTOR: &str = "*";

/// An event type, with the properties that all of its versions share.
pub struct EventType {
    pub name: String,
    /// Whether Hookyard adds the envelope fields to its payloads.
    pub envelope: bool,
    /// Whether only endpoints that list its exact name receive it.
    pub opt_in: bool,
    pub deprecated: bool,
    /// Oldest first.
    pub versions: Vec<Arc<Version>>,
    /// The version of an event that is published without one.
    pub current: Arc<Version>,
    /// Every subscription entry that matches this type. See [`build_selectors`].
    pub selectors: Vec<String>,
    /// In ascending order of their numbers.
    pub automatic_pins: Vec<AutomaticPin>,
}

/// One version of an event type.
#[expect(
    clippy::struct_field_names,
    reason = "the API names this field `version`"
)]
pub struct Version {
    pub version: String,
    pub description: String,
    pub status: String,
    pub task_types: Vec<String>,
    pub schema: Arc<PayloadSchema>,
    /// Example payloads, as JSON text.
    pub examples: Vec<String>,
}

impl EventType {
    pub fn find_version(&self, version: &str) -> Option<&Arc<Version>> {
        let mut versions = self.versions.iter();
        versions.find(|candidate| candidate.version == version)
    }

    /// Lists the names of the versions, for an error message.
    pub fn format_versions(&self) -> String {
        let names: Vec<_> = self
            .versions
            .iter()
            .map(|version| version.version.as_str())
            .collect();
        truncate(&names.join(", "))
    }

    /// Returns one definition for each version, with every optional field set.
    pub(super) fn to_definitions(&self) -> Result<Vec<Definition>> {
        let mut definitions = Vec::new();
        for version in &self.versions {
            let examples = version.examples.iter().map(|text| parse_stored_json(text));
            definitions.push(Definition {
                name: self.name.clone(),
                version: version.version.clone(),
                description: version.description.clone(),
                status: Some(version.status.clone()),
                task_types: Some(version.task_types.clone()),
                payload_schema: version.schema.parse_json()?,
                examples: Some(examples.collect::<Result<_>>()?),
                envelope: Some(self.envelope),
                opt_in: Some(self.opt_in),
                deprecated: Some(self.deprecated),
                current: Some(version.version == self.current.version),
                pin_existing_endpoints: None,
            });
        }
        Ok(definitions)
    }
}

/// Returns the subscription entries that match the type `name`: the name itself and, unless it is
/// opt-in, each wildcard. For `a.b.c`, the wildcards are `a.*`, `a.b.*` and `*`.
pub(super) fn build_selectors(name: &str, opt_in: bool) -> Vec<String> {
    let mut selectors = vec![name.to_owned()];
    if !opt_in {
        for (dot_index, _) in name.match_indices('.') {
            selectors.push(format!("{}.*", &name[..dot_index]));
        }
        selectors.push(ALL_EVENTS_SELECTOR.to_owned());
    }
    selectors
}

fn parse_stored_json(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(Error::internal)
}
