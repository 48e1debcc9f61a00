//! The `deliver`, `shapes` and `soak` groups: delivery throughput and latency.

use std::time::{Duration, Instant};

use crate::environment::{Environment, SERVER_ENV};
use crate::print_result;
use crate::support::{MockReceiver, Server};
use crate::workload::{BASELINE, Workload, measure_workload, measure_workload_on};

const FIXED_RATE: Workload = Workload {
    event_count: 2000,
    requests_per_second: Some(200),
    ..BASELINE
};

const STANDARD_CASES: [(&str, Workload); 6] = [
    ("1 event per request", BASELINE),
    (
        "10 endpoints per workspace",
        Workload {
            event_count: 15_000,
            endpoints_per_workspace: 10,
            ..BASELINE
        },
    ),
    (
        "100 events per request",
        Workload {
            event_count: 100_000,
            events_per_request: 100,
            ..BASELINE
        },
    ),
    (
        "20 kB payloads",
        Workload {
            event_count: 10_000,
            padding_bytes: 20_000,
            ..BASELINE
        },
    ),
    (
        "10 endpoints per workspace, 200 ms response time",
        Workload {
            event_count: 8000,
            endpoints_per_workspace: 10,
            receiver_delay: Duration::from_millis(200),
            ..BASELINE
        },
    ),
    ("latency at 200 events/s", FIXED_RATE),
];

const WORKLOAD_VARIANTS: [(&str, Workload); 7] = [
    (
        "1 workspace",
        Workload {
            workspace_count: 1,
            ..BASELINE
        },
    ),
    (
        "10,000 workspaces",
        Workload {
            workspace_count: 10_000,
            ..BASELINE
        },
    ),
    (
        "100 endpoints per workspace",
        Workload {
            event_count: 1500,
            workspace_count: 20,
            endpoints_per_workspace: 100,
            ..BASELINE
        },
    ),
    (
        "1 MB payloads",
        Workload {
            event_count: 300,
            padding_bytes: 1_000_000,
            ..BASELINE
        },
    ),
    (
        "10% attempt failure rate",
        Workload {
            has_failures: true,
            ..BASELINE
        },
    ),
    (
        "100 ordered endpoints",
        Workload {
            is_ordered: true,
            ..BASELINE
        },
    ),
    (
        "1 ordered endpoint",
        Workload {
            event_count: 10_000,
            workspace_count: 1,
            events_per_request: 100,
            is_ordered: true,
            ..BASELINE
        },
    ),
];

/// Runs the `deliver` group.
pub async fn run_standard_cases() {
    for (label, workload) in STANDARD_CASES {
        run_isolated_case(label, workload).await;
    }

    let environment = Environment::start().await;
    let blocked_receiver = MockReceiver::start_blocked().await;
    let blocked_workspace = environment.server.create_workspace().await;
    blocked_workspace
        .create_endpoint(&blocked_receiver.url)
        .await;
    for _ in 0..100 {
        blocked_workspace.publish_events(1000).await;
    }
    print_result(
        "latency at 200 events/s, 100,000 pending for an unresponsive endpoint",
        measure_workload(&environment, FIXED_RATE).await,
    );
}

/// Runs the `shapes` group.
pub async fn run_workload_variants() {
    for (label, workload) in WORKLOAD_VARIANTS {
        run_isolated_case(label, workload).await;
    }

    let environment = Environment::start().await;
    let second_server = Server::start_with_database(&environment.database, SERVER_ENV).await;
    // Let the servers rebalance the shards.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let servers = [&environment.server, &second_server];
    print_result(
        "2 servers",
        measure_workload_on(&environment, &servers, BASELINE).await,
    );
}

/// Runs the `soak` group: ten minutes at maximum throughput on one database.
pub async fn run_soak_test() {
    let environment = Environment::start().await;
    let workload = Workload {
        event_count: 500_000,
        ..BASELINE
    };
    let start_time = Instant::now();
    while start_time.elapsed() < Duration::from_mins(10) {
        let result = measure_workload(&environment, workload).await;
        let elapsed_seconds = start_time.elapsed().as_secs();
        print_result(
            &format!("soak: 500,000 events, finished at {elapsed_seconds} s"),
            result,
        );
    }
}

/// Measures `workload` in a new environment and prints the result.
async fn run_isolated_case(label: &str, workload: Workload) {
    let environment = Environment::start().await;
    print_result(label, measure_workload(&environment, workload).await);
}
