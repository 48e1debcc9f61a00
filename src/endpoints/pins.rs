//! Validates and changes the versions that an endpoint pins.

use tracing::instrument;

use super::{Endpoint, Endpoints, store};
use crate::auth::GlobalRead;
use crate::catalog::{Pins, Snapshot, VersionsByType};
use crate::error::{Error, Result};
use crate::pagination::{Page, PageRequest};
use crate::text::truncate;

const FIELD: &str = "eventVersions";

/// One version of one event type, as a client names it.
#[derive(Clone)]
pub struct EventVersion {
    pub event_type: String,
    pub version: String,
}

/// A change to an endpoint's pins.
#[derive(Clone)]
pub enum PinChange {
    ReplaceAll(Vec<EventVersion>),
    Pin(EventVersion),
    /// Removes the pin of the named event type.
    Unpin(String),
}

impl PinChange {
    /// Checks that each version is in the catalog, and that no type has two.
    pub(super) fn validate(&self, catalog: &Snapshot) -> Result<()> {
        match self {
            Self::ReplaceAll(pins) => validate_pins(catalog, pins).map(drop),
            Self::Pin(pin) => validate_pin(catalog, pin),
            Self::Unpin(_) => Ok(()),
        }
    }

    pub(super) fn apply(self, versions: &mut VersionsByType) {
        match self {
            Self::ReplaceAll(pins) => {
                *versions = pins
                    .into_iter()
                    .map(|pin| (pin.event_type, pin.version))
                    .collect();
            }
            Self::Pin(pin) => {
                versions.insert(pin.event_type, pin.version);
            }
            Self::Unpin(name) => {
                versions.remove(&name);
            }
        }
    }

    /// Describes the change for the audit log.
    pub(super) fn describe(&self) -> String {
        let format_pin = |pin: &EventVersion| format!("{}={}", pin.event_type, pin.version);
        let description = match self {
            Self::ReplaceAll(pins) => {
                let pins: Vec<_> = pins.iter().map(format_pin).collect();
                format!("to [{}]", pins.join(", "))
            }
            Self::Pin(pin) => format!("to include {}", format_pin(pin)),
            Self::Unpin(name) => format!("to exclude {name}"),
        };
        format!("{FIELD} {}", truncate(&description))
    }
}

impl Endpoint {
    pub fn to_pins(&self) -> Pins {
        Pins {
            own_versions: self.own_versions.clone(),
            automatic_pin_number: self.automatic_pin_number,
            subscription: self.event_types.clone(),
        }
    }

    /// Makes the automatic pins that apply its own. Call it before changing its pins or its
    /// subscription, which would otherwise change which of them apply.
    pub(super) fn adopt_automatic_pins(&mut self, catalog: &Snapshot) {
        self.own_versions = self.to_pins().list_versions(catalog);
        self.automatic_pin_number = self.automatic_pin_number.max(catalog.automatic_pin_number);
    }
}

impl Endpoints {
    /// Lists the endpoints of all workspaces that pin `pin`, newest first.
    #[instrument(name = "endpoints.list_pinned", level = "debug", skip_all)]
    pub async fn list_pinned(
        &self,
        _: &GlobalRead,
        pin: &EventVersion,
        page: PageRequest,
    ) -> Result<Page<Endpoint>> {
        let range = page.into_range(&self.vault.cursors, "Webhook endpoint", 0)?;
        let catalog = self.catalog.snapshot().await?;
        let event_type = catalog.get(&pin.event_type);
        let event_type = event_type.ok_or(Error::NotFound("Event type"))?;
        if event_type.find_version(&pin.version).is_none() {
            return Err(Error::NotFound("Version"));
        }
        let mut transaction = self.database.begin().await?;
        let endpoints =
            store::endpoints::list_pinned(&mut transaction, event_type, &pin.version, &range)
                .await?;
        Ok(range.build_page(&self.vault.cursors, endpoints, |endpoint| endpoint.key.key))
    }
}

/// Checks each of `pins`, and returns them by event type.
pub(super) fn validate_pins(catalog: &Snapshot, pins: &[EventVersion]) -> Result<VersionsByType> {
    let mut versions = VersionsByType::new();
    for pin in pins {
        validate_pin(catalog, pin)?;
        let name = &pin.event_type;
        if versions.insert(name.clone(), pin.version.clone()).is_some() {
            let message = format!("{FIELD} lists {name} more than once");
            return Err(Error::invalid_input(FIELD, message));
        }
    }
    Ok(versions)
}

fn validate_pin(catalog: &Snapshot, pin: &EventVersion) -> Result<()> {
    let Some(event_type) = catalog.get(&pin.event_type) else {
        let name = truncate(&pin.event_type);
        let message =
            format!("{FIELD} names the event type \"{name}\", which is not in the catalog");
        return Err(Error::invalid_input(FIELD, message));
    };
    if event_type.find_version(&pin.version).is_some() {
        return Ok(());
    }
    let message = format!(
        "{FIELD} names version \"{}\" of {}, whose versions are {}",
        truncate(&pin.version),
        event_type.name,
        event_type.format_versions()
    );
    Err(Error::invalid_input(FIELD, message))
}
