//! Stores an authenticated trigger request as a run.

use std::collections::HashSet;
use std::time::Duration;

use bytes::Bytes;
use serde::de::IgnoredAny;
use tracing::instrument;

use super::Workflows;
use super::store::runs::{self as store, NewRun};
use super::trigger_auth::AuthenticatedTrigger;
use crate::database::{BatchHandler, BatchSize, Database, collect_column};
use crate::error::{Error, Result};
use crate::ids::RunId;

pub const MAX_BODY_BYTES: usize = 256 << 10;
const MAX_IDEMPOTENCY_KEY_CHARS: usize = 255;

/// Why a request to a trigger URL started no run.
#[derive(Debug, thiserror::Error)]
pub enum TriggerError {
    #[error("no live workflow has this trigger URL")]
    NotFound,
    #[error("the secret is missing or invalid")]
    Unauthorized,
    #[error("the workflow's rate limit is exceeded")]
    RateLimited { retry_after: Duration },
    #[error("the body exceeds the limit of {MAX_BODY_BYTES} bytes")]
    BodyTooLarge,
    #[error("the idempotency key exceeds {MAX_IDEMPOTENCY_KEY_CHARS} characters")]
    IdempotencyKeyTooLong,
    #[error("the body is not valid JSON")]
    InvalidJson,
    #[error("the workflow has no published version")]
    NotPublished,
    #[error("the run that had this idempotency key expired during the request")]
    Conflict,
    #[error(transparent)]
    Failed(#[from] Error),
}

/// The acknowledgement of a trigger request.
pub struct AcceptedRun {
    pub id: RunId,
    /// Whether the idempotency key was already used. If so, `id` is the earlier run's.
    pub duplicate: bool,
}

/// The group commit of runs.
pub(super) struct RunBatchWriter(pub Database);

impl Workflows {
    /// Stores a run of the published version, and returns after it is committed to disk.
    #[instrument(name = "workflows.accept_trigger", level = "debug", skip_all)]
    pub async fn accept_trigger(
        &self,
        AuthenticatedTrigger(trigger): AuthenticatedTrigger,
        idempotency_key: Option<&[u8]>,
        body: Bytes,
    ) -> Result<AcceptedRun, TriggerError> {
        let idempotency_key = idempotency_key.filter(|key| !key.is_empty());
        if let Some(key) = idempotency_key
            && String::from_utf8_lossy(key).chars().count() > MAX_IDEMPOTENCY_KEY_CHARS
        {
            return Err(TriggerError::IdempotencyKeyTooLong);
        }
        if !is_valid_json(&body) {
            return Err(TriggerError::InvalidJson);
        }
        let Some(version) = trigger.published_version else {
            return Err(TriggerError::NotPublished);
        };

        let new_id = RunId::generate();
        let run = NewRun {
            id: new_id,
            workspace: trigger.workspace,
            workflow_key: trigger.workflow_key,
            version,
            idempotency_key: idempotency_key.map(<[u8]>::to_vec),
            body,
        };
        let stored_id = self.run_writer.submit(run).await?;
        let stored_id = stored_id.ok_or(TriggerError::Conflict)?;

        self.run_accepted.notify_one();
        Ok(AcceptedRun {
            id: stored_id,
            duplicate: stored_id != new_id,
        })
    }
}

pub(super) fn is_valid_json(body: &[u8]) -> bool {
    str::from_utf8(body).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}

impl BatchHandler for RunBatchWriter {
    type Request = NewRun;
    /// The id of the inserted run, or of the run that already has its idempotency key.
    type Response = Option<RunId>;

    fn database(&self) -> &Database {
        &self.0
    }

    fn measure_request(run: &NewRun) -> BatchSize {
        BatchSize {
            rows: 1,
            bytes: run.body.len(),
        }
    }

    async fn handle_batch(&self, runs: &[NewRun]) -> Result<Vec<Option<RunId>>> {
        let mut transaction = self.0.begin_indexed().await?;
        let inserted_ids: HashSet<_> = store::insert(&mut transaction, runs).await?;
        let duplicates: Vec<_> = runs
            .iter()
            .filter(|run| !inserted_ids.contains(&run.id))
            .collect();
        let original_ids = store::find_originals(&mut transaction, &duplicates).await?;
        transaction.commit().await?;

        Ok(collect_column(runs, |run| {
            inserted_ids
                .get(&run.id)
                .or(original_ids.get(&run.id))
                .copied()
        }))
    }
}
