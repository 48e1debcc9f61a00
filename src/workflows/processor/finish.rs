//! Updates runs whose steps have left the queue.

use super::{ENDPOINT_DELETED, format_step_error};
use crate::database::Transaction;
use crate::error::Result;
use crate::ids::EndpointId;
use crate::workflows::store::progress::{self as store, EndedStep, ProgressByRun};

/// Applies `steps` to their runs, and returns the new progress of each.
///
/// A failed step fails its run immediately. If a resend later delivers every step, the run succeeds.
pub async fn apply_ended_steps(
    transaction: &mut Transaction,
    steps: &[EndedStep],
) -> Result<ProgressByRun> {
    let mut progress_by_run = ProgressByRun::new();
    for context in store::load_step_contexts(transaction, steps).await? {
        let step = context.step;
        // Several steps of one run can end in the same batch.
        let progress = progress_by_run.entry(step.run).or_insert(context.progress);
        let mut endpoint_keys = progress.step_endpoints.iter();
        let Some(index) = endpoint_keys.position(|key| *key == step.endpoint_key) else {
            continue;
        };

        if step.succeeded == Some(true) {
            for repeated_index in progress.list_steps_to(step.endpoint_key) {
                progress.step_successes[repeated_index] = true;
            }
        }
        if progress.have_all_steps_succeeded() {
            progress.error = None;
        } else if !progress.step_successes[index] && progress.error.is_none() {
            let reason = match (step.succeeded, context.endpoint_exists) {
                (Some(_), _) => "its delivery exhausted its retries",
                (None, true) => "its endpoint stayed disabled until the event expired",
                (None, false) => ENDPOINT_DELETED,
            };
            let endpoint_id = EndpointId(context.endpoint_ids[index]);
            progress.error = Some(format_step_error(index, endpoint_id, reason));
        }
    }
    Ok(progress_by_run)
}
