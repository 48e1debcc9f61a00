//! Queues the events of a time range again, for one endpoint.
//!
//! A replay advances in steps. The request runs the first step; if more remain, the replay is stored
//! and [`ReplayJob`] continues it.

mod seq_range;

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tracing::instrument;

use super::Redelivery;
use super::store::{self as store, Replay};
use crate::audit::Action;
use crate::auth::WorkspaceAdmin;
use crate::background::{BackgroundJob, NextStep};
use crate::catalog::Snapshot;
use crate::database::{Database, Transaction};
use crate::deliveries::queue::{self, QueueEnd};
use crate::endpoints::{self, Endpoint, EndpointRef};
use crate::error::{Error, Result};
use crate::events;
use crate::telemetry::progress::Job;
use crate::text::format_timestamp;

/// A step ends at any of these limits.
const MAX_QUEUED_PER_STEP: usize = 10_000;
const MAX_SCANS_PER_STEP: usize = 20;
/// Adding the endpoint to an event rewrites its `endpoint_keys`. This allows 50 endpoints for each.
const MAX_ENDPOINT_KEY_BYTES_PER_STEP: i32 = 4 << 20;
/// One more than a step can queue, so that a range of exactly that many finishes in one step.
const EVENTS_PER_SCAN: usize = MAX_QUEUED_PER_STEP + 1;
const MAX_UNFINISHED_PER_ENDPOINT: i64 = 10;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The events to replay, by the time of publishing.
#[derive(Clone, Copy)]
pub struct ReplayRequest {
    /// Inclusive.
    pub since: DateTime<Utc>,
    /// Exclusive. `None` means the time of the request.
    pub until: Option<DateTime<Utc>>,
    /// Whether to replay only the events whose delivery to the endpoint failed.
    pub only_failed: bool,
}

/// The result of one step.
pub struct ReplayProgress {
    pub queued_count: usize,
    pub is_done: bool,
}

/// The background job that continues stored replays.
pub struct ReplayJob {
    pub redelivery: Arc<Redelivery>,
    pub database: Database,
}

impl Redelivery {
    /// Starts a replay, and returns the result of its first step.
    #[instrument(name = "redelivery.replay", level = "debug", skip_all)]
    pub async fn replay(
        &self,
        permission: &WorkspaceAdmin,
        endpoint: &Endpoint,
        request: ReplayRequest,
    ) -> Result<ReplayProgress> {
        if request.until.is_some_and(|until| until < request.since) {
            let message = "until must not be earlier than since";
            return Err(Error::invalid_input("until", message));
        }
        match self.start_replay(permission, endpoint, request).await {
            // It can deadlock with the recording of attempts for the same events, so retry once.
            Err(Error::Unavailable(_)) => self.start_replay(permission, endpoint, request).await,
            result => result,
        }
    }

    /// Returns the progress of the endpoint's least advanced replay, from 0 to 1, or `None` if no
    /// replay is unfinished.
    #[instrument(name = "redelivery.get_replay_progress", level = "debug", skip_all)]
    pub async fn get_replay_progress(&self, endpoint: EndpointRef) -> Result<Option<f64>> {
        store::get_min_progress(&self.database.pool(), endpoint.key()).await
    }

    async fn start_replay(
        &self,
        permission: &WorkspaceAdmin,
        endpoint: &Endpoint,
        request: ReplayRequest,
    ) -> Result<ReplayProgress> {
        let workspace = permission.workspace();
        let catalog = self.catalog.snapshot().await?;

        let mut transaction = self.database.begin_indexed().await?;
        let range = seq_range::find(&mut transaction, workspace, &request).await?;
        let mut replay = Replay {
            workspace_key: workspace,
            endpoint_key: endpoint.key().key,
            first_seq: 0,
            after_seq: range.after_seq,
            last_seq: range.last_seq,
            since: request.since,
            until: request.until,
            only_failed: request.only_failed,
        };
        let progress = advance_replay(&mut transaction, &mut replay, &catalog).await?;
        if !progress.is_done {
            replay.first_seq = replay.after_seq;
            let unfinished_count = store::insert(&mut transaction, &replay).await?;
            if unfinished_count > MAX_UNFINISHED_PER_ENDPOINT {
                return Err(Error::LimitExceeded(format!(
                    "An endpoint is limited to {MAX_UNFINISHED_PER_ENDPOINT} replays in progress. \
                     Wait for one to finish"
                )));
            }
        }
        endpoints::probe_now(&mut transaction, replay.endpoint()).await?;
        let action = Action::DeliveriesReplayed;
        let detail = request.describe();
        endpoints::record_change(&mut transaction, permission, action, endpoint.id, &detail)
            .await?;
        transaction.commit().await?;

        self.notifier.request_queue_reread(replay.endpoint());
        Ok(progress)
    }
}

impl ReplayRequest {
    /// Describes the request for the audit log.
    fn describe(&self) -> String {
        let selection = if self.only_failed {
            "Failed deliveries"
        } else {
            "All events"
        };
        let since = format_timestamp(self.since);
        match self.until {
            Some(until) => format!("{selection} from {since} until {}", format_timestamp(until)),
            None => format!("{selection} since {since}"),
        }
    }
}

impl BackgroundJob for ReplayJob {
    const JOB: Job = Job::Replay;

    /// Advances the oldest replay. Storing it again makes it the newest, so replays run round-robin.
    async fn run_step(&mut self) -> Result<NextStep> {
        let service = &self.redelivery;
        let catalog = service.catalog.snapshot().await?;
        let mut transaction = self.database.begin_indexed().await?;
        let Some(mut replay) = store::take_oldest(&mut transaction).await? else {
            return Ok(NextStep::WhenWorkArrives);
        };
        let progress = match advance_replay(&mut transaction, &mut replay, &catalog).await {
            Ok(progress) => progress,
            Err(error) => {
                transaction.rollback().await?;
                store::move_to_back(&self.database.pool(), replay.endpoint()).await?;
                return Err(error);
            }
        };
        if !progress.is_done {
            store::insert(&mut transaction, &replay).await?;
        }
        transaction.commit().await?;

        service.notifier.request_queue_reread(replay.endpoint());
        Ok(NextStep::Throttled)
    }

    async fn wait_for_work(&mut self) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Runs one step: queues the next matching events, and moves `replay.after_seq` past them.
async fn advance_replay(
    transaction: &mut Transaction,
    replay: &mut Replay,
    catalog: &Snapshot,
) -> Result<ReplayProgress> {
    let endpoint = replay.endpoint();
    let Some(subscription) = store::load_subscription(transaction, endpoint, catalog).await? else {
        // The endpoint was deleted.
        return Ok(ReplayProgress {
            queued_count: 0,
            is_done: true,
        });
    };

    let mut matching_seqs = Vec::new();
    let mut endpoint_key_bytes = 0;
    let mut is_done = false;
    'scans: for _ in 0..MAX_SCANS_PER_STEP {
        let events =
            store::scan_events(transaction, replay, &subscription, EVENTS_PER_SCAN).await?;
        for event in &events {
            if event.is_match {
                if matching_seqs.len() == MAX_QUEUED_PER_STEP
                    || endpoint_key_bytes >= MAX_ENDPOINT_KEY_BYTES_PER_STEP
                {
                    break 'scans;
                }
                if !replay.only_failed {
                    endpoint_key_bytes += event.endpoint_key_bytes;
                }
                matching_seqs.push(event.seq);
            }
            replay.after_seq = event.seq;
        }
        if events.len() < EVENTS_PER_SCAN {
            is_done = true;
            break;
        }
    }

    let queued_count =
        queue::requeue(transaction, endpoint, &matching_seqs, QueueEnd::Back).await?;
    if !replay.only_failed {
        events::replay::add_endpoint_key(transaction, endpoint, &matching_seqs).await?;
    }
    Ok(ReplayProgress {
        queued_count,
        is_done,
    })
}
