//! An immutable copy of the catalog.

use std::collections::HashMap;
use std::sync::Arc;

use super::{EventType, system_events};
use crate::ids::{OPERATOR_WORKSPACE_KEY, WorkspaceKey};

/// The catalog at one revision.
#[derive(Default)]
pub struct Snapshot {
    pub revision: i64,
    /// The number of the latest automatic pin, or 0 if there is none.
    pub automatic_pin_number: i64,
    /// The name of each type, and the catalog revision that last changed it.
    pub(super) type_revisions: Vec<(String, i64)>,
    types: Vec<Arc<EventType>>,
    types_by_name: HashMap<String, Arc<EventType>>,
}

impl Snapshot {
    pub(super) fn new(
        revision: i64,
        types: Vec<Arc<EventType>>,
        type_revisions: Vec<(String, i64)>,
    ) -> Self {
        let types_by_name = types
            .iter()
            .map(|event_type| (event_type.name.clone(), event_type.clone()))
            .collect();
        let automatic_pins = types
            .iter()
            .flat_map(|event_type| &event_type.automatic_pins);
        let latest_number = automatic_pins.map(|pin| pin.number).max();
        Self {
            revision,
            automatic_pin_number: latest_number.unwrap_or_default(),
            type_revisions,
            types,
            types_by_name,
        }
    }

    /// Returns the registered types, in catalog order.
    pub fn types(&self) -> &[Arc<EventType>] {
        &self.types
    }

    pub fn get(&self, name: &str) -> Option<&Arc<EventType>> {
        self.types_by_name.get(name)
    }

    /// Returns the types that a workspace can receive. Only `@operator` receives system events.
    pub fn types_for_workspace(
        &self,
        workspace: WorkspaceKey,
    ) -> impl Iterator<Item = &Arc<EventType>> {
        let system_types = if workspace == OPERATOR_WORKSPACE_KEY {
            system_events::TYPES.as_slice()
        } else {
            &[]
        };
        system_types.iter().chain(&self.types)
    }

    /// Returns whether `entry` is valid in the `eventTypes` of an endpoint of `workspace`: either a
    /// type's name, or a wildcard such as `task.*` whose prefix some name has.
    pub fn is_valid_subscription(&self, workspace: WorkspaceKey, entry: &str) -> bool {
        let mut types = self.types_for_workspace(workspace);
        match entry.strip_suffix('*') {
            Some(prefix) if prefix.ends_with('.') => {
                types.any(|event_type| event_type.name.starts_with(prefix))
            }
            _ => types.any(|event_type| event_type.name == entry),
        }
    }
}
