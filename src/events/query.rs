//! Finds, lists and loads stored events.
//!
//! Each method takes a slice of inputs and runs a fixed number of statements, so that a page of
//! results costs no query for each row.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use tracing::instrument;

use super::Events;
use super::store::query as store;
use crate::auth::WorkspaceRead;
use crate::database::collect_column;
use crate::deliveries::{EventRef, validate_event_type_filter};
use crate::error::Result;
use crate::ids::EventId;
use crate::pagination::{Page, PageRange, PageRequest};

/// A stored event, without its payload.
#[expect(
    clippy::struct_field_names,
    reason = "`eventType` is its name in the API"
)]
pub struct Event {
    pub reference: EventRef,
    pub id: EventId,
    pub event_type: String,
    /// Its only version, or the one that was current when it was published.
    pub version: String,
    pub other_versions: Vec<String>,
    pub published_at: DateTime<Utc>,
    pub idempotency_key: Option<String>,
    pub channels: Option<Vec<String>>,
    /// `None` if it was never held, or has been released.
    pub hold: Option<Hold>,
    pub is_test: bool,
    /// The total size of all versions.
    pub payload_size: usize,
}

impl Event {
    /// Lists the versions that it has, starting with the primary one.
    pub fn list_versions(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.version).chain(&self.other_versions)
    }

    pub fn has_version(&self, version: &str) -> bool {
        self.list_versions().any(|candidate| candidate == version)
    }
}

/// Why an event has not been queued.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Hold {
    Held,
    Discarded,
}

/// Selects an event of one workspace by its public id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventIdQuery(pub WorkspaceRead, pub EventId);

/// Selects the payload of one version of an event.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PayloadQuery {
    pub event: EventRef,
    pub version: String,
}

/// Selects one page of a workspace's events, newest first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct EventListQuery {
    pub(super) permission: WorkspaceRead,
    pub(super) event_type: Option<String>,
    pub(super) only_held: bool,
    pub(super) range: PageRange,
}

impl Events {
    /// Builds a query for [`Self::list`] that selects all events, or those of one type.
    pub fn build_list_query(
        &self,
        permission: WorkspaceRead,
        event_type: Option<String>,
        page: PageRequest,
    ) -> Result<EventListQuery> {
        validate_event_type_filter(event_type.as_deref())?;
        Ok(EventListQuery {
            permission,
            event_type,
            only_held: false,
            range: page.into_range(&self.vault.cursors, "Event", permission.workspace())?,
        })
    }

    /// Builds a query for [`Self::list`] that selects the held events.
    pub fn build_held_list_query(
        &self,
        permission: WorkspaceRead,
        page: PageRequest,
    ) -> Result<EventListQuery> {
        Ok(EventListQuery {
            permission,
            event_type: None,
            only_held: true,
            range: page.into_range(&self.vault.cursors, "Held event", permission.workspace())?,
        })
    }

    /// Loads the page that each query selects.
    #[instrument(name = "events.list", level = "debug", skip_all)]
    pub async fn list(
        &self,
        queries: &[EventListQuery],
    ) -> Result<HashMap<EventListQuery, Page<Arc<Event>>>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let mut matches = store::find_for_pages(&mut transaction, queries).await?;
        let references: Vec<_> = matches.values().flatten().copied().collect();
        let events = store::load(&mut transaction, &references).await?;

        let mut pages = HashMap::new();
        for query in queries {
            let references = matches.remove(query).unwrap_or_default();
            let page = query
                .range
                .build_page(&self.vault.cursors, references, |event| event.key().seq)
                .filter_map(|reference| events.get(&reference).cloned());
            pages.insert(query.clone(), page);
        }
        Ok(pages)
    }

    /// Resolves public ids to references. Unknown ids are omitted.
    #[instrument(name = "events.find", level = "debug", skip_all)]
    pub async fn find(&self, queries: &[EventIdQuery]) -> Result<HashMap<EventIdQuery, EventRef>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let ids = collect_column(queries, |query| (query.0.workspace(), query.1));
        let keys = store::find_keys(&mut transaction, &ids).await?;

        let mut references = HashMap::new();
        for (query, id) in queries.iter().zip(&ids) {
            if let Some(key) = keys.get(id) {
                references.insert(*query, EventRef::new(query.0, key.seq));
            }
        }
        Ok(references)
    }

    /// Loads those of the events that still exist.
    #[instrument(name = "events.load", level = "debug", skip_all)]
    pub async fn load(&self, references: &[EventRef]) -> Result<HashMap<EventRef, Arc<Event>>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        store::load(&mut transaction, references).await
    }

    /// Loads the payloads of those of the events that still exist.
    #[instrument(name = "events.load_payloads", level = "debug", skip_all)]
    pub async fn load_payloads(
        &self,
        queries: &[PayloadQuery],
    ) -> Result<HashMap<PayloadQuery, String>> {
        let mut keys = collect_column(queries, |query| query.event.key());
        keys.sort_unstable();
        keys.dedup();
        let mut transaction = self.database.begin_indexed_read().await?;
        let messages = store::load_messages(&mut transaction, &keys).await?;

        let mut payloads = HashMap::new();
        for query in queries {
            if let Some(event_messages) = messages.get(&query.event.key())
                && let Some(message) = event_messages.find_version(&query.version)
            {
                let payload = String::from_utf8_lossy(&message.payload).into_owned();
                payloads.insert(query.clone(), payload);
            }
        }
        Ok(payloads)
    }
}
