//! Reads runs, and starts a run at a user's request.

use std::collections::HashMap;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use tracing::instrument;

use super::edit::WorkflowEdit;
use super::ingest::is_valid_json;
use super::store::runs::{self as store, NewRun};
use super::{MAX_BODY_BYTES, Workflow, Workflows};
use crate::audit::Action;
use crate::auth::WorkflowWrite;
use crate::database::Transaction;
use crate::error::{Error, Result};
use crate::ids::{EndpointId, EndpointKey, RunId, WorkspaceKey};
use crate::pagination::{Page, PageRequest};

const NOT_FOUND: Error = Error::NotFound("Run");

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RunStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
}

/// One execution of a workflow version, for one body.
pub struct Run {
    pub id: RunId,
    pub version: i32,
    pub status: RunStatus,
    pub error: Option<String>,
    pub idempotency_key: Option<String>,
    pub accepted_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    /// Empty until the run starts.
    pub steps: Vec<Step>,
    pub body: RunBodyRef,
    pub body_size: usize,
}

/// One delivery of a run. Its keys are zero if the endpoint was deleted before the run started.
pub struct Step {
    pub endpoint_id: EndpointId,
    pub has_succeeded: bool,
    pub endpoint: EndpointKey,
    pub event_seq: i64,
}

/// A run's key. Having one is the permission to read the run's body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RunBodyRef {
    pub(super) workspace: WorkspaceKey,
    pub(super) run_key: i64,
}

impl Workflows {
    #[instrument(name = "workflows.find_run", level = "debug", skip_all)]
    pub async fn find_run(&self, workflow: &Workflow, id: &str) -> Result<Option<Run>> {
        let Some(id) = RunId::parse(id) else {
            return Ok(None);
        };
        let mut transaction = self.database.begin_indexed_read().await?;
        store::find(&mut transaction, workflow, id).await
    }

    /// Lists a workflow's runs, optionally only those with `status`.
    #[instrument(name = "workflows.list_runs", level = "debug", skip_all)]
    pub async fn list_runs(
        &self,
        workflow: &Workflow,
        status: Option<RunStatus>,
        page: PageRequest,
    ) -> Result<Page<Run>> {
        let range = page.into_range(&self.vault.cursors, "Run", workflow.key)?;
        let mut transaction = self.database.begin_indexed_read().await?;
        let keys = store::list_keys(&mut transaction, workflow, status, &range).await?;
        let key_page = range.build_page(&self.vault.cursors, keys, |key| *key);

        let mut runs = store::load(&mut transaction, workflow, &key_page.items).await?;
        // A run's status can change between the two statements.
        runs.retain(|run| status.is_none_or(|status| status == run.status));
        Ok(Page {
            items: runs,
            iterator: key_page.iterator,
        })
    }

    /// Loads the bodies of those of the runs that still exist.
    #[instrument(name = "workflows.load_run_bodies", level = "debug", skip_all)]
    pub async fn load_run_bodies(
        &self,
        references: &[RunBodyRef],
    ) -> Result<HashMap<RunBodyRef, String>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        store::load_bodies(&mut transaction, references).await
    }

    /// Starts a run with `body`, whatever the workflow's trigger and state.
    #[instrument(name = "workflows.start_manual_run", level = "debug", skip_all)]
    pub async fn start_manual_run(
        &self,
        permission: &WorkflowWrite,
        id: &str,
        body: String,
    ) -> Result<Run> {
        if body.len() > MAX_BODY_BYTES || !is_valid_json(body.as_bytes()) {
            let max_kib = MAX_BODY_BYTES >> 10;
            let message = format!("body must be JSON text of at most {max_kib} KiB");
            return Err(Error::invalid_input("body", message));
        }
        let edit = self.begin_edit(permission, id).await?;
        self.commit_run(edit, body.into(), "started manually").await
    }

    /// Starts a new run with the body of `run_id`, on the version that is published now.
    #[instrument(name = "workflows.rerun", level = "debug", skip_all)]
    pub async fn rerun(&self, permission: &WorkflowWrite, id: &str, run_id: &str) -> Result<Run> {
        let mut edit = self.begin_edit(permission, id).await?;
        let run_id = RunId::parse(run_id).ok_or(NOT_FOUND)?;
        let original = get_run(&mut edit.transaction, &edit.workflow, run_id).await?;
        let mut bodies = store::load_bodies(&mut edit.transaction, &[original.body]).await?;
        let body = bodies.remove(&original.body).ok_or(NOT_FOUND)?;
        self.commit_run(edit, body.into(), &format!("with the body of {run_id}"))
            .await
    }

    /// Inserts a run and commits `edit`. `origin` describes the run for the audit log.
    async fn commit_run(
        &self,
        mut edit: WorkflowEdit<'_>,
        body: Bytes,
        origin: &str,
    ) -> Result<Run> {
        let Some(version) = edit.workflow.published_version else {
            let message = "The workflow has never been published";
            return Err(Error::Conflict(message.into()));
        };
        let id = RunId::generate();
        let new_run = NewRun {
            id,
            workspace: edit.workflow.workspace,
            workflow_key: edit.workflow.key,
            version,
            idempotency_key: None,
            body,
        };
        store::insert(&mut edit.transaction, &[new_run]).await?;
        let run = get_run(&mut edit.transaction, &edit.workflow, id).await?;
        edit.commit(Action::RunStarted, &format!("{id}, {origin}"))
            .await?;

        self.run_accepted.notify_one();
        Ok(run)
    }
}

async fn get_run(transaction: &mut Transaction, workflow: &Workflow, id: RunId) -> Result<Run> {
    let run = store::find(transaction, workflow, id).await?;
    run.ok_or(NOT_FOUND)
}
