//! A client that publishes events and triggers runs, retrying with idempotency keys.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::{
    Client, Workflow, Workspace, as_array, as_str, build_payload_with, try_send_request,
};

const REQUEST_INTERVAL: Duration = Duration::from_millis(40);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends requests sequentially, alternating between servers, at the rate of the fault schedule.
#[derive(Clone)]
pub struct LoadGenerator {
    /// One operator client for each server.
    pub clients: [Client; 2],
    /// The fraction of `request_count` that may have been sent so far.
    pub progress: watch::Receiver<f64>,
    pub request_count: usize,
}

impl LoadGenerator {
    /// Publishes `batch_size` events in each request and returns the event ids in order.
    ///
    /// The `taskId` of each event is its index.
    pub async fn publish_events(self, workspace: &Workspace, batch_size: usize) -> Vec<String> {
        let build_event = |event_index: usize| {
            workspace.build_event_with(json!({
                "idempotencyKey": event_index.to_string(),
                "payload": build_payload_with(json!({ "taskId": event_index.to_string() })),
            }))
        };
        let build_request = |client: &Client, request_index: usize| {
            let start = request_index * batch_size;
            let events: Value = (start..start + batch_size).map(build_event).collect();
            client.build_request(Method::POST, "/events").json(&events)
        };
        let responses = self.send_requests(build_request).await;
        responses
            .iter()
            .flat_map(as_array)
            .map(|result| as_str(&result["id"]).into())
            .collect()
    }

    /// Triggers one run in each request and returns the run ids in order.
    ///
    /// The `taskId` of each trigger body is its index.
    pub async fn trigger_runs(self, workflow: Workflow) -> Vec<String> {
        let build_request = |client: &Client, request_index: usize| {
            let body = json!({ "taskId": request_index.to_string() });
            workflow
                .build_trigger_request_for(client, body.to_string())
                .header("idempotency-key", request_index)
        };
        let responses = self.send_requests(build_request).await;
        responses
            .iter()
            .map(|response| as_str(&response["runId"]).into())
            .collect()
    }

    /// Retries each request until a server acknowledges it, and returns the response bodies.
    async fn send_requests(
        mut self,
        build_request: impl Fn(&Client, usize) -> RequestBuilder,
    ) -> Vec<Value> {
        let mut responses = Vec::new();
        let mut clients = self.clients.iter().cycle();
        while responses.len() < self.request_count {
            let request_index = responses.len();
            self.progress
                .wait_for(|fraction| request_index as f64 <= fraction * self.request_count as f64)
                .await
                .unwrap();
            let request = build_request(clients.next().unwrap(), request_index);
            if let Ok(response) = try_send_request(request.timeout(REQUEST_TIMEOUT)).await
                && response.status != 503
            {
                responses.push(response.parse_json());
            }
            tokio::time::sleep(REQUEST_INTERVAL).await;
        }
        responses
    }
}
