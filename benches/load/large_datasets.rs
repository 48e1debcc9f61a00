//! The `large` group: large backlogs, histories and catalogs.
//!
//! The rows are inserted in SQL, because creating them through the API would take too long.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::environment::Environment;
use crate::print_result;
use crate::support::{
    UNUSED_URL, build_definition, build_response, create_temp_dir, get_path_str, merge_json,
    run_cli_as, start_https_server,
};
use crate::workload::{BASELINE, measure_workload};

/// Records one finished delivery for each event. One in 100,000 has failed.
const INSERT_DELIVERY_HISTORY: &str = "
    INSERT INTO hookyard.deliveries (
        workspace_key, endpoint_key, event_seq, event_type, started_at, duration_ms, status)
    SELECT workspace_key, endpoint_keys[1], seq, event_type, published_at, 5,
           CASE WHEN seq % 100000 > 0 THEN 'SUCCEEDED' ELSE 'FAILED' END
    FROM hookyard.events WHERE endpoint_keys <> '{}';
    CHECKPOINT";

/// Inserts 100,000 paused endpoints into the first workspace after `@operator`.
const INSERT_PAUSED_ENDPOINTS: &str = "
    INSERT INTO hookyard.endpoints
        (workspace_key, id, url, description, ordered, secrets, disabled_reason)
    SELECT 2, gen_random_uuid(), '', '', false, '{0}', 'PAUSED'
    FROM generate_series(1, 100000)";

const IDLE_MEASUREMENT_DURATION: Duration = Duration::from_secs(30);

/// Runs the `large` group.
pub async fn run_cases() {
    measure_backlog(100_000).await;
    measure_backlog(1_000_000).await;
    measure_large_history().await;
    measure_large_catalog().await;
    measure_idle_cpu().await;
}

/// Awaits `future` and prints its duration with `label`.
async fn measure_duration<T>(label: &str, future: impl Future<Output = T>) -> T {
    let start_time = Instant::now();
    let output = future.await;
    print_result(label, format_args!("{:.1?}", start_time.elapsed()));
    output
}

/// Measures replaying `event_count` events to a paused endpoint, and then delivering them.
async fn measure_backlog(event_count: usize) {
    let received_count = Arc::new(AtomicUsize::new(0));
    let handler_count = received_count.clone();
    let receiver_url = start_https_server(move |_| {
        handler_count.fetch_add(1, Ordering::Relaxed);
        std::future::ready(Some(build_response(204)))
    })
    .await;
    let environment = Environment::start().await;
    let workspace = environment.server.create_workspace().await;
    workspace.publish_event().await;
    environment
        .duplicate_stored_event(event_count, "'{}'")
        .await;
    let endpoint = workspace.create_paused_endpoint(&receiver_url).await;

    measure_duration(&format!("replay {event_count} events"), async {
        workspace.replay_all_events(&endpoint).await;
        while environment.database.count_rows("replays").await > 0 {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    })
    .await;
    measure_duration(
        &format!("query `health`, backlog of {event_count}"),
        workspace.query_health(&endpoint, "backlog successRate"),
    )
    .await;

    let start_time = Instant::now();
    workspace.enable_endpoint(&endpoint).await;
    while received_count.load(Ordering::Relaxed) < event_count {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let duration = start_time.elapsed();
    print_result(
        &format!("drain a backlog of {event_count}"),
        format_args!("{duration:.1?}, {}", environment.format_peak_memory()),
    );
}

/// Measures queries, startup, throughput and disk usage with 5,000,000 stored deliveries.
async fn measure_large_history() {
    let mut environment = Environment::start().await;
    let workspace = environment.server.create_workspace().await;
    workspace.publish_event().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    environment.duplicate_stored_event(5_000_000, "'{1}'").await;
    environment
        .database
        .execute_sql(INSERT_DELIVERY_HISTORY)
        .await;

    let page_selection = "data { status event { payload } attempts { startedAt cause } }";
    let warm_up_selection = format!("events {{ data {{ deliveries {{ {page_selection} }} }} }}");
    workspace.query_fields(&warm_up_selection).await;
    for arguments in ["limit: 100", "status: FAILED", "eventType: \"task.failed\""] {
        let label = format!("list deliveries with attempts, `{arguments}`, 5,000,000 stored");
        let selection = format!("deliveries({arguments}) {{ {page_selection} }}");
        measure_duration(&label, workspace.query_endpoint(&endpoint, &selection)).await;
    }

    environment.server.stop(Signal::SIGTERM).await;
    measure_duration(
        "startup, 5,000,000 stored deliveries",
        environment.server.restart(&[]),
    )
    .await;

    // The queue's size depends on the backlog, and not on the number of stored events.
    let size_before = environment.query_size_without_queue().await;
    print_result(
        "1 event per request, 5,000,000 stored deliveries",
        measure_workload(&environment, BASELINE).await,
    );
    let size_after = environment.query_size_without_queue().await;
    let bytes_per_event = (size_after - size_before) / BASELINE.event_count;
    print_result(
        "disk usage per event",
        format_args!("{bytes_per_event} bytes"),
    );
}

/// Measures the `catalog` commands and the throughput with 1,000 event types.
async fn measure_large_catalog() {
    let environment = Environment::start().await;
    let operator = &environment.server.operator;
    let template_schema = operator.query_catalog("payloadSchema").await[1]["payloadSchema"].take();
    let directory = create_temp_dir();
    for index in 0..1000 {
        let schema = merge_json(
            template_schema.clone(),
            json!({ "title": index.to_string() }),
        );
        let definition = build_definition(&format!("many.{index}"), "1", schema);
        let path = directory.path().join(format!("{index:04}.json"));
        fs::write(path, definition.to_string()).unwrap();
    }

    for subcommand in ["apply", "check"] {
        let label = format!("`catalog {subcommand}`, 1,000 event types");
        let arguments = format!("catalog {subcommand} {}", get_path_str(&directory));
        let output = measure_duration(&label, run_cli_as(operator, &arguments)).await;
        output.assert_success();
    }
    print_result(
        "1 event per request, 1,000 event types",
        measure_workload(&environment, BASELINE).await,
    );
}

/// Measures the server's CPU usage with 100,000 paused endpoints that each have a pending event.
async fn measure_idle_cpu() {
    let environment = Environment::start().await;
    let workspace = environment.server.create_workspace().await;
    environment
        .database
        .execute_sql(INSERT_PAUSED_ENDPOINTS)
        .await;
    workspace.publish_event().await;
    tokio::time::sleep(Duration::from_secs(5)).await;

    let ticks_before = environment.read_cpu_ticks();
    tokio::time::sleep(IDLE_MEASUREMENT_DURATION).await;
    let tick_count = environment.read_cpu_ticks() - ticks_before;
    // One tick per second is 1% of a core.
    let cpu_percent = tick_count as f64 / IDLE_MEASUREMENT_DURATION.as_secs_f64();
    print_result(
        "idle CPU usage, 100,000 endpoints",
        format_args!("{cpu_percent:.1}% of a core"),
    );
}
