//! Stores the events that Hookyard creates itself: system events, test events and workflow steps.

use super::store::insert::{EventRecord, InsertedEvents, insert_events};
use crate::database::Transaction;
use crate::error::{Error, Result};

/// Stores and queues `events`, whose ids are generated. Send their notifications after the commit.
pub async fn insert_internal_events(
    transaction: &mut Transaction,
    events: &[EventRecord<'_>],
) -> Result<InsertedEvents> {
    let partitions = transaction.partitions.clone();
    let inserted = insert_events(transaction.connection(), &partitions, events).await?;
    inserted.ok_or_else(|| Error::internal("an internal event conflicts with a stored one"))
}
