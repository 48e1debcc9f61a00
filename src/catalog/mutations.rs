//! Registers, applies and deletes event types. Each change is atomic.

use std::collections::HashSet;
use std::sync::Arc;

use sqlx::PgConnection;
use tracing::instrument;

use super::definition::find_conflict;
use super::plan::{Change, ChangeKind, plan_changes};
use super::size::SizeBudget;
use super::{Catalog, Definition, EventType, Snapshot, store};
use crate::audit::{Action, Actor};
use crate::auth::CatalogWrite;
use crate::database::{Database, installation};
use crate::error::{Error, Result};
use crate::ids::OPERATOR_WORKSPACE_KEY;
use crate::json::JsonObject;
use crate::text;

/// Every server holds all versions in memory, and anonymous clients can query them.
const MAX_VERSIONS: usize = 20_000;
const NOT_FOUND: Error = Error::NotFound("Event type");

/// Which registered versions a change deletes.
#[derive(Clone)]
pub enum Prune {
    Nothing,
    /// All versions of this event type.
    Name(String),
    /// All versions that the change's definitions omit.
    AllUnlisted,
}

/// Stores `definitions` if the catalog has never been changed, and returns whether it did.
pub async fn initialize_if_new(database: &Database, definitions: &[Definition]) -> Result<bool> {
    let mut transaction = database.begin().await?;
    if !installation::replace_catalog_revision(&mut transaction, 0).await? {
        return Ok(false);
    }
    for definition in definitions {
        store::upsert_version(&mut transaction, definition).await?;
    }
    transaction.commit().await?;
    Ok(true)
}

impl Catalog {
    /// Adds or revises one version. `force` allows a breaking revision.
    #[instrument(name = "catalog.register", level = "debug", skip_all)]
    pub async fn register(
        &self,
        permission: &CatalogWrite,
        mut definition: Definition,
        force: bool,
    ) -> Result<Arc<EventType>> {
        let name = definition.name.clone();
        let definitions = run_blocking(move || {
            definition.validate()?;
            Ok(vec![definition])
        })
        .await?;
        self.plan_and_commit(permission, definitions, Prune::Nothing, force)
            .await?;
        self.snapshot().await?.get(&name).cloned().ok_or(NOT_FOUND)
    }

    /// Adds or revises many versions, each given as JSON. Their order becomes the catalog's.
    #[instrument(name = "catalog.apply", level = "debug", skip_all)]
    pub async fn apply(
        &self,
        permission: &CatalogWrite,
        definition_texts: Vec<String>,
        prune: Prune,
        force: bool,
    ) -> Result<Vec<Change>> {
        // The blocking task owns the guard, because it continues after a timeout of the request.
        let apply_guard = self.apply_lock.clone().lock_owned().await;
        let (definitions, _apply_guard) = run_blocking(move || {
            let mut definitions = parse_definitions(definition_texts)?;
            validate_definitions(&mut definitions)?;
            Ok((definitions, apply_guard))
        })
        .await?;
        self.plan_and_commit(permission, definitions, prune, force)
            .await
    }

    /// Deletes all versions of an event type.
    #[instrument(name = "catalog.delete", level = "debug", skip_all)]
    pub async fn delete(&self, permission: &CatalogWrite, name: String) -> Result<()> {
        let changes = self
            .plan_and_commit(permission, Vec::new(), Prune::Name(name), false)
            .await?;
        if changes.is_empty() {
            return Err(NOT_FOUND);
        }
        Ok(())
    }

    /// Plans the changes outside a transaction, because comparing schemas can be slow. If another
    /// server changes the catalog before the commit, plans again.
    async fn plan_and_commit(
        &self,
        permission: &CatalogWrite,
        desired: Vec<Definition>,
        prune: Prune,
        force: bool,
    ) -> Result<Vec<Change>> {
        let _mutation_guard = self.mutation_lock.lock().await;
        let desired = Arc::new(desired);
        loop {
            let snapshot = self.refresh_snapshot().await?;
            let changes = run_blocking({
                let snapshot = snapshot.clone();
                let desired = desired.clone();
                let prune = prune.clone();
                move || plan_against_snapshot(&snapshot, &desired, &prune)
            })
            .await?;
            if !force {
                reject_breaking_changes(&changes)?;
            }
            let reordered_names = plan_reordering(&snapshot, &desired);
            if changes.is_empty() && reordered_names.is_empty() {
                return Ok(changes);
            }

            let mut transaction = self.database.begin_indexed().await?;
            if !installation::replace_catalog_revision(&mut transaction, snapshot.revision).await? {
                continue;
            }
            reject_pinned_deletions(&mut transaction, &snapshot, &changes).await?;
            store_changes(&mut transaction, &desired, &changes).await?;
            for name in reordered_names {
                store::move_to_end(&mut transaction, name).await?;
            }
            record_changes(&mut transaction, &permission.actor(), &changes).await?;
            transaction.commit().await?;

            self.refresh_snapshot().await?;
            return Ok(changes);
        }
    }
}

fn parse_definitions(texts: Vec<String>) -> Result<Vec<Definition>> {
    let mut budget = SizeBudget::default();
    let mut definitions = Vec::new();
    for (index, json) in texts.into_iter().enumerate() {
        budget.charge_json(&json)?;
        let JsonObject(definition) = serde_json::from_str(&json).map_err(|error| {
            let message = format!("definitions[{index}]: {error}");
            Error::invalid_input("definitions", text::truncate(&message))
        })?;
        definitions.push(definition);
    }
    Ok(definitions)
}

fn validate_definitions(definitions: &mut [Definition]) -> Result<()> {
    let reject = |message| Err(Error::invalid_input("definitions", message));
    if !(1..=MAX_VERSIONS).contains(&definitions.len()) {
        return reject(format!("definitions must have 1 to {MAX_VERSIONS} entries"));
    }
    if let Some(conflict) = find_conflict(definitions) {
        return reject(format!(
            "definitions[{}] and definitions[{}] {}",
            conflict.first_index, conflict.second_index, conflict.reason
        ));
    }
    for (index, definition) in definitions.iter_mut().enumerate() {
        if let Err(error) = definition.validate() {
            return reject(format!("definitions[{index}]: {error}"));
        }
    }
    Ok(())
}

fn plan_against_snapshot(
    snapshot: &Snapshot,
    desired: &[Definition],
    prune: &Prune,
) -> Result<Vec<Change>> {
    let desired_names: HashSet<_> = desired.iter().map(|definition| &definition.name).collect();
    let mut affected_definitions = Vec::new();
    let mut version_count = 0;
    for event_type in snapshot.types() {
        version_count += event_type.versions.len();
        let is_affected = match prune {
            Prune::Nothing => desired_names.contains(&event_type.name),
            Prune::Name(name) => *name == event_type.name,
            Prune::AllUnlisted => true,
        };
        if is_affected {
            affected_definitions.extend(event_type.to_definitions()?);
        }
    }

    let deletes_unlisted = !matches!(prune, Prune::Nothing);
    let changes = plan_changes(&affected_definitions, desired, deletes_unlisted)?;
    for change in &changes {
        match change.kind {
            ChangeKind::Added => version_count += 1,
            ChangeKind::Deleted => version_count -= 1,
            ChangeKind::Revised => {}
        }
    }
    if version_count > MAX_VERSIONS {
        return Err(Error::LimitExceeded(format!(
            "The catalog is limited to {MAX_VERSIONS} versions in total"
        )));
    }
    Ok(changes)
}

/// Returns the distinct names of `desired` in order, or an empty list if appending the new names
/// to the catalog already gives that order.
fn plan_reordering<'a>(snapshot: &Snapshot, desired: &'a [Definition]) -> Vec<&'a str> {
    let mut distinct_names = HashSet::new();
    let mut desired_order = Vec::new();
    for definition in desired {
        if distinct_names.insert(definition.name.as_str()) {
            desired_order.push(definition.name.as_str());
        }
    }

    let registered_order: Vec<_> = snapshot
        .types()
        .iter()
        .map(|event_type| event_type.name.as_str())
        .filter(|name| distinct_names.contains(name))
        .collect();
    if desired_order.starts_with(&registered_order) {
        return Vec::new();
    }
    desired_order
}

fn reject_breaking_changes(changes: &[Change]) -> Result<()> {
    let mut descriptions = Vec::new();
    for change in changes {
        if !change.incompatibilities.is_empty() {
            let reasons = change.incompatibilities.join("; ");
            descriptions.push(format!(
                "{} version {}: {reasons}",
                change.name, change.version
            ));
        }
    }
    if descriptions.is_empty() {
        return Ok(());
    }
    Err(Error::BreakingChange(descriptions.join(". ")))
}

async fn reject_pinned_deletions(
    connection: &mut PgConnection,
    snapshot: &Snapshot,
    changes: &[Change],
) -> Result<()> {
    let is_deletion = |change: &&Change| change.kind == ChangeKind::Deleted;
    let deletions: Vec<_> = changes.iter().filter(is_deletion).collect();
    if deletions.is_empty() {
        return Ok(());
    }
    let counts = store::count_pins(connection, snapshot).await?;
    for Change { name, version, .. } in deletions {
        if let Some(count) = counts.get(&(name.clone(), version.clone())) {
            return Err(Error::Conflict(format!(
                "{name} version {version} cannot be deleted while endpoints pin it. \
                 Pinned endpoints: {count}"
            )));
        }
    }
    Ok(())
}

async fn store_changes(
    connection: &mut PgConnection,
    desired: &[Definition],
    changes: &[Change],
) -> Result<()> {
    let changed_versions: HashSet<_> = changes
        .iter()
        .map(|change| (&change.name, &change.version))
        .collect();
    for definition in desired {
        if changed_versions.contains(&(&definition.name, &definition.version)) {
            store::upsert_version(connection, definition).await?;
        }
    }
    for change in changes {
        if let Some(version) = &change.pinned_version {
            store::insert_automatic_pin(connection, &change.name, version).await?;
        }
    }

    let deletions: Vec<_> = changes
        .iter()
        .filter(|change| change.kind == ChangeKind::Deleted)
        .collect();
    if deletions.is_empty() {
        return Ok(());
    }
    let deleted_names = store::delete_versions(connection, &deletions).await?;
    let Some(usage) = store::find_usage(connection, &deleted_names).await? else {
        return Ok(());
    };
    let reason = if usage.is_held_event {
        "has a held event of this type"
    } else {
        "has an endpoint that lists it in eventTypes"
    };
    Err(Error::Conflict(format!(
        "{} cannot be deleted: the workspace {} {reason}. Deprecate it instead",
        usage.name, usage.workspace_id
    )))
}

async fn record_changes(
    connection: &mut PgConnection,
    actor: &Actor,
    changes: &[Change],
) -> Result<()> {
    for change in changes {
        let action = match change.kind {
            ChangeKind::Added | ChangeKind::Revised => Action::EventTypeRegistered,
            ChangeKind::Deleted => Action::EventTypeDeleted,
        };
        let mut detail = change.to_string();
        if !change.incompatibilities.is_empty() {
            detail.push_str(", by force");
        }
        let workspace = OPERATOR_WORKSPACE_KEY;
        actor
            .record(connection, workspace, action, &change.name, &detail)
            .await?;
    }
    Ok(())
}

/// Runs CPU-heavy work off the async worker threads.
async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let task = tokio::task::spawn_blocking(work);
    task.await.map_err(Error::internal)?
}
