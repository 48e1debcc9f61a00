//! Builds the payload that a step delivers, and detects loops between workflows.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::catalog::STEP_EVENT_TYPE;
use crate::ids::{RunId, WorkflowId};

/// A body that has passed through this many workflows is treated as a loop.
const MAX_CHAIN_LENGTH: usize = 8;

/// The fields of a step's payload that loop detection reads.
#[derive(Deserialize)]
struct StepPayload<'a> {
    event: &'a str,
    #[serde(rename = "workflowId")]
    workflow_id: &'a str,
    trigger_body: &'a RawValue,
}

/// Embeds `body` unchanged under `trigger_body`, so that it cannot imitate another event type.
pub fn build(workflow: WorkflowId, run: RunId, body: &[u8]) -> Vec<u8> {
    let prefix = format!(
        r#"{{"event":"{STEP_EVENT_TYPE}","workflowId":"{workflow}","runId":"{run}","trigger_body":"#
    );
    [prefix.as_bytes(), body, b"}"].concat()
}

/// Returns the run's error if running `workflow` with `body` would continue a loop.
///
/// A step's payload contains the bodies before it, so it records its path even through a relay.
pub fn detect_loop(workflow: WorkflowId, mut body: &[u8]) -> Option<String> {
    for _ in 0..MAX_CHAIN_LENGTH {
        let payload: StepPayload = serde_json::from_slice(body).ok()?;
        if payload.event != STEP_EVENT_TYPE {
            return None;
        }
        if WorkflowId::parse(payload.workflow_id) == Some(workflow) {
            let error = "the body came from this workflow's own steps, so running it would loop";
            return Some(error.to_owned());
        }
        body = payload.trigger_body.get().as_bytes();
    }
    Some(format!(
        "the body has passed through {MAX_CHAIN_LENGTH} workflows, which indicates a loop"
    ))
}
