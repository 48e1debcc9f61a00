//! A receiver that records deliveries and verifies their completeness, order and signatures.

use std::sync::{Arc, Mutex, OnceLock};

use serde_json::json;

use crate::support::{Workspace, as_str, build_response, start_https_server};

/// How a receiver responds.
#[derive(Clone, Copy, Default)]
pub enum ReceiverMode {
    /// Responds with 204.
    #[default]
    Accept,
    /// Responds with this error status.
    Reject(u16),
    /// Closes the connection without a response.
    CloseConnection,
}

/// One request to the receiver.
struct RecordedAttempt {
    /// The event id, or the run id for a workflow step.
    id: String,
    /// The event's index in publish order.
    event_index: usize,
    has_valid_signature: bool,
    was_accepted: bool,
}

/// An endpoint and the receiver that records its attempts.
pub struct VerifyingReceiver {
    pub endpoint_id: String,
    is_ordered: bool,
    attempts: Arc<Mutex<Vec<RecordedAttempt>>>,
}

impl VerifyingReceiver {
    /// Starts a receiver that responds according to `mode`, and creates its endpoint.
    pub async fn start(
        workspace: &Workspace,
        is_ordered: bool,
        mode: Arc<Mutex<ReceiverMode>>,
    ) -> Self {
        let attempts = Arc::new(Mutex::new(Vec::new()));
        let secret = Arc::new(OnceLock::<String>::new());
        let handler_attempts = attempts.clone();
        let handler_secret = secret.clone();
        let url = start_https_server(move |request| {
            let mode = *mode.lock().unwrap();
            let body = request.parse_json();
            let id = match body["runId"].as_str() {
                Some(run_id) => run_id.to_owned(),
                None => request.get_event_id(),
            };
            let payload = body.get("trigger_body").unwrap_or(&body);
            let attempt = RecordedAttempt {
                id,
                event_index: as_str(&payload["taskId"]).parse().unwrap(),
                has_valid_signature: request.is_signed_with(handler_secret.wait()),
                was_accepted: matches!(mode, ReceiverMode::Accept),
            };
            handler_attempts.lock().unwrap().push(attempt);
            std::future::ready(match mode {
                ReceiverMode::Accept => Some(build_response(204)),
                ReceiverMode::Reject(status) => Some(build_response(status)),
                ReceiverMode::CloseConnection => None,
            })
        })
        .await;
        let endpoint = workspace
            .create_endpoint_with(&url, json!({ "ordered": is_ordered }))
            .await;
        secret.set(endpoint.secret).unwrap();
        Self {
            endpoint_id: endpoint.id,
            is_ordered,
            attempts,
        }
    }

    /// Asserts that all of `expected_ids` were delivered, and returns the number of duplicates.
    pub fn verify_deliveries(&self, expected_ids: &[String]) -> usize {
        let mut accept_counts = vec![0; expected_ids.len()];
        let mut first_undelivered_index = 0;
        for attempt in self.attempts.lock().unwrap().iter() {
            let index = attempt.event_index;
            assert!(
                attempt.has_valid_signature,
                "event {index} has an invalid signature"
            );
            assert_eq!(
                attempt.id, expected_ids[index],
                "event {index} has an unexpected id"
            );
            if self.is_ordered {
                assert!(
                    index <= first_undelivered_index,
                    "event {index} was sent before event {first_undelivered_index} was accepted"
                );
            }
            if attempt.was_accepted {
                accept_counts[index] += 1;
            }
            while accept_counts
                .get(first_undelivered_index)
                .is_some_and(|count| *count > 0)
            {
                first_undelivered_index += 1;
            }
        }
        let lost_count = accept_counts.iter().filter(|count| **count == 0).count();
        assert_eq!(
            lost_count, 0,
            "{lost_count} acknowledged events were not delivered"
        );
        accept_counts.iter().sum::<usize>() - expected_ids.len()
    }
}
