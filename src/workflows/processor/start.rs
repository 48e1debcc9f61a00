//! Starts runs: queues an event for each step.

use super::prepare::PreparedRun;
use super::{ENDPOINT_DELETED, format_step_error};
use crate::catalog::STEP_EVENT_TYPE;
use crate::database::Transaction;
use crate::error::Result;
use crate::events::{self, EventRecord, Origin};
use crate::ids::{EndpointId, EventId, RunId, WorkflowId};
use crate::notifier::QueueNotification;
use crate::workflows::step_payload;
use crate::workflows::store::progress::{
    DELETED_ENDPOINT_KEY, Progress, ProgressByRun, QueuedRun, RunKey,
};

const STEP_EVENT_VERSION: &str = "1";

/// One step whose event must be stored and queued.
struct PendingStep {
    run: RunKey,
    endpoint_key: i64,
    /// The index of its run's payload.
    payload_index: usize,
}

/// Starts `runs`. Returns their progress, and the notifications of the queued steps.
pub async fn start_runs(
    transaction: &mut Transaction,
    runs: &[&PreparedRun],
) -> Result<(ProgressByRun, Vec<QueueNotification>)> {
    let mut progress_by_run = ProgressByRun::new();
    let mut payloads = Vec::new();
    let mut steps = Vec::new();

    for PreparedRun { queued: run, error } in runs {
        let run_key = RunKey::new(run.workspace_key, run.key);
        if let Some(error) = error {
            progress_by_run.insert(run_key, Progress::failed(error.clone()));
            continue;
        }
        progress_by_run.insert(run_key, build_initial_progress(run));
        if run.endpoint_keys.is_empty() {
            continue;
        }

        for (step_index, &endpoint_key) in run.endpoint_keys.iter().enumerate() {
            let is_repeated = run.endpoint_keys[..step_index].contains(&endpoint_key);
            if endpoint_key != DELETED_ENDPOINT_KEY && !is_repeated {
                steps.push(PendingStep {
                    run: run_key,
                    endpoint_key,
                    payload_index: payloads.len(),
                });
            }
        }
        let workflow_id = WorkflowId(run.workflow_id);
        payloads.push(step_payload::build(workflow_id, RunId(run.id), &run.body));
    }

    let notifications = queue_steps(transaction, &steps, &payloads, &mut progress_by_run).await?;
    Ok((progress_by_run, notifications))
}

/// A deleted endpoint fails the run, but its other steps are still delivered.
fn build_initial_progress(run: &QueuedRun) -> Progress {
    let step_count = run.endpoint_keys.len();
    let deleted_step = run
        .endpoint_keys
        .iter()
        .position(|key| *key == DELETED_ENDPOINT_KEY);
    Progress {
        error: deleted_step.map(|index| {
            format_step_error(index, EndpointId(run.endpoint_ids[index]), ENDPOINT_DELETED)
        }),
        step_endpoints: run.endpoint_keys.clone(),
        step_events: vec![0; step_count],
        step_successes: vec![false; step_count],
    }
}

/// Stores and queues an event for each step, and writes its `seq` into the run's progress.
async fn queue_steps(
    transaction: &mut Transaction,
    steps: &[PendingStep],
    payloads: &[Vec<u8>],
    progress_by_run: &mut ProgressByRun,
) -> Result<Vec<QueueNotification>> {
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let step_events: Vec<_> = steps
        .iter()
        .map(|step| EventRecord {
            workspace: step.run.workspace,
            id: EventId::generate(),
            event_type: STEP_EVENT_TYPE,
            version: STEP_EVENT_VERSION,
            payload: &payloads[step.payload_index],
            other_payloads: None,
            origin: Origin::WorkflowStep {
                run_key: step.run.key,
            },
            endpoint_keys: std::slice::from_ref(&step.endpoint_key),
        })
        .collect();
    let inserted = events::insert_internal_events(transaction, &step_events).await?;

    for (step, seq) in steps.iter().zip(&inserted.seqs) {
        let progress = progress_by_run.get_mut(&step.run);
        let progress = progress.expect("each step's run has started");
        for step_index in progress.list_steps_to(step.endpoint_key) {
            progress.step_events[step_index] = *seq;
        }
    }
    Ok(inserted.build_notifications(&step_events))
}
