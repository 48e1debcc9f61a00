//! Validates the event types and channels that an endpoint subscribes to.
//!
//! A trigger copies them to the `subscriptions` table, in which `find_subscribers` searches.

use std::collections::HashSet;

use crate::catalog::Snapshot;
use crate::error::{Error, Result};
use crate::ids::WorkspaceKey;
use crate::text::truncate;
use crate::validation::validate_labels;

const MAX_CHANNELS: usize = 1000;

/// Removes duplicate entries, and checks that each one matches a type in the catalog.
pub fn normalize_event_types(
    catalog: &Snapshot,
    workspace: WorkspaceKey,
    entries: Option<Vec<String>>,
) -> Result<Option<Vec<String>>> {
    let Some(mut entries) = entries else {
        return Ok(None);
    };
    if entries.is_empty() {
        return Err(Error::invalid_input_with_detail(
            "eventTypes",
            "At least one webhook event type is required",
            "eventTypes is empty. Pass null to subscribe to every event",
        ));
    }
    remove_duplicates(&mut entries);

    for entry in &entries {
        if !catalog.is_valid_subscription(workspace, entry) {
            let entry = truncate(entry);
            return Err(Error::invalid_input_with_detail(
                "eventTypes",
                "Unsupported webhook event type",
                format!("\"{entry}\" matches nothing in webhookEventCatalog"),
            ));
        }
    }
    Ok(Some(entries))
}

/// Removes duplicate channels, and validates their names and count.
pub fn normalize_channels(channels: Option<Vec<String>>) -> Result<Option<Vec<String>>> {
    let Some(mut channels) = channels else {
        return Ok(None);
    };
    if channels.is_empty() {
        let message = "channels is empty. Pass null to receive every channel";
        return Err(Error::invalid_input("channels", message));
    }
    remove_duplicates(&mut channels);
    validate_labels("channels", &channels, MAX_CHANNELS)?;
    Ok(Some(channels))
}

/// Keeps the first occurrence of each entry, in order.
fn remove_duplicates(entries: &mut Vec<String>) {
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.clone()));
}
