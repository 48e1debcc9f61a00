//! Measures the throughput or latency of a workload, from publish to arrival at the receiver.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::distr::{Alphanumeric, SampleString};
use serde_json::json;

use crate::environment::Environment;
use crate::load_generator::{PostRequest, build_post_request, send_requests};
use crate::support::{OPERATOR_TOKEN, Server, build_payload, build_response, start_https_server};

/// The size of the random text from which each payload's padding is sliced.
const RANDOM_TEXT_BYTES: usize = 4 << 20;
/// Leaves 1 MiB of the random text after every offset.
const MAX_PADDING_OFFSET: usize = 3 << 20;

/// The parameters of one delivery benchmark.
#[derive(Clone, Copy)]
pub struct Workload {
    pub event_count: usize,
    pub workspace_count: usize,
    pub endpoints_per_workspace: usize,
    pub events_per_request: usize,
    /// Bytes of random text in each payload, in addition to about 400 bytes of fields.
    pub padding_bytes: usize,
    /// If set, the result is the latency at this rate instead of the maximum throughput.
    pub requests_per_second: Option<u32>,
    pub receiver_delay: Duration,
    /// Whether the receiver responds with 500 to 10% of the attempts.
    pub has_failures: bool,
    pub is_ordered: bool,
}

pub const BASELINE: Workload = Workload {
    event_count: 60_000,
    workspace_count: 100,
    endpoints_per_workspace: 1,
    events_per_request: 1,
    padding_bytes: 200,
    requests_per_second: None,
    receiver_delay: Duration::ZERO,
    has_failures: false,
    is_ordered: false,
};

/// The latency of each accepted delivery.
type Latencies = Arc<Mutex<Vec<Duration>>>;

/// Runs `workload` against the server of `environment` and returns the formatted result.
pub async fn measure_workload(environment: &Environment, workload: Workload) -> String {
    measure_workload_on(environment, &[&environment.server], workload).await
}

/// Runs `workload` with its requests distributed over `servers` and returns the formatted result.
pub async fn measure_workload_on(
    environment: &Environment,
    servers: &[&Server],
    workload: Workload,
) -> String {
    let epoch = Instant::now();
    let latencies = Latencies::default();
    let receiver_url = start_receiver(workload, epoch, latencies.clone()).await;
    let receiver_url = receiver_url.replace("127.0.0.1", environment.receiver_host);
    let factory = RequestFactory {
        workload,
        epoch,
        workspace_ids: create_workspaces(&environment.server, workload, &receiver_url).await,
        payload_prefix: build_payload().to_string().trim_end_matches('}').to_owned(),
        random_text: Alphanumeric.sample_string(&mut rand::rng(), RANDOM_TEXT_BYTES),
    };

    let start_time = Instant::now();
    let request_count = workload.event_count / workload.events_per_request;
    let build_request = move |index| factory.build_request(index);
    send_requests(
        servers,
        request_count,
        workload.requests_per_second,
        build_request,
    )
    .await;

    let delivery_count = workload.event_count * workload.endpoints_per_workspace;
    // With failures, the last 2% would measure the retry delay instead of the throughput.
    let measured_count = if workload.has_failures {
        delivery_count * 98 / 100
    } else {
        delivery_count
    };
    while latencies.lock().unwrap().len() < measured_count {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }

    if workload.requests_per_second.is_none() {
        let throughput = measured_count as f64 / start_time.elapsed().as_secs_f64();
        return format!(
            "{throughput:.0} deliveries/s, {}",
            environment.format_peak_memory()
        );
    }
    let mut latencies = latencies.lock().unwrap();
    latencies.sort();
    let p50 = latencies[delivery_count / 2];
    let p99 = latencies[delivery_count * 99 / 100];
    format!("p50 {p50:.1?}, p99 {p99:.1?}")
}

/// Creates the workspaces and endpoints of `workload` and returns the workspace ids.
async fn create_workspaces(server: &Server, workload: Workload, receiver_url: &str) -> Vec<String> {
    let retry_schedule = if workload.has_failures {
        Some([1; 20])
    } else {
        None
    };
    let settings = json!({ "ordered": workload.is_ordered, "retrySchedule": retry_schedule });
    let mut workspace_ids = Vec::new();
    for _ in 0..workload.workspace_count {
        let workspace = server.create_workspace().await;
        for _ in 0..workload.endpoints_per_workspace {
            workspace
                .create_endpoint_with(receiver_url, settings.clone())
                .await;
        }
        workspace_ids.push(workspace.id);
    }
    workspace_ids
}

/// Builds `POST /events` requests by string formatting, to minimize the load generator's CPU time.
struct RequestFactory {
    workload: Workload,
    /// The reference point of the `sent` timestamps.
    epoch: Instant,
    workspace_ids: Vec<String>,
    /// A valid payload without its closing brace.
    payload_prefix: String,
    random_text: String,
}

impl RequestFactory {
    /// Builds the request with `request_index`.
    fn build_request(&self, request_index: usize) -> PostRequest {
        let events: Vec<_> = (0..self.workload.events_per_request)
            .map(|event_index| self.format_event(request_index, event_index))
            .collect();
        let mut body = events.join(",");
        if events.len() > 1 {
            body = format!("[{body}]");
        }
        build_post_request("/events", OPERATOR_TOKEN, body)
    }

    /// Formats one event. The last field of its payload is `sent`, in microseconds since `epoch`.
    fn format_event(&self, request_index: usize, event_index: usize) -> String {
        let workspace_id = &self.workspace_ids[request_index % self.workspace_ids.len()];
        let offset = rand::rng().random_range(0..MAX_PADDING_OFFSET);
        let padding = &self.random_text[offset..offset + self.workload.padding_bytes];
        let payload_prefix = &self.payload_prefix;
        let sent = self.epoch.elapsed().as_micros();
        format!(
            "{{\"workspaceId\":\"{workspace_id}\",\"eventType\":\"task.running\",\
             \"idempotencyKey\":\"{request_index}-{event_index}\",\
             \"payload\":{payload_prefix},\"filler\":\"{padding}\",\"sent\":{sent}}}}}"
        )
    }
}

/// Reads the `sent` field at the end of `body` without parsing the whole payload.
fn parse_sent_time(body: &[u8]) -> Duration {
    let last_value = body.rsplit(|byte| *byte == b':').next().unwrap();
    let microseconds = str::from_utf8(last_value).unwrap().trim_end_matches('}');
    Duration::from_micros(microseconds.parse().unwrap())
}

/// Starts a receiver that appends to `latencies` for each accepted delivery, and returns its URL.
async fn start_receiver(workload: Workload, epoch: Instant, latencies: Latencies) -> String {
    start_https_server(move |request| {
        let should_fail = workload.has_failures && rand::random_ratio(1, 10);
        if !should_fail {
            let sent_at = epoch + parse_sent_time(&request.body);
            latencies.lock().unwrap().push(sent_at.elapsed());
        }
        async move {
            if !workload.receiver_delay.is_zero() {
                tokio::time::sleep(workload.receiver_delay).await;
            }
            Some(build_response(if should_fail { 500 } else { 204 }))
        }
    })
    .await
}
