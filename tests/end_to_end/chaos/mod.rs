//! Two servers and one Postgres under seeded fault injection.
//!
//! Every acknowledged event must be delivered with a valid signature, in order if the endpoint is
//! ordered, and every accepted workflow run must succeed.

mod cluster;
mod load_generator;
mod verifying_receiver;

use std::time::Duration;

use rand::prelude::*;
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::cluster::{Cluster, Fault};
use self::load_generator::LoadGenerator;
use self::verifying_receiver::VerifyingReceiver;
use crate::support::assert_not_contains;

const WORKSPACE_COUNT: usize = 8;
/// At the load generator's request interval, this many requests take about as long as one fault.
const REQUESTS_PER_FAULT: usize = 25;

#[tokio::test(flavor = "multi_thread")]
async fn short_run_loses_no_event() {
    run_chaos_test(Fault::ALL.len(), 4000, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes; `make chaos` runs it"]
async fn long_run_loses_no_event() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    run_chaos_test(50, 200_000, seed).await;
}

/// The events that were acknowledged for one workspace, and the receivers that must get them.
struct PublishResult {
    event_ids: Vec<String>,
    receivers: [VerifyingReceiver; 2],
}

/// Publishes `event_count` events during `fault_count` faults and verifies every delivery.
async fn run_chaos_test(fault_count: usize, event_count: usize, seed: u64) {
    let mut cluster = Cluster::start().await;
    let progress = watch::Sender::new(0.0);
    let generator = LoadGenerator {
        clients: cluster
            .servers
            .each_ref()
            .map(|server| server.operator.clone()),
        progress: progress.subscribe(),
        request_count: fault_count * REQUESTS_PER_FAULT,
    };

    let batch_size = event_count / WORKSPACE_COUNT / generator.request_count;
    let mut publish_tasks = JoinSet::new();
    for _ in 0..WORKSPACE_COUNT {
        let workspace = cluster.servers[0].create_workspace().await;
        let receivers = [
            VerifyingReceiver::start(&workspace, false, cluster.receiver_mode.clone()).await,
            VerifyingReceiver::start(&workspace, true, cluster.receiver_mode.clone()).await,
        ];
        let generator = generator.clone();
        publish_tasks.spawn(async move {
            let event_ids = generator.publish_events(&workspace, batch_size).await;
            PublishResult {
                event_ids,
                receivers,
            }
        });
    }

    let workspace = cluster.servers[0].create_workspace().await;
    let step_receiver =
        VerifyingReceiver::start(&workspace, true, cluster.receiver_mode.clone()).await;
    let workflow_fields = json!({
        "endpointIds": [step_receiver.endpoint_id],
        "requestsPerMinute": 1_000_000,
    });
    let workflow = workspace.create_live_workflow(workflow_fields).await;
    let trigger_task = tokio::spawn(generator.trigger_runs(workflow));

    inject_faults(&mut cluster, fault_count, seed, &progress).await;
    let publish_results = publish_tasks.join_all().await;
    let run_ids = trigger_task.await.unwrap();
    cluster.wait_for_empty_queues().await;

    let run_count = run_ids.len();
    assert_eq!(
        cluster
            .database
            .count_rows("runs WHERE status = 'SUCCEEDED'")
            .await,
        run_count
    );
    step_receiver.verify_deliveries(&run_ids);

    let mut delivery_count = 0;
    let mut duplicate_count = 0;
    for result in &publish_results {
        for receiver in &result.receivers {
            delivery_count += result.event_ids.len();
            duplicate_count += receiver.verify_deliveries(&result.event_ids);
        }
    }
    println!(
        "seed {seed}: {run_count} runs, {event_count} events, {delivery_count} deliveries, \
         none lost or out of order, {duplicate_count} duplicates"
    );
    for server in &cluster.servers {
        assert_not_contains(&server.log.get_text(), "internal error");
    }
}

/// Injects `fault_count` faults in random order, and reports the fraction started to `progress`.
async fn inject_faults(
    cluster: &mut Cluster,
    fault_count: usize,
    seed: u64,
    progress: &watch::Sender<f64>,
) {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut faults: Vec<_> = Fault::ALL.into_iter().cycle().take(fault_count).collect();
    faults.shuffle(&mut rng);
    for (index, fault) in faults.into_iter().enumerate() {
        let fault_number = index + 1;
        // Release the next share of requests first, so that they are in flight during the fault.
        progress.send_replace(fault_number as f64 / fault_count as f64);
        tokio::time::sleep(Duration::from_millis(rng.random_range(50..400))).await;
        println!("fault {fault_number} of {fault_count}: {fault:?}");
        cluster.inject_fault(fault, &mut rng).await;
    }
}
