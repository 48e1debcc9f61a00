//! The `portal` group: page latency in a workspace with 1,000 endpoints and 1,000,000 deliveries.

use std::time::Instant;

use reqwest::Method;

use crate::environment::Environment;
use crate::print_result;
use crate::support::{Client, UNUSED_URL, send_request};

const SAMPLE_COUNT: usize = 21;

/// Gives each event ten endpoints. The newest endpoint gets every event.
const ENDPOINT_KEYS: &str = "
    ARRAY(SELECT 1 + (number * 9 + slot) % 999 FROM generate_series(1, 9) slot) || 1000";

/// Inserts each event's deliveries, and 30 days of hourly statistics for each endpoint. 5% of the
/// deliveries have failed and 5% are pending.
const INSERT_DELIVERIES: &str = "
    UPDATE hookyard.events SET endpoint_keys = '{1, 2, 3, 4, 5, 6, 7, 8, 9, 1000}' WHERE endpoint_keys = '{}';
    INSERT INTO hookyard.deliveries (
        workspace_key, endpoint_key, event_seq, event_type, started_at, duration_ms, status)
    SELECT workspace_key, unnest(endpoint_keys), seq, event_type, published_at, 5,
           CASE seq % 20 WHEN 1 THEN 'FAILED' ELSE 'SUCCEEDED' END
    FROM hookyard.events WHERE seq % 20 > 0;
    INSERT INTO hookyard.queue (
        workspace_key, endpoint_key, event_seq, event_type, due_at, payload_size, failure_count)
    SELECT workspace_key, unnest(endpoint_keys), seq, event_type, now() + '1 day', 400, 1
    FROM hookyard.events WHERE seq % 20 = 0;
    INSERT INTO hookyard.endpoint_statistics
        SELECT workspace_key, key, date_trunc('hour', now()) - make_interval(hours => age),
               40, 2, 200, 9
        FROM generate_series(719, 0, -1) age, hookyard.endpoints";

/// Runs the `portal` group.
pub async fn run_cases() {
    let environment = Environment::start().await;
    let workspace = environment.server.create_workspace().await;
    let event_id = workspace.publish_event().await;
    environment
        .duplicate_stored_event(100_000, ENDPOINT_KEYS)
        .await;
    for _ in 0..999 {
        workspace.create_endpoint(UNUSED_URL).await;
    }
    let newest_endpoint = workspace.create_endpoint(UNUSED_URL).await;
    environment.database.execute_sql(INSERT_DELIVERIES).await;
    environment.database.execute_sql("VACUUM ANALYZE").await;

    let client = &environment.server.anonymous;
    let link = workspace.admin.create_portal_link().await;
    let response = client.post("/portal/enter", link).await;
    let cookie = response.get_header("set-cookie").split(';').next().unwrap();

    let endpoint_path = format!("endpoints/{}", newest_endpoint.id);
    for (label, path) in [
        ("endpoint list", "endpoints".into()),
        (
            "endpoint detail with 30-day chart",
            format!("{endpoint_path}?period=month"),
        ),
        (
            "failed deliveries of an endpoint",
            format!("{endpoint_path}?status=failed"),
        ),
        (
            "delivery detail",
            format!("{endpoint_path}/deliveries/{event_id}"),
        ),
        (
            "replay progress",
            format!("{endpoint_path}/replay/progress"),
        ),
        ("delivery list with chart", "events".into()),
        ("event detail", format!("events/{event_id}")),
        ("workflow form", "workflows/new".into()),
        ("audit log", "audit".into()),
        ("event type detail", "catalog/task.completed".into()),
    ] {
        let result = measure_page_latency(client, cookie, &format!("/portal/{path}")).await;
        print_result(&format!("portal: {label}"), result);
    }
}

/// Requests `path` [`SAMPLE_COUNT`] times and formats the median and maximum latency.
async fn measure_page_latency(client: &Client, cookie: &str, path: &str) -> String {
    let mut latencies = Vec::new();
    for _ in 0..SAMPLE_COUNT {
        let start_time = Instant::now();
        let request = client
            .build_request(Method::GET, path)
            .header("cookie", cookie);
        assert_eq!(send_request(request).await.status, 200, "path: {path}");
        latencies.push(start_time.elapsed());
    }
    latencies.sort();
    let median = latencies[SAMPLE_COUNT / 2];
    let maximum = latencies[SAMPLE_COUNT - 1];
    format!("p50 {median:.1?}, max {maximum:.1?}")
}
