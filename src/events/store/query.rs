//! Reads events and their payloads.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use crate::database::{Transaction, collect_column, ordinal_to_index};
use crate::deliveries::{EventMessages, EventRef, Message, VersionKind};
use crate::error::Result;
use crate::events::other_payloads::OtherPayloads;
use crate::events::{Event, EventListQuery, Hold};
use crate::ids::{EventId, EventKey, WorkspaceKey};

/// Finds the events on each query's page, newest first. Each branch reads one index.
pub async fn find_for_pages<'a>(
    transaction: &mut Transaction,
    queries: &'a [EventListQuery],
) -> Result<HashMap<&'a EventListQuery, Vec<EventRef>>> {
    let mut pages = HashMap::<_, Vec<_>>::new();
    let groups = transaction
        .partitions
        .group(queries, |query| query.permission.workspace());
    for (partition, queries) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", seq AS "seq!"
               FROM unnest($2::bigint[], $3::text[], $4::boolean[], $5::bigint[], $6::bigint[])
                        WITH ORDINALITY
                        AS input (workspace, type_filter, only_held, before_seq, row_count, ordinal),
               LATERAL (
                   (SELECT seq FROM hookyard.events
                    WHERE type_filter IS NULL AND NOT only_held
                      AND partition = $1 AND workspace_key = workspace AND seq < before_seq
                    ORDER BY seq DESC LIMIT row_count)
                   UNION ALL
                   (SELECT seq FROM hookyard.events
                    WHERE only_held AND hold = 'HELD'
                      AND partition = $1 AND workspace_key = workspace AND seq < before_seq
                    ORDER BY seq DESC LIMIT row_count)
                   UNION ALL
                   (SELECT seq FROM hookyard.events
                    WHERE partition = $1 AND seq < before_seq AND event_type = type_filter
                      AND hashtextextended(event_type, workspace_key)
                          = hashtextextended(type_filter, workspace)
                    ORDER BY seq DESC LIMIT row_count)) event"#,
            partition,
            &collect_column(&queries, |query| query.permission.workspace()),
            &collect_column(&queries, |query| query.event_type.as_deref()) as &[Option<&str>],
            &collect_column(&queries, |query| query.only_held),
            &collect_column(&queries, |query| query.range.before_key),
            &collect_column(&queries, |query| query.range.fetch_limit()),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let query = queries[ordinal_to_index(row.ordinal)];
            let event = EventRef::new(query.permission, row.seq);
            pages.entry(query).or_default().push(event);
        }
    }
    Ok(pages)
}

/// Finds the key of each public id that exists in its workspace.
pub async fn find_keys(
    transaction: &mut Transaction,
    ids: &[(WorkspaceKey, EventId)],
) -> Result<HashMap<(WorkspaceKey, EventId), EventKey>> {
    let mut keys = HashMap::new();
    for (partition, ids) in transaction
        .partitions
        .group(ids, |(workspace, _)| *workspace)
    {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", seq AS "seq!"
               FROM unnest($2::bigint[], $3::uuid[]) WITH ORDINALITY
                        AS input (workspace_key, id, ordinal),
                    LATERAL (SELECT workspace_key, seq FROM hookyard.events
                             WHERE partition = $1 AND id = input.id AND legacy_id IS NULL
                             UNION ALL
                             SELECT workspace_key, seq FROM hookyard.events
                             WHERE partition = $1 AND legacy_id = input.id
                             OFFSET 0) event
               WHERE event.workspace_key = input.workspace_key"#,
            partition,
            &collect_column(&ids, |(workspace, _)| *workspace),
            &collect_column(&ids, |(_, id)| id.0),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let (workspace, id) = *ids[ordinal_to_index(row.ordinal)];
            keys.insert((workspace, id), EventKey::new(workspace, row.seq));
        }
    }
    Ok(keys)
}

/// Finds the key of the event `id`, if it exists in `workspace`.
pub async fn find_key(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    id: EventId,
) -> Result<Option<EventKey>> {
    let keys = find_keys(transaction, &[(workspace, id)]).await?;
    Ok(keys.into_values().next())
}

/// Loads those of the events that exist, without their payloads.
pub async fn load(
    transaction: &mut Transaction,
    references: &[EventRef],
) -> Result<HashMap<EventRef, Arc<Event>>> {
    let mut events = HashMap::new();
    let groups = transaction
        .partitions
        .group(references, |event| event.key().workspace);
    for (partition, references) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", id, legacy_id, event_type, version, published_at,
                      idempotency_key, channels, hold AS "hold: Hold", is_test, other_versions,
                      octet_length(payload) + coalesce(octet_length(other_payloads), 0)
                          AS "payload_size!"
               FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY
                        AS input (workspace, seq, ordinal),
                    LATERAL (SELECT * FROM hookyard.events
                             WHERE partition = $1 AND workspace_key = workspace AND seq = input.seq
                             LIMIT 1) event"#,
            partition,
            &collect_column(&references, |event| event.key().workspace),
            &collect_column(&references, |event| event.key().seq),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let reference = *references[ordinal_to_index(row.ordinal)];
            let event = Event {
                reference,
                id: EventId(row.legacy_id.unwrap_or(row.id)),
                event_type: row.event_type,
                version: row.version,
                other_versions: row.other_versions.unwrap_or_default(),
                published_at: row.published_at,
                idempotency_key: row.idempotency_key,
                channels: row.channels,
                hold: row.hold,
                is_test: row.is_test,
                payload_size: row.payload_size as usize,
            };
            events.insert(reference, Arc::new(event));
        }
    }
    Ok(events)
}

/// Loads the messages of each of the events that exists. The caller checks permissions.
pub async fn load_messages(
    transaction: &mut Transaction,
    keys: &[EventKey],
) -> Result<HashMap<EventKey, EventMessages>> {
    let mut messages = HashMap::new();
    for (partition, keys) in transaction.partitions.group(keys, |event| event.workspace) {
        let rows = sqlx::query!(
            "SELECT workspace_key, event.seq, id, legacy_id, event_type, is_test, version, payload,
                    other_versions, other_payloads
             FROM unnest($2::bigint[], $3::bigint[]) AS input (workspace, seq),
                  LATERAL (SELECT * FROM hookyard.events
                           WHERE partition = $1 AND workspace_key = workspace AND seq = input.seq
                           LIMIT 1) event",
            partition,
            &collect_column(&keys, |event| event.workspace),
            &collect_column(&keys, |event| event.seq),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let primary = Arc::new(Message {
                id: EventId(row.legacy_id.unwrap_or(row.id)),
                event_type: row.event_type,
                version: row.version,
                version_kind: VersionKind::Primary,
                is_test: row.is_test,
                payload: row.payload.into(),
            });
            let other_payloads = OtherPayloads {
                versions: row.other_versions.unwrap_or_default(),
                bytes: row.other_payloads.unwrap_or_default(),
            };
            let mut others = Vec::new();
            for (version, payload) in other_payloads.iter() {
                let payload = Bytes::copy_from_slice(payload);
                others.push(Arc::new(primary.with_version(
                    version,
                    VersionKind::Other,
                    payload,
                )));
            }
            let key = EventKey::new(row.workspace_key, row.seq);
            messages.insert(key, EventMessages { primary, others });
        }
    }
    Ok(messages)
}
