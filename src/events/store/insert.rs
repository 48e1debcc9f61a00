//! Inserts events together with their queue entries.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use crate::database::{Partitions, Transaction, collect_column};
use crate::error::Result;
use crate::events::deduplicate::OriginalEvent;
use crate::events::other_payloads::OtherPayloads;
use crate::ids::{EndpointKey, EventId, WorkspaceKey};
use crate::notifier::QueueNotification;

/// The columns of an event to insert.
pub struct EventRecord<'a> {
    pub workspace: WorkspaceKey,
    pub id: EventId,
    pub event_type: &'a str,
    pub version: &'a str,
    pub payload: &'a [u8],
    pub other_payloads: Option<&'a OtherPayloads>,
    pub origin: Origin<'a>,
    /// The endpoints to queue it for.
    pub endpoint_keys: &'a [i64],
}

/// What created an event, with the columns that only such an event has.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Publish(PublishFields<'a>),
    System,
    Test,
    WorkflowStep { run_key: i64 },
}

#[derive(Clone, Copy, Default)]
pub struct PublishFields<'a> {
    pub idempotency_key: Option<&'a str>,
    pub fingerprint: Option<&'a [u8]>,
    pub channels: Option<&'a [String]>,
    pub is_held: bool,
}

/// The values that the database assigned.
pub struct InsertedEvents {
    /// The `seq` of each event, in order.
    pub seqs: Vec<i64>,
    /// The due time of every queue entry.
    pub queued_at: DateTime<Utc>,
}

impl EventRecord<'_> {
    fn get_other_payload_bytes(&self) -> Option<&[u8]> {
        Some(&self.other_payloads?.bytes)
    }

    /// Returns the total size of all versions, because an attempt loads them together.
    fn count_bytes(&self) -> usize {
        self.payload.len() + self.get_other_payload_bytes().map_or(0, <[u8]>::len)
    }

    /// Returns the key of its only endpoint, if it is not meant for subscribers.
    fn get_target_endpoint_key(&self) -> Option<i64> {
        match self.origin {
            Origin::Test | Origin::WorkflowStep { .. } => self.endpoint_keys.first().copied(),
            Origin::Publish(_) | Origin::System => None,
        }
    }
}

impl InsertedEvents {
    /// Returns one notification for each endpoint of `events`, which were inserted.
    pub fn build_notifications(&self, events: &[EventRecord]) -> Vec<QueueNotification> {
        let mut min_seqs = HashMap::new();
        for (event, seq) in events.iter().zip(&self.seqs) {
            for key in event.endpoint_keys {
                let endpoint = EndpointKey::new(event.workspace, *key);
                min_seqs.entry(endpoint).or_insert(*seq);
            }
        }
        min_seqs
            .into_iter()
            .map(|(endpoint, min_seq)| {
                QueueNotification::immediate(endpoint, self.queued_at).with_min_seq(min_seq)
            })
            .collect()
    }
}

/// Stores and queues all of `events` in one statement. Returns `None`, having stored nothing, if
/// an id is taken.
pub async fn insert_events(
    executor: impl PgExecutor<'_>,
    partitions: &Partitions,
    events: &[EventRecord<'_>],
) -> Result<Option<InsertedEvents>> {
    let fields = collect_column(events, |event| match event.origin {
        Origin::Publish(fields) => fields,
        _ => PublishFields::default(),
    });
    let run_keys = collect_column(events, |event| match event.origin {
        Origin::WorkflowStep { run_key } => Some(run_key),
        _ => None,
    });
    // The rows of a Postgres array must have equal lengths, so each event gets a slice of one array.
    let mut all_endpoint_keys = Vec::new();
    let mut slice_starts = Vec::with_capacity(events.len());
    let mut slice_ends = Vec::with_capacity(events.len());
    for event in events {
        slice_starts.push(all_endpoint_keys.len() as i32 + 1);
        all_endpoint_keys.extend_from_slice(event.endpoint_keys);
        slice_ends.push(all_endpoint_keys.len() as i32);
    }

    let inserted = sqlx::query_as!(
        InsertedEvents,
        r#"SELECT seqs AS "seqs!", queued_at AS "queued_at!" FROM hookyard.insert_events(
               $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
               $18, $19)"#,
        &collect_column(events, |event| partitions.get(event.workspace)),
        &collect_column(events, |event| event.workspace),
        &collect_column(events, |event| event.id.0),
        &collect_column(events, |event| event.event_type) as &[&str],
        &collect_column(events, |event| event.version) as &[&str],
        &collect_column(&fields, |fields| fields.idempotency_key) as &[Option<&str>],
        &collect_column(&fields, |fields| fields.fingerprint) as &[Option<&[u8]>],
        &collect_column(&fields, |fields| Some(fields.channels?.join("\n"))) as &[Option<String>],
        &collect_column(&fields, |fields| fields.is_held.then_some("HELD")) as &[Option<&str>],
        &collect_column(events, EventRecord::get_target_endpoint_key) as &[Option<i64>],
        &run_keys as &[Option<i64>],
        &collect_column(events, |event| matches!(event.origin, Origin::Test)),
        &collect_column(events, |event| event.payload) as &[&[u8]],
        &collect_column(events, |event| event.count_bytes() as i32),
        &collect_column(events, |event| Some(
            event.other_payloads?.versions.join("\n")
        )) as &[Option<String>],
        &collect_column(events, EventRecord::get_other_payload_bytes) as &[Option<&[u8]>],
        &all_endpoint_keys,
        &slice_starts,
        &slice_ends,
    )
    .fetch_optional(executor)
    .await?;
    Ok(inserted)
}

/// Loads the stored events that have these derived ids, by derived id.
pub async fn load_originals(
    transaction: &mut Transaction,
    ids: &[(WorkspaceKey, EventId)],
) -> Result<HashMap<EventId, OriginalEvent>> {
    let mut originals = HashMap::new();
    for (partition, ids) in transaction
        .partitions
        .group(ids, |(workspace, _)| *workspace)
    {
        let rows = sqlx::query!(
            r#"SELECT event.id, legacy_id, fingerprint AS "fingerprint!", event_type, version,
                      channels, hold
               FROM unnest($2::bigint[], $3::uuid[]) AS input (workspace_key, id),
                    LATERAL (SELECT * FROM hookyard.events
                             WHERE partition = $1 AND id = input.id OFFSET 0) event
               WHERE event.workspace_key = input.workspace_key"#,
            partition,
            &collect_column(&ids, |(workspace, _)| *workspace),
            &collect_column(&ids, |(_, id)| id.0),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let original = OriginalEvent {
                id: EventId(row.legacy_id.unwrap_or(row.id)),
                fingerprint: row.fingerprint,
                event_type: row.event_type,
                version: row.version,
                channels: row.channels,
                is_held: row.hold.is_some(),
            };
            originals.insert(EventId(row.id), original);
        }
    }
    Ok(originals)
}
