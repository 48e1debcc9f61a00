//! Workflows: a secret trigger URL that accepts JSON, and the steps that each request starts.
//!
//! A request is authenticated (`trigger_auth`) and stored as a run (`ingest`). The `processor` then
//! validates its body, and queues an ordinary event for each step.

mod body_type;
mod body_validator;
mod edit;
mod ingest;
mod mutations;
mod processor;
mod runs;
mod step_payload;
mod store;
mod trigger_auth;
mod versions;
mod workflow;

use std::sync::Arc;

use sqlx::PgConnection;
use tokio::sync::Notify;
use tracing::instrument;

pub use self::body_type::{BodyKind, BodyType, DeclaredField, DeclaredType};
use self::ingest::RunBatchWriter;
pub use self::ingest::{AcceptedRun, MAX_BODY_BYTES, TriggerError};
pub use self::mutations::{DEFAULT_REQUESTS_PER_MINUTE, NewWorkflow, WorkflowPatch};
pub use self::processor::RunProcessor;
pub use self::runs::{Run, RunBodyRef, RunStatus, Step};
pub use self::store::run_events::record_removed_steps;
pub use self::store::runs::{delete_expired_runs, purge_runs};
use self::trigger_auth::{RateLimitKey, TriggerLookup};
pub use self::versions::{Definition, Trigger, Version};
pub use self::workflow::{State, Visibility, Workflow};
use crate::auth::WorkflowRead;
use crate::crypto::Vault;
use crate::database::{Batcher, Database};
use crate::error::{Error, Result};
use crate::ids::WorkflowId;
use crate::notifier::Notifier;
use crate::pagination::{Page, PageRequest};
use crate::rate_limit::FixedWindowLimiter;

/// The path of every trigger URL, up to its token.
pub const TRIGGER_PATH_PREFIX: &str = "/api/webhooks/workflows/";

/// Also the error for another user's private workflow, so that its existence is not revealed.
pub const NOT_FOUND: Error = Error::NotFound("Workflow");

/// Applies to looking up trigger URLs, and to storing runs.
const MAX_CONCURRENT_BATCHES: usize = 2;

/// The service that manages, triggers and queries workflows.
pub struct Workflows {
    database: Database,
    vault: Arc<Vault>,
    notifier: Notifier,
    /// The base of trigger URLs.
    public_url: String,
    trigger_lookup: Batcher<TriggerLookup>,
    run_writer: Batcher<RunBatchWriter>,
    rate_limiter: FixedWindowLimiter<RateLimitKey>,
    /// Wakes the [`RunProcessor`].
    run_accepted: Notify,
}

impl Workflows {
    /// Creates the service, and spawns the tasks that batch trigger requests.
    pub fn start(
        database: Database,
        ingest_database: Database,
        lookup_database: Database,
        vault: Arc<Vault>,
        notifier: Notifier,
        public_url: String,
    ) -> Self {
        Self {
            trigger_lookup: Batcher::start(TriggerLookup(lookup_database), MAX_CONCURRENT_BATCHES),
            run_writer: Batcher::start(RunBatchWriter(ingest_database), MAX_CONCURRENT_BATCHES),
            database,
            vault,
            notifier,
            public_url,
            rate_limiter: FixedWindowLimiter::new(),
            run_accepted: Notify::new(),
        }
    }

    /// Finds a workflow by its public id, if it is visible with `permission`.
    #[instrument(name = "workflows.find", level = "debug", skip_all)]
    pub async fn find(&self, permission: &WorkflowRead, id: &str) -> Result<Option<Workflow>> {
        let Some(id) = WorkflowId::parse(id) else {
            return Ok(None);
        };
        let mut transaction = self.database.begin_indexed_read().await?;
        self.find_visible(&mut transaction, permission, id).await
    }

    /// Lists the workflows that are visible with `permission`.
    #[instrument(name = "workflows.list", level = "debug", skip_all)]
    pub async fn list(
        &self,
        permission: &WorkflowRead,
        page: PageRequest,
    ) -> Result<Page<Workflow>> {
        let range = page.into_range(&self.vault.cursors, "Workflow", permission.workspace())?;
        let keys = 0..=range.before_key - 1;
        let mut transaction = self.database.begin_indexed_read().await?;
        let rows =
            store::workflows::list_visible(&mut transaction, permission, keys, range.fetch_limit())
                .await?;

        let mut workflows = Vec::new();
        for row in rows {
            workflows.push(self.decrypt_workflow(row, permission)?);
        }
        Ok(range.build_page(&self.vault.cursors, workflows, |workflow| workflow.key))
    }

    async fn find_visible(
        &self,
        connection: &mut PgConnection,
        permission: &WorkflowRead,
        id: WorkflowId,
    ) -> Result<Option<Workflow>> {
        let Some(key) = store::workflows::find_key(connection, id).await? else {
            return Ok(None);
        };
        let mut rows = store::workflows::list_visible(connection, permission, key..=key, 1).await?;
        match rows.pop() {
            Some(row) => Ok(Some(self.decrypt_workflow(row, permission)?)),
            None => Ok(None),
        }
    }
}
