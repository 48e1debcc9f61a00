//! Reads and writes whole endpoints.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::audit::{Action, ActorKind, NewEntry};
use crate::catalog::{EventType, Pins, VersionsByType};
use crate::crypto::keyring::Keyring;
use crate::database::collect_column;
use crate::endpoints::endpoint::EndpointRecord;
use crate::endpoints::{AuthKind, DeliverySettings, DisabledReason, Endpoint};
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey, RowVersion, WorkspaceKey};
use crate::pagination::PageRange;
use crate::workspaces::quota;

/// The validated columns of an endpoint to insert.
pub struct NewRecord {
    pub workspace: WorkspaceKey,
    pub id: EndpointId,
    pub url: String,
    pub description: String,
    pub event_types: Option<Vec<String>>,
    pub channels: Option<Vec<String>>,
    pub own_versions: VersionsByType,
    pub automatic_pin_number: i64,
    pub settings: DeliverySettings,
    pub receiver_auth_kind: Option<AuthKind>,
    pub header_names: Vec<String>,
    pub encrypted_credential: Option<Vec<u8>>,
    pub encrypted_header_values: Option<Vec<u8>>,
    pub keyring: Keyring,
}

/// The result row of [`query_records`].
struct Row {
    workspace_key: WorkspaceKey,
    key: i64,
    id: Uuid,
    url: String,
    description: String,
    disabled_reason: Option<DisabledReason>,
    event_types: Option<Vec<String>>,
    channels: Option<Vec<String>>,
    own_versions: Option<Json<VersionsByType>>,
    automatic_pin_number: i64,
    timeout_seconds: Option<i32>,
    retry_schedule: Option<Vec<i32>>,
    max_concurrency: Option<i32>,
    max_per_second: Option<i32>,
    ordered: bool,
    body_signature: Option<bool>,
    receiver_auth_kind: Option<AuthKind>,
    receiver_credential: Option<Vec<u8>>,
    header_names: Vec<String>,
    header_values: Option<Vec<u8>>,
    secrets: Vec<Vec<u8>>,
    secret_expiries: Vec<DateTime<Utc>>,
    health_generation: i32,
    failing_since: Option<DateTime<Utc>>,
    probe_at: Option<DateTime<Utc>>,
    throttled_until: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
    updated_at: DateTime<Utc>,
    version: RowVersion,
    loaded_at: DateTime<Utc>,
}

/// Builds a query that returns [`EndpointRecord`]s. The column list goes between the two literals.
/// `@with` replaces the description and the channels.
macro_rules! query_records {
    ($before_columns:literal, $after_columns:literal, $($arguments:tt)*) => {
        query_records!(
            @with "description, channels,",
            $before_columns, $after_columns, $($arguments)*
        )
    };
    (@with $large_columns:literal, $before_columns:literal, $after_columns:literal, $($arguments:tt)*) => {
        sqlx::query_as!(
            Row,
            $before_columns + " " + $large_columns + r#"
                workspace_key, key, id, url, disabled_reason AS "disabled_reason: _",
                event_types, event_versions AS "own_versions: _", automatic_pin_number,
                timeout_seconds, retry_schedule, max_concurrency, max_per_second, ordered,
                body_signature,
                receiver_auth_kind AS "receiver_auth_kind: _", receiver_credential,
                header_names, header_values, secrets, secret_expiries,
                health_generation, failing_since, probe_at, throttled_until,
                created_at, updated_at,
                xmin::text::bigint AS "version!", statement_timestamp() AS "loaded_at!"
            "# + $after_columns,
            $($arguments)*
        )
        .map(EndpointRecord::from)
    };
}

impl From<Row> for EndpointRecord {
    fn from(row: Row) -> Self {
        Self {
            endpoint: Endpoint {
                key: EndpointKey::new(row.workspace_key, row.key),
                id: EndpointId(row.id),
                url: row.url,
                description: row.description,
                disabled_reason: row.disabled_reason,
                event_types: row.event_types,
                channels: row.channels,
                own_versions: row.own_versions.unwrap_or_default().0,
                automatic_pin_number: row.automatic_pin_number,
                settings: DeliverySettings {
                    timeout_seconds: row.timeout_seconds,
                    retry_schedule: row.retry_schedule,
                    max_concurrency: row.max_concurrency,
                    max_per_second: row.max_per_second,
                    ordered: row.ordered,
                    body_signature: row.body_signature,
                },
                receiver_auth_kind: row.receiver_auth_kind,
                header_names: row.header_names,
                failing_since: row.failing_since,
                probe_at: row.probe_at,
                throttled_until: row.throttled_until,
                created_at: row.created_at,
                updated_at: row.updated_at,
            },
            keyring: Keyring {
                owner_id: row.id,
                secrets: row.secrets,
                expiries: row.secret_expiries,
            },
            encrypted_credential: row.receiver_credential,
            encrypted_header_values: row.header_values,
            health_generation: row.health_generation,
            version: row.version,
            loaded_at: row.loaded_at,
        }
    }
}

/// Inserts, counts and audits an endpoint. Returns `None` if the workspace's quota rejects it.
pub async fn insert(
    executor: impl PgExecutor<'_>,
    record: &NewRecord,
    audit_entry: &NewEntry<'_>,
) -> Result<Option<Endpoint>> {
    let actor = audit_entry.actor;
    let settings = &record.settings;
    let inserted = query_records!(
        "INSERT INTO hookyard.endpoints (
             workspace_key, id, url, description, event_types, channels,
             receiver_auth_kind, receiver_credential, header_names, header_values, secrets,
             timeout_seconds, retry_schedule, max_concurrency, max_per_second, ordered,
             body_signature, event_versions, automatic_pin_number)
         SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $25, $26
         WHERE CASE WHEN hookyard.add_to_counts($1, 1, 0, $18)
                    THEN hookyard.record_audit($1, $19, $20, $21, $22, $23, $24) END
         RETURNING",
        "",
        record.workspace,
        record.id.0,
        record.url,
        record.description,
        record.event_types.as_deref(),
        record.channels.as_deref(),
        record.receiver_auth_kind as Option<AuthKind>,
        record.encrypted_credential,
        &record.header_names,
        record.encrypted_header_values,
        &record.keyring.secrets,
        settings.timeout_seconds,
        settings.retry_schedule.as_deref(),
        settings.max_concurrency,
        settings.max_per_second,
        settings.ordered,
        settings.body_signature,
        quota::MAX_COUNT,
        actor.kind as ActorKind,
        actor.name,
        actor.token.map(|token| token.0),
        audit_entry.action as Action,
        record.id.to_string(),
        audit_entry.detail,
        encode_pins(&record.own_versions) as _,
        record.automatic_pin_number,
    )
    .fetch_optional(executor)
    .await?;
    Ok(inserted.map(|record| record.endpoint))
}

/// Writes and audits a record that [`find_record`] returned, or returns `None` if its row has changed
/// since. `updated_at` increases by at least the millisecond that the API displays.
pub async fn update_if_unchanged(
    connection: &mut PgConnection,
    record: EndpointRecord,
    audit_entry: &NewEntry<'_>,
) -> Result<Option<Endpoint>> {
    let actor = audit_entry.actor;
    let endpoint = record.endpoint;
    let settings = &endpoint.settings;
    let updated = sqlx::query!(
        "UPDATE hookyard.endpoints SET
             url = $3, description = $4, disabled_reason = $5, event_types = $6, channels = $7,
             receiver_auth_kind = $8, receiver_credential = $9,
             header_names = $10, header_values = $11, secrets = $12, secret_expiries = $13,
             health_generation = $14, failing_since = $15, probe_at = $16,
             timeout_seconds = $17, retry_schedule = $18, max_concurrency = $19,
             max_per_second = $20, ordered = $21, body_signature = $22, throttled_until = $23,
             event_versions = $31, automatic_pin_number = $32,
             updated_at = greatest(now(), updated_at + interval '1 millisecond')
         WHERE workspace_key = $1 AND key = $2 AND xmin::text::bigint = $24
         RETURNING updated_at, hookyard.record_audit($1, $25, $26, $27, $28, $29, $30)",
        endpoint.key.workspace,
        endpoint.key.key,
        endpoint.url,
        endpoint.description,
        endpoint.disabled_reason as Option<DisabledReason>,
        endpoint.event_types.as_deref(),
        endpoint.channels.as_deref(),
        endpoint.receiver_auth_kind as Option<AuthKind>,
        record.encrypted_credential,
        &endpoint.header_names,
        record.encrypted_header_values,
        &record.keyring.secrets,
        &record.keyring.expiries,
        record.health_generation,
        endpoint.failing_since,
        endpoint.probe_at,
        settings.timeout_seconds,
        settings.retry_schedule.as_deref(),
        settings.max_concurrency,
        settings.max_per_second,
        settings.ordered,
        settings.body_signature,
        endpoint.throttled_until,
        record.version,
        actor.kind as ActorKind,
        actor.name,
        actor.token.map(|token| token.0),
        audit_entry.action as Action,
        endpoint.id.to_string(),
        audit_entry.detail,
        encode_pins(&endpoint.own_versions) as _,
        endpoint.automatic_pin_number,
    )
    .fetch_optional(connection)
    .await?;
    Ok(updated.map(|row| Endpoint {
        updated_at: row.updated_at,
        ..endpoint
    }))
}

fn encode_pins(pins: &VersionsByType) -> Option<Json<&VersionsByType>> {
    (!pins.is_empty()).then_some(Json(pins))
}

/// Deletes an endpoint and returns it, or `None` if it does not exist.
pub async fn delete(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    id: EndpointId,
) -> Result<Option<Endpoint>> {
    let deleted = query_records!(
        "DELETE FROM hookyard.endpoints WHERE workspace_key = $1 AND id = $2 RETURNING",
        "",
        workspace,
        id.0,
    )
    .fetch_optional(connection)
    .await?;
    Ok(deleted.map(|record| record.endpoint))
}

pub async fn find_record(
    executor: impl PgExecutor<'_>,
    workspace: WorkspaceKey,
    id: EndpointId,
) -> Result<Option<EndpointRecord>> {
    let record = query_records!(
        "SELECT",
        "FROM hookyard.endpoints WHERE workspace_key = $1 AND id = $2",
        workspace,
        id.0,
    )
    .fetch_optional(executor)
    .await?;
    Ok(record)
}

/// Loads those of `keys` that exist.
pub async fn load(
    connection: &mut PgConnection,
    keys: &[EndpointKey],
) -> Result<Vec<EndpointRecord>> {
    let records = query_records!(
        "SELECT",
        "FROM unnest($1::bigint[], $2::bigint[]) AS input (workspace, endpoint),
              LATERAL (SELECT *, xmin FROM hookyard.endpoints
                       WHERE workspace_key = input.workspace AND key = input.endpoint
                       LIMIT 1) found",
        &collect_column(keys, |endpoint| endpoint.workspace),
        &collect_column(keys, |endpoint| endpoint.key),
    )
    .fetch_all(connection)
    .await?;
    Ok(records)
}

/// Loads those of `keys` that exist and are enabled, without their descriptions and channels.
/// An attempt needs neither, and a list of channels can take a megabyte.
pub async fn load_for_delivery(
    connection: &mut PgConnection,
    keys: &[EndpointKey],
) -> Result<Vec<EndpointRecord>> {
    let records = query_records!(
        @with r#"'' AS "description!", NULL::text[] AS channels,"#,
        "SELECT",
        "FROM unnest($1::bigint[], $2::bigint[]) AS input (workspace, endpoint),
              LATERAL (SELECT *, xmin FROM hookyard.endpoints
                       WHERE workspace_key = input.workspace AND key = input.endpoint
                         AND disabled_reason IS NULL
                       LIMIT 1) found",
        &collect_column(keys, |endpoint| endpoint.workspace),
        &collect_column(keys, |endpoint| endpoint.key),
    )
    .fetch_all(connection)
    .await?;
    Ok(records)
}

/// Loads the pins of those of `keys` that exist.
pub async fn load_pins(
    connection: &mut PgConnection,
    keys: &[EndpointKey],
) -> Result<HashMap<EndpointKey, Pins>> {
    let pins = sqlx::query!(
        r#"SELECT workspace_key, key, event_types, automatic_pin_number,
                  event_versions AS "own_versions: Json<VersionsByType>"
           FROM unnest($1::bigint[], $2::bigint[]) AS input (workspace, endpoint),
                LATERAL (SELECT * FROM hookyard.endpoints
                         WHERE workspace_key = input.workspace AND key = input.endpoint
                         LIMIT 1) found"#,
        &collect_column(keys, |endpoint| endpoint.workspace),
        &collect_column(keys, |endpoint| endpoint.key),
    )
    .map(|row| {
        let pins = Pins {
            own_versions: row.own_versions.unwrap_or_default().0,
            automatic_pin_number: row.automatic_pin_number,
            subscription: row.event_types,
        };
        (EndpointKey::new(row.workspace_key, row.key), pins)
    })
    .fetch_all(connection)
    .await?;
    Ok(pins.into_iter().collect())
}

/// Lists the endpoints of all workspaces that pin `version`, newest first. It reads all endpoints.
pub async fn list_pinned(
    connection: &mut PgConnection,
    event_type: &EventType,
    version: &str,
    range: &PageRange,
) -> Result<Vec<Endpoint>> {
    let automatic_pins = &event_type.automatic_pins;
    // This is `Pins::get_version`: `width_bucket` counts the automatic pins that do not apply.
    // `IS TRUE` keeps the cursor a filter, because no index starts with `key`.
    let endpoints = query_records!(
        "SELECT",
        "FROM hookyard.endpoints
         WHERE workspace_key > 0 AND (key < $1) IS TRUE AND $3 = coalesce(
             event_versions ->> $4,
             CASE WHEN hookyard.matches_event_type(event_types, $5)
                  THEN ($6::text[])[width_bucket(automatic_pin_number, $7::bigint[]) + 1] END)
         ORDER BY key DESC LIMIT $2",
        range.before_key,
        range.fetch_limit(),
        version,
        event_type.name,
        &event_type.selectors,
        &collect_column(automatic_pins, |pin| pin.version.as_str()) as &[&str],
        &collect_column(automatic_pins, |pin| pin.number),
    )
    .map(|record| record.endpoint)
    .fetch_all(connection)
    .await?;
    Ok(endpoints)
}

/// Lists a workspace's endpoints, newest first.
pub async fn list(
    executor: impl PgExecutor<'_>,
    workspace: WorkspaceKey,
    range: &PageRange,
) -> Result<Vec<Endpoint>> {
    let endpoints = query_records!(
        "SELECT",
        "FROM hookyard.endpoints WHERE workspace_key = $1 AND key < $2 ORDER BY key DESC LIMIT $3",
        workspace,
        range.before_key,
        range.fetch_limit(),
    )
    .map(|record| record.endpoint)
    .fetch_all(executor)
    .await?;
    Ok(endpoints)
}

/// Lists the failing endpoints of all workspaces that are not paused, newest first.
pub async fn list_failing(
    executor: impl PgExecutor<'_>,
    range: &PageRange,
) -> Result<Vec<Endpoint>> {
    let endpoints = query_records!(
        "SELECT",
        "FROM hookyard.endpoints
         WHERE failing_since IS NOT NULL AND disabled_reason IS DISTINCT FROM 'PAUSED' AND key < $1
         ORDER BY key DESC LIMIT $2",
        range.before_key,
        range.fetch_limit(),
    )
    .map(|record| record.endpoint)
    .fetch_all(executor)
    .await?;
    Ok(endpoints)
}

/// Counts how many of `ids` are endpoints of `workspace`.
pub async fn count_existing(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    ids: &[Uuid],
) -> Result<usize> {
    let count = sqlx::query_scalar!(
        r#"SELECT count(*) AS "count!"
           FROM unnest($2::uuid[]) input_id,
                LATERAL (SELECT FROM hookyard.endpoints
                         WHERE workspace_key = $1 AND id = input_id LIMIT 1) found"#,
        workspace,
        ids,
    )
    .fetch_one(connection)
    .await?;
    Ok(count as usize)
}
