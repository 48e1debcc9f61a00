//! Releases or discards an event that was published with `hold`.

use tracing::instrument;

use super::store::hold::{self as store, LockedEvent};
use super::{Events, Hold, find_key};
use crate::auth::EventPublish;
use crate::database::{Transaction, collect_column};
use crate::deliveries::queue::{self, NewEntry};
use crate::endpoints::{self, SubscriberQuery};
use crate::error::{Error, Result};
use crate::ids::{EndpointKey, EventId};
use crate::notifier::QueueNotification;
use crate::validation::is_valid_workspace_id;
use crate::workspaces;

const NOT_FOUND: Error = Error::NotFound("Event");

impl Events {
    /// Queues a held event for its current subscribers. It is idempotent.
    #[instrument(name = "events.release", level = "debug", skip_all)]
    pub async fn release(&self, _: &EventPublish, workspace_id: &str, id: &str) -> Result<()> {
        let catalog = self.catalog.snapshot().await?;

        let mut transaction = self.database.begin_indexed().await?;
        let event = lock_event(&mut transaction, workspace_id, id).await?;
        match event.hold {
            Some(Hold::Held) => {}
            None => return Ok(()),
            Some(Hold::Discarded) => {
                let message = "The event was discarded, so it cannot be released";
                return Err(Error::Conflict(message.into()));
            }
        }
        let event_type = catalog.get(&event.event_type);
        let event_type = event_type.ok_or(Error::NotFound("Event type"))?;
        let query = SubscriberQuery::new(workspace_id, event_type, event.channels.as_deref());
        let mut results = endpoints::find_subscribers(transaction.connection(), &[query]).await?;
        let subscribers = results.pop().flatten().ok_or(NOT_FOUND)?;

        store::mark_released(&mut transaction, event.key, &subscribers.endpoint_keys).await?;
        let entries = collect_column(&subscribers.endpoint_keys, |key| NewEntry {
            endpoint: EndpointKey::new(event.key.workspace, *key),
            seq: event.key.seq,
            event_type: event.event_type.clone(),
            payload_size: event.payload_size,
            run_key: None,
        });
        queue::upsert_entries(&mut transaction, &entries, None).await?;
        transaction.commit().await?;

        self.notifier.notify(collect_column(&entries, |entry| {
            QueueNotification::reread(entry.endpoint)
        }));
        Ok(())
    }

    /// Erases the payload of a held event, which is then never delivered. It is idempotent.
    #[instrument(name = "events.discard", level = "debug", skip_all)]
    pub async fn discard(&self, _: &EventPublish, workspace_id: &str, id: &str) -> Result<()> {
        let mut transaction = self.database.begin_indexed().await?;
        let event = lock_event(&mut transaction, workspace_id, id).await?;
        match event.hold {
            Some(Hold::Held) => {}
            Some(Hold::Discarded) => return Ok(()),
            None => {
                let message = "The event is not held, so it cannot be discarded";
                return Err(Error::Conflict(message.into()));
            }
        }
        store::mark_discarded(&mut transaction, event.key).await?;
        transaction.commit().await?;
        Ok(())
    }
}

async fn lock_event(
    transaction: &mut Transaction,
    workspace_id: &str,
    id: &str,
) -> Result<LockedEvent> {
    let id = EventId::parse(id).ok_or(NOT_FOUND)?;
    if !is_valid_workspace_id(workspace_id) {
        return Err(NOT_FOUND);
    }
    let workspace = workspaces::find_by_id(transaction.connection(), workspace_id).await?;
    let key = find_key(transaction, workspace.ok_or(NOT_FOUND)?.key, id).await?;
    let event = store::lock(transaction, key.ok_or(NOT_FOUND)?).await?;
    event.ok_or(NOT_FOUND)
}
