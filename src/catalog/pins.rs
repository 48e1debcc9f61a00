//! Determines which version of an event type an endpoint receives.
//!
//! An endpoint's own pins are stored in its row. `pinExistingEndpoints` writes no endpoint: it adds
//! one numbered [`AutomaticPin`] to the catalog, in the transaction that changes the current version.
//! So it takes the same time for any number of endpoints, and no snapshot has one change without
//! the other.

use std::collections::BTreeMap;

use tracing::instrument;

use super::event_type::ALL_EVENTS_SELECTOR;
use super::{Catalog, EventType, Snapshot, store};
use crate::auth::GlobalRead;
use crate::error::Result;

/// Versions by the name of their event type.
pub type VersionsByType = BTreeMap<String, String>;

/// Pins `version` for every endpoint that subscribed to its type, without a pin, when it was added.
pub struct AutomaticPin {
    pub number: i64,
    pub version: String,
}

/// The columns of an endpoint that determine its pins.
pub struct Pins {
    pub own_versions: VersionsByType,
    /// The catalog's latest automatic pin when the other two fields were last written. Only later
    /// ones apply.
    pub automatic_pin_number: i64,
    /// The endpoint's `eventTypes`.
    pub subscription: Option<Vec<String>>,
}

/// The number of endpoints that pin one version.
pub struct PinCount {
    pub event_type: String,
    pub version: String,
    pub is_current: bool,
    pub endpoint_count: i64,
}

impl Pins {
    /// Returns the pinned version of `event_type`, if there is one.
    pub fn get_version<'a>(&'a self, event_type: &'a EventType) -> Option<&'a str> {
        if let Some(version) = self.own_versions.get(&event_type.name) {
            return Some(version);
        }
        let mut automatic_pins = event_type.automatic_pins.iter();
        let pin = automatic_pins.find(|pin| pin.number > self.automatic_pin_number)?;
        self.is_subscribed(event_type).then_some(&pin.version)
    }

    /// Returns the version to deliver: the pin, or else the current one if the event has it. `None`
    /// means the event's primary version.
    pub fn select_version<'a>(
        &'a self,
        event_type: &'a EventType,
        has_version: impl Fn(&str) -> bool,
    ) -> Option<&'a str> {
        let current = event_type.current.version.as_str();
        self.get_version(event_type)
            .or_else(|| has_version(current).then_some(current))
    }

    /// Lists the endpoint's own pins and the automatic ones that apply to it.
    pub fn list_versions(&self, catalog: &Snapshot) -> VersionsByType {
        let mut versions = self.own_versions.clone();
        if self.automatic_pin_number < catalog.automatic_pin_number {
            for event_type in catalog.types() {
                if let Some(version) = self.get_version(event_type) {
                    versions.insert(event_type.name.clone(), version.to_owned());
                }
            }
        }
        versions
    }

    pub fn is_subscribed(&self, event_type: &EventType) -> bool {
        let mut selectors = event_type.selectors.iter();
        match &self.subscription {
            Some(entries) => selectors.any(|selector| entries.contains(selector)),
            None => selectors.any(|selector| selector == ALL_EVENTS_SELECTOR),
        }
    }
}

impl Catalog {
    /// Counts the endpoints that pin each version of every type, or of the type `name`.
    #[instrument(name = "catalog.count_pins", level = "debug", skip_all)]
    pub async fn count_pins(&self, _: &GlobalRead, name: Option<&str>) -> Result<Vec<PinCount>> {
        let snapshot = self.snapshot().await?;
        let mut transaction = self.database.begin().await?;
        let counts = store::count_pins(&mut transaction, &snapshot).await?;

        let mut pin_counts = Vec::new();
        for event_type in snapshot.types() {
            if name.is_some_and(|name| name != event_type.name) {
                continue;
            }
            for version in &event_type.versions {
                let key = (event_type.name.clone(), version.version.clone());
                pin_counts.push(PinCount {
                    endpoint_count: counts.get(&key).copied().unwrap_or_default(),
                    is_current: version.version == event_type.current.version,
                    event_type: key.0,
                    version: key.1,
                });
            }
        }
        Ok(pin_counts)
    }
}
