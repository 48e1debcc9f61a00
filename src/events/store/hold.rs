//! Reads and changes the hold of one event.

use crate::database::Transaction;
use crate::error::Result;
use crate::events::Hold;
use crate::ids::EventKey;

/// The columns that releasing an event needs.
pub struct LockedEvent {
    pub key: EventKey,
    pub event_type: String,
    pub channels: Option<Vec<String>>,
    pub hold: Option<Hold>,
    pub payload_size: usize,
}

/// Reads an event, and locks it until the transaction ends.
pub async fn lock(transaction: &mut Transaction, key: EventKey) -> Result<Option<LockedEvent>> {
    let event = sqlx::query!(
        r#"SELECT event_type, channels, hold AS "hold: Hold",
                  octet_length(payload) + coalesce(octet_length(other_payloads), 0)
                      AS "payload_size!"
           FROM hookyard.events WHERE partition = $1 AND workspace_key = $2 AND seq = $3
           FOR UPDATE"#,
        transaction.partitions.get(key.workspace),
        key.workspace,
        key.seq,
    )
    .map(|row| LockedEvent {
        key,
        event_type: row.event_type,
        channels: row.channels,
        hold: row.hold,
        payload_size: row.payload_size as usize,
    })
    .fetch_optional(transaction.connection())
    .await?;
    Ok(event)
}

/// Ends the hold of an event that is being queued for `endpoint_keys`.
pub async fn mark_released(
    transaction: &mut Transaction,
    event: EventKey,
    endpoint_keys: &[i64],
) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.events SET hold = NULL, endpoint_keys = $4
         WHERE partition = $1 AND workspace_key = $2 AND seq = $3",
        transaction.partitions.get(event.workspace),
        event.workspace,
        event.seq,
        endpoint_keys,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Marks an event as discarded, and replaces its payloads with one JSON value, `null`.
pub async fn mark_discarded(transaction: &mut Transaction, event: EventKey) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.events
         SET hold = 'DISCARDED', payload = 'null', other_versions = NULL, other_payloads = NULL
         WHERE partition = $1 AND workspace_key = $2 AND seq = $3",
        transaction.partitions.get(event.workspace),
        event.workspace,
        event.seq,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}
