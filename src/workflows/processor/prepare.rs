//! Selects the run events of one batch, and validates their bodies. It holds no lock.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::database::Database;
use crate::error::Result;
use crate::ids::{WorkflowId, WorkspaceKey};
use crate::workflows::body_validator::BodyValidator;
use crate::workflows::step_payload;
use crate::workflows::store::progress::{self as store, EndedStep, QueuedRun, RunKey};
use crate::workflows::store::run_events::{self, RunEvent, RunEventKey};

const MAX_BATCH_EVENTS: usize = 1000;
const MAX_BATCH_BODY_BYTES: usize = 2 << 20;
const MAX_WORKSPACE_EVENTS: usize = 200;
const MAX_WORKSPACE_BODY_BYTES: usize = 256 << 10;

/// A workspace's share of a batch ends with the run that reaches one of these limits, and a batch
/// ends with the workspace that does.
const WORKSPACE_LIMITS: Cost = Cost {
    step_count: 500,
    step_bytes: 1 << 20,
    duration: Duration::from_millis(20),
};
const BATCH_LIMITS: Cost = Cost {
    step_count: 2000,
    step_bytes: 8 << 20,
    duration: Duration::from_millis(100),
};

const VALIDATOR_CACHE_ENTRIES: usize = 1000;
/// In bytes of stored body types.
const VALIDATOR_CACHE_WEIGHT: u64 = 16 << 20;

/// Reads run events, and decides what each does.
pub struct Preparer {
    database: Database,
    /// By workflow key and version number.
    validators: Cache<(i64, i32), CachedValidator, StoredSize>,
}

#[derive(Default)]
pub struct PreparedBatch {
    /// In order of workspace, and of arrival within each.
    pub events: Vec<PreparedEvent>,
    /// Whether a limit left events for a later batch.
    pub has_more: bool,
    /// The last workspace of a full batch, or 0 if the batch reached the end of the table.
    pub next_cursor: WorkspaceKey,
}

pub struct PreparedEvent {
    pub key: RunEventKey,
    pub action: PreparedAction,
}

pub enum PreparedAction {
    StartRun(Box<PreparedRun>),
    EndStep(EndedStep),
    /// The event is only deleted, as when its workflow no longer exists.
    Ignore,
}

pub struct PreparedRun {
    pub queued: QueuedRun,
    /// Why the run fails before any step starts, if it does.
    pub error: Option<String>,
}

/// The work that validating and starting some runs takes.
#[derive(Default)]
struct Cost {
    step_count: usize,
    step_bytes: usize,
    duration: Duration,
}

#[derive(Clone)]
struct CachedValidator {
    validator: Arc<BodyValidator>,
    stored_bytes: usize,
}

#[derive(Clone)]
struct StoredSize;

impl Weighter<(i64, i32), CachedValidator> for StoredSize {
    fn weight(&self, _: &(i64, i32), cached: &CachedValidator) -> u64 {
        cached.stored_bytes as u64
    }
}

impl Cost {
    fn add_run(&mut self, run: &PreparedRun, duration: Duration) {
        self.duration += duration;
        if run.error.is_none() {
            let step_count = run.queued.endpoint_keys.len();
            self.step_count += step_count;
            self.step_bytes += step_count * run.queued.body.len();
        }
    }

    fn has_reached(&self, limits: &Self) -> bool {
        self.step_count >= limits.step_count
            || self.step_bytes >= limits.step_bytes
            || self.duration >= limits.duration
    }
}

impl Preparer {
    pub fn new(database: Database) -> Self {
        Self {
            database,
            validators: Cache::with_weighter(
                VALIDATOR_CACHE_ENTRIES,
                VALIDATOR_CACHE_WEIGHT,
                StoredSize,
            ),
        }
    }

    /// Prepares a batch from the workspaces after `after`.
    pub async fn prepare_batch(&self, after: WorkspaceKey) -> Result<PreparedBatch> {
        let mut batch = PreparedBatch::default();
        let mut transaction = self.database.begin_indexed_read().await?;
        let events = run_events::list_events(
            &mut transaction,
            after,
            MAX_WORKSPACE_EVENTS,
            MAX_BATCH_EVENTS,
        )
        .await?;
        if events.is_empty() {
            return Ok(batch);
        }
        let events = limit_body_bytes(&events, &mut batch);
        let accepted = events.iter().filter(|event| event.ended_step.is_none());
        let run_keys: Vec<_> = accepted.map(|event| event.run).collect();
        let mut runs = HashMap::new();
        for run in store::load_queued_runs(&mut transaction, &run_keys).await? {
            runs.insert(RunKey::new(run.workspace_key, run.key), run);
        }
        drop(transaction);

        let mut batch_cost = Cost::default();
        for workspace_events in events.chunk_by(have_same_workspace) {
            let mut workspace_cost = Cost::default();
            for event in workspace_events {
                if workspace_cost.has_reached(&WORKSPACE_LIMITS) {
                    batch.has_more = true;
                    break;
                }
                let started_at = Instant::now();
                let action = self.prepare_action(event, &mut runs).await?;
                if let PreparedAction::StartRun(run) = &action {
                    workspace_cost.add_run(run, started_at.elapsed());
                    batch_cost.add_run(run, started_at.elapsed());
                }
                batch.events.push(PreparedEvent {
                    key: event.key,
                    action,
                });
            }
            if batch_cost.has_reached(&BATCH_LIMITS) {
                batch.end_at(workspace_events[0].run.workspace);
                break;
            }
        }
        Ok(batch)
    }

    async fn prepare_action(
        &self,
        event: &RunEvent,
        runs: &mut HashMap<RunKey, QueuedRun>,
    ) -> Result<PreparedAction> {
        if let Some(step) = event.ended_step {
            return Ok(PreparedAction::EndStep(step));
        }
        let Some(queued) = runs.remove(&event.run) else {
            return Ok(PreparedAction::Ignore);
        };
        let error = self.find_start_error(&queued).await?;
        let run = PreparedRun { queued, error };
        Ok(PreparedAction::StartRun(Box::new(run)))
    }

    async fn find_start_error(&self, run: &QueuedRun) -> Result<Option<String>> {
        if run.is_creator_removed {
            return Ok(Some(format!(
                "the workflow's creator, {}, was removed. An administrator must take it over",
                run.creator
            )));
        }
        if run.has_body_type {
            let Some(validator) = self.get_or_load_validator(run).await? else {
                return Ok(Some("the version's body type cannot be read".into()));
            };
            if let Some(mismatch) = validator.find_mismatch(&run.body) {
                return Ok(Some(format!(
                    "the webhook body does not match the declared type: {mismatch}"
                )));
            }
        }
        if run.endpoint_ids.is_empty() {
            return Ok(None);
        }
        Ok(step_payload::detect_loop(
            WorkflowId(run.workflow_id),
            &run.body,
        ))
    }

    /// Returns `None` if the run's version was just deleted, or its body type is corrupt.
    async fn get_or_load_validator(&self, run: &QueuedRun) -> Result<Option<Arc<BodyValidator>>> {
        let cache_key = (run.workflow_key, run.version);
        if let Some(cached) = self.validators.get(&cache_key) {
            return Ok(Some(cached.validator));
        }
        let Some(json) = store::load_body_type(&self.database.pool(), run).await? else {
            return Ok(None);
        };
        let validator = match BodyValidator::from_json(&json) {
            Ok(validator) => Arc::new(validator),
            Err(error) => {
                error.log("reading a body type");
                return Ok(None);
            }
        };
        let cached = CachedValidator {
            validator: validator.clone(),
            stored_bytes: json.len(),
        };
        self.validators.insert(cache_key, cached);
        Ok(Some(validator))
    }
}

impl PreparedBatch {
    /// Makes the next batch continue after `workspace`.
    fn end_at(&mut self, workspace: WorkspaceKey) {
        self.has_more = true;
        self.next_cursor = workspace;
    }
}

/// Returns the events whose bodies fit in one batch, and records in `batch` what was left.
fn limit_body_bytes(events: &[RunEvent], batch: &mut PreparedBatch) -> Vec<RunEvent> {
    let mut selected = Vec::new();
    let mut batch_bytes = 0;
    for workspace_events in events.chunk_by(have_same_workspace) {
        let mut workspace_bytes = 0;
        batch.has_more |= workspace_events.len() == MAX_WORKSPACE_EVENTS;
        for event in workspace_events {
            if workspace_bytes >= MAX_WORKSPACE_BODY_BYTES {
                batch.has_more = true;
                break;
            }
            workspace_bytes += event.body_bytes;
            selected.push(*event);
        }
        batch_bytes += workspace_bytes;
        if batch_bytes >= MAX_BATCH_BODY_BYTES {
            batch.end_at(workspace_events[0].run.workspace);
            return selected;
        }
    }
    if let Some(last) = events.get(MAX_BATCH_EVENTS - 1) {
        batch.end_at(last.run.workspace);
    }
    selected
}

fn have_same_workspace(left: &RunEvent, right: &RunEvent) -> bool {
    left.run.workspace == right.run.workspace
}
