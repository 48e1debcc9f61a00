//! SQL for the `event_types`, `event_type_versions` and `automatic_pins` tables.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::event_type::build_selectors;
use super::pins::AutomaticPin;
use super::plan::Change;
use super::{Definition, EventType, PayloadSchema, Pins, Snapshot, Version, VersionsByType};
use crate::database::{collect_column, installation};
use crate::error::{Error, Result};

/// An endpoint or held event that prevents the deletion of an event type.
pub struct Usage {
    pub name: String,
    pub workspace_id: String,
    pub is_held_event: bool,
}

/// An event type joined with one of its versions. The version's columns are null if the type is
/// unchanged since the previous snapshot.
struct VersionRow {
    name: String,
    revision: i64,
    current_version: String,
    envelope: bool,
    opt_in: bool,
    deprecated: bool,
    version: Option<String>,
    description: Option<String>,
    status: Option<String>,
    task_types: Option<Vec<String>>,
    payload_schema: Option<String>,
    examples: Option<Vec<String>>,
    automatic_pin_numbers: Vec<i64>,
}

/// Inserts or updates a version and its event type. Replace the catalog revision first.
pub async fn upsert_version(connection: &mut PgConnection, definition: &Definition) -> Result<()> {
    sqlx::query!(
        "WITH event_type AS (
             INSERT INTO hookyard.event_types AS existing
                 (name, current_version, envelope, opt_in, deprecated, revision)
             SELECT $1, $2, coalesce($3, false), coalesce($4, false), coalesce($5, false),
                    catalog_revision
             FROM hookyard.installation
             ON CONFLICT (name) DO UPDATE SET
                 envelope = coalesce($3, existing.envelope),
                 opt_in = coalesce($4, existing.opt_in),
                 deprecated = coalesce($5, existing.deprecated),
                 current_version = CASE WHEN $6 THEN $2 ELSE existing.current_version END,
                 revision = excluded.revision
         )
         INSERT INTO hookyard.event_type_versions
             (name, version, description, status, task_types, payload_schema, examples)
         VALUES ($1, $2, $7, $8, $9, $10, $11)
         ON CONFLICT (name, version) DO UPDATE SET
             description = $7, status = $8, task_types = $9, payload_schema = $10, examples = $11",
        definition.name,
        definition.version,
        definition.envelope,
        definition.opt_in,
        definition.deprecated,
        definition.current,
        definition.description,
        definition.status(),
        definition.task_types(),
        definition.payload_schema.to_string(),
        &definition.serialize_examples(),
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Deletes versions, and each event type that has none left. Returns the names of those types.
///
/// If a type loses its current version, its oldest remaining version becomes current.
pub async fn delete_versions(
    connection: &mut PgConnection,
    deletions: &[&Change],
) -> Result<Vec<String>> {
    let names = collect_column(deletions, |change| change.name.clone());
    sqlx::query!(
        "DELETE FROM hookyard.event_type_versions
         WHERE (name, version) IN (SELECT * FROM unnest($1::text[], $2::text[]))",
        &names,
        &collect_column(deletions, |change| change.version.clone()),
    )
    .execute(&mut *connection)
    .await?;

    let deleted_names = sqlx::query_scalar!(
        "WITH remaining AS (
             SELECT name,
                    (SELECT version FROM hookyard.event_type_versions WHERE name = event_type.name
                     ORDER BY version <> current_version, position LIMIT 1)
             FROM hookyard.event_types event_type WHERE name = ANY($1)
         ), updated AS (
             UPDATE hookyard.event_types event_type
             SET current_version = version,
                 revision = (SELECT catalog_revision FROM hookyard.installation)
             FROM remaining WHERE remaining.name = event_type.name AND version IS NOT NULL
         )
         DELETE FROM hookyard.event_types
         WHERE name IN (SELECT name FROM remaining WHERE version IS NULL)
         RETURNING name",
        &names,
    )
    .fetch_all(connection)
    .await?;
    Ok(deleted_names)
}

/// Finds one endpoint that lists any of `names`, or one held event of those types.
pub async fn find_usage(connection: &mut PgConnection, names: &[String]) -> Result<Option<Usage>> {
    // This statement has no partition, so Citus runs it on all of them.
    let held = sqlx::query!(
        "SELECT DISTINCT workspace_key, event_type FROM hookyard.events WHERE hold = 'HELD'"
    )
    .fetch_all(&mut *connection)
    .await?;
    let usage = sqlx::query_as!(
        Usage,
        r#"SELECT usage.name AS "name!", is_held_event AS "is_held_event!",
                  workspace.id AS workspace_id
           FROM (SELECT unnest(event_types) AS name, false AS is_held_event, workspace_key
                 FROM hookyard.endpoints WHERE workspace_key > 0 AND event_types && $1
                 UNION ALL
                 SELECT unnest($2::text[]), true, unnest($3::bigint[])) usage
           JOIN hookyard.workspaces workspace ON workspace.key = workspace_key
           WHERE usage.name = ANY($1) LIMIT 1"#,
        names,
        &collect_column(&held, |row| row.event_type.as_str()) as &[&str],
        &collect_column(&held, |row| row.workspace_key),
    )
    .fetch_optional(connection)
    .await?;
    Ok(usage)
}

/// Pins `version` for the present subscribers of `name` that have no pin.
pub async fn insert_automatic_pin(
    connection: &mut PgConnection,
    name: &str,
    version: &str,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.automatic_pins (name, version) VALUES ($1, $2)",
        name,
        version,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Counts the endpoints that pin each pair of an event type and a version. It reads all endpoints.
pub async fn count_pins(
    connection: &mut PgConnection,
    catalog: &Snapshot,
) -> Result<HashMap<(String, String), i64>> {
    let mut groups = sqlx::query!(
        r#"SELECT event_types, event_versions AS "own_versions: Json<VersionsByType>",
                  automatic_pin_number, count(*) AS "endpoint_count!"
           FROM hookyard.endpoints
           WHERE workspace_key > 0 AND (event_versions IS NOT NULL OR automatic_pin_number < $1)
           GROUP BY event_types, event_versions, automatic_pin_number"#,
        catalog.automatic_pin_number,
    )
    .fetch(connection);

    let mut counts = HashMap::new();
    while let Some(group) = groups.try_next().await? {
        let pins = Pins {
            own_versions: group.own_versions.unwrap_or_default().0,
            automatic_pin_number: group.automatic_pin_number,
            subscription: group.event_types,
        };
        for pin in pins.list_versions(catalog) {
            *counts.entry(pin).or_default() += group.endpoint_count;
        }
    }
    Ok(counts)
}

/// Makes an event type the last in catalog order.
pub async fn move_to_end(connection: &mut PgConnection, name: &str) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.event_types SET position = DEFAULT WHERE name = $1",
        name,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Loads the catalog. Only the types that changed since `previous` are read; the others are shared
/// with it, including their compiled schemas.
pub async fn load_snapshot(pool: &PgPool, previous: &Snapshot) -> Result<Snapshot> {
    // The revision is read first, so that a concurrent change causes another reload.
    let revision = installation::get_catalog_revision(pool).await?;
    let (cached_names, cached_revisions): (Vec<_>, Vec<_>) =
        previous.type_revisions.iter().cloned().unzip();
    let rows = sqlx::query_as!(
        VersionRow,
        r#"SELECT event_type.name, revision, current_version, envelope, opt_in, deprecated,
                  version AS "version?", description AS "description?", status AS "status?",
                  task_types AS "task_types?", payload_schema AS "payload_schema?",
                  examples AS "examples?",
                  ARRAY(SELECT number FROM hookyard.automatic_pins pin
                        WHERE pin.name = type_version.name AND pin.version = type_version.version)
                      AS "automatic_pin_numbers!"
           FROM hookyard.event_types event_type
           LEFT JOIN hookyard.event_type_versions type_version
               ON type_version.name = event_type.name
                  AND (event_type.name, revision)
                      NOT IN (SELECT * FROM unnest($1::text[], $2::bigint[]))
           ORDER BY event_type.position, type_version.position"#,
        &cached_names,
        &cached_revisions,
    )
    .fetch_all(pool)
    .await?;

    let mut types = Vec::new();
    let mut type_revisions = Vec::new();
    for type_rows in rows.chunk_by(|left, right| left.name == right.name) {
        let name = &type_rows[0].name;
        let event_type = build_event_type(type_rows, previous.get(name))
            .ok_or_else(|| Error::internal(format!("event type {name} has no current version")))?;
        types.push(event_type);
        type_revisions.push((name.clone(), type_rows[0].revision));
    }
    Ok(Snapshot::new(revision, types, type_revisions))
}

fn build_event_type(
    rows: &[VersionRow],
    previous: Option<&Arc<EventType>>,
) -> Option<Arc<EventType>> {
    let first_row = &rows[0];
    if first_row.version.is_none() {
        return previous.cloned();
    }

    let mut versions = Vec::new();
    let mut automatic_pins = Vec::new();
    for row in rows {
        let version = build_version(row, previous)?;
        for &number in &row.automatic_pin_numbers {
            let version = version.version.clone();
            automatic_pins.push(AutomaticPin { number, version });
        }
        versions.push(Arc::new(version));
    }
    automatic_pins.sort_by_key(|pin| pin.number);
    let current = versions
        .iter()
        .find(|version| version.version == first_row.current_version)?
        .clone();
    Some(Arc::new(EventType {
        name: first_row.name.clone(),
        envelope: first_row.envelope,
        opt_in: first_row.opt_in,
        deprecated: first_row.deprecated,
        versions,
        current,
        selectors: build_selectors(&first_row.name, first_row.opt_in),
        automatic_pins,
    }))
}

/// Builds a version. It reuses the previous compiled schema if the schema's text is unchanged.
fn build_version(row: &VersionRow, previous_type: Option<&Arc<EventType>>) -> Option<Version> {
    let version = row.version.clone()?;
    let schema_text = row.payload_schema.as_ref()?;
    let schema = match previous_type.and_then(|event_type| event_type.find_version(&version)) {
        Some(previous) if previous.schema.as_json_text() == schema_text => previous.schema.clone(),
        _ => Arc::new(PayloadSchema::from_stored_text(schema_text.clone())),
    };
    Some(Version {
        version,
        description: row.description.clone()?,
        status: row.status.clone()?,
        task_types: row.task_types.clone()?,
        schema,
        examples: row.examples.clone()?,
    })
}
