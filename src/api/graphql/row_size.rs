//! Measures the results of database queries.

use std::collections::HashMap;
use std::sync::Arc;

use crate::audit::AuditEntry;
use crate::auth::Token;
use crate::catalog::{PinCount, Snapshot};
use crate::deliveries::{Attempt, Delivery, EndpointStatistics, EventRef};
use crate::endpoints::Endpoint;
use crate::events::Event;
use crate::pagination::Page;
use crate::workflows::{Definition, Run, Version, Workflow};
use crate::workspaces::Workspace;

/// The size of the columns that can be large. The query cost limits the number of rows.
pub trait RowSize {
    fn count_bytes(&self) -> usize {
        0
    }
}

// These have only short columns.
impl RowSize for i64 {}
impl RowSize for Delivery {}
impl RowSize for EndpointStatistics {}
impl RowSize for EventRef {}
impl RowSize for PinCount {}
impl RowSize for Token {}
impl RowSize for Workspace {}

// All requests share the catalog's snapshot.
impl RowSize for Snapshot {}

// A payload or a trigger body is counted before it is loaded, because its size is known.
impl RowSize for String {}

// The resolver counts attempts, because each alias gets its own copy of them.
impl RowSize for Attempt {}

impl RowSize for AuditEntry {
    fn count_bytes(&self) -> usize {
        self.detail.len()
    }
}

impl RowSize for Endpoint {
    fn count_bytes(&self) -> usize {
        let pins = self.own_versions.iter();
        let pin_bytes: usize = pins
            .map(|(name, version)| 2 * size_of::<String>() + name.len() + version.len())
            .sum();
        self.url.len()
            + pin_bytes
            + self.description.len()
            + count_list_bytes(self.event_types.as_deref())
            + count_list_bytes(self.channels.as_deref())
            + count_list_bytes(Some(&self.header_names))
    }
}

impl RowSize for Event {
    fn count_bytes(&self) -> usize {
        count_list_bytes(self.channels.as_deref())
    }
}

impl RowSize for Run {
    fn count_bytes(&self) -> usize {
        size_of_val(self.steps.as_slice()) + self.error.as_ref().map_or(0, String::len)
    }
}

impl RowSize for Definition {
    fn count_bytes(&self) -> usize {
        self.body_type.as_ref().map_or(0, String::len)
    }
}

impl RowSize for Version {
    fn count_bytes(&self) -> usize {
        self.definition.count_bytes()
    }
}

impl RowSize for Workflow {
    fn count_bytes(&self) -> usize {
        self.draft.count_bytes()
    }
}

impl<T: RowSize> RowSize for Arc<T> {
    fn count_bytes(&self) -> usize {
        T::count_bytes(self)
    }
}

impl<T: RowSize> RowSize for Option<T> {
    fn count_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::count_bytes)
    }
}

impl<T: RowSize> RowSize for Vec<T> {
    fn count_bytes(&self) -> usize {
        self.iter().map(T::count_bytes).sum()
    }
}

impl<T: RowSize> RowSize for Page<T> {
    fn count_bytes(&self) -> usize {
        self.items.count_bytes()
    }
}

impl<Key, T: RowSize> RowSize for HashMap<Key, T> {
    fn count_bytes(&self) -> usize {
        self.values().map(T::count_bytes).sum()
    }
}

fn count_list_bytes(list: Option<&[String]>) -> usize {
    let items = list.unwrap_or_default();
    size_of_val(items) + items.iter().map(String::len).sum::<usize>()
}
