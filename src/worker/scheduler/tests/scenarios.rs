//! One test for each scheduling rule.

use std::time::Duration;

use super::simulation::{RETRY_DELAY, Simulation};
use crate::endpoints::health::AttemptResult;
use crate::ids::EndpointKey;
use crate::worker::scheduler::{DEFERRAL_DELAY, EndpointLimits, MAX_SOCKETS};

const ENDPOINT: EndpointKey = EndpointKey {
    workspace: 1,
    key: 1,
};

fn create_simulation(limits: EndpointLimits) -> Simulation {
    Simulation::new(MAX_SOCKETS, &[(ENDPOINT, limits)])
}

fn create_ordered_simulation() -> Simulation {
    create_simulation(EndpointLimits {
        ordered: true,
        ..EndpointLimits::default()
    })
}

#[test]
fn round_starts_the_oldest_entries_up_to_max_concurrency() {
    let mut simulation = create_simulation(EndpointLimits {
        max_concurrency: Some(2),
        ..EndpointLimits::default()
    });
    simulation.publish(ENDPOINT, 5);

    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1, 2]);
    assert_eq!(simulation.scheduler.next_ready_at(), None);
}

#[test]
fn retry_waits_for_its_delay() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);
    simulation.run_round();

    simulation.finish_attempt(0, AttemptResult::Unreachable);
    simulation.commit_outcomes();

    let expected = simulation.now() + RETRY_DELAY;
    assert_eq!(simulation.scheduler.next_ready_at(), Some(expected));
}

#[test]
fn ordered_endpoint_continues_after_a_success_without_waiting_for_its_commit() {
    let mut simulation = create_ordered_simulation();
    simulation.publish(ENDPOINT, 3);
    simulation.run_round();

    simulation.finish_attempt(0, AttemptResult::Success);
    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1, 2]);
}

#[test]
fn ordered_endpoint_retries_a_failed_entry_before_the_next() {
    let mut simulation = create_ordered_simulation();
    simulation.publish(ENDPOINT, 2);
    simulation.run_round();

    simulation.finish_attempt(0, AttemptResult::Throttled);
    simulation.run_round();
    simulation.drain();

    assert_eq!(simulation.list_started_seqs(), [1, 1, 2]);
}

#[test]
fn gone_result_blocks_the_endpoint_until_it_is_committed() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);
    simulation.run_round();
    simulation.finish_attempt(0, AttemptResult::Gone);

    simulation.publish(ENDPOINT, 1);

    assert_eq!(simulation.scheduler.next_ready_at(), None);
    simulation.commit_outcomes();
    assert!(simulation.scheduler.next_ready_at().is_some());
}

#[test]
fn entry_resent_during_its_attempt_is_sent_again_afterwards() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);
    simulation.run_round();

    simulation.resend(0);
    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1]);
    simulation.drain();
    assert_eq!(simulation.list_started_seqs(), [1, 1]);
}

#[test]
fn released_entry_is_read_again_after_a_delay() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);

    simulation.run_failing_round();

    let expected = simulation.now() + DEFERRAL_DELAY;
    assert_eq!(simulation.scheduler.next_ready_at(), Some(expected));
}

#[test]
fn prefetched_entry_starts_without_a_round() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish_prefetched(ENDPOINT);

    simulation.receive_prefetched(0);

    assert_eq!(simulation.list_started_seqs(), [1]);
}

#[test]
fn prefetched_entry_does_not_start_before_unread_entries() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);
    simulation.publish_prefetched(ENDPOINT);

    simulation.receive_prefetched(0);
    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1, 2]);
}

#[test]
fn prefetched_entry_that_a_round_already_delivered_is_not_sent_again() {
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 1);
    simulation.publish_prefetched(ENDPOINT);
    simulation.run_round();
    simulation.finish_attempt(1, AttemptResult::Success);
    simulation.commit_outcomes();

    simulation.receive_prefetched(0);

    assert_eq!(simulation.list_started_seqs(), [1, 2]);
}

#[test]
fn disabled_endpoint_is_suspended() {
    let mut simulation = Simulation::new(MAX_SOCKETS, &[]);
    simulation.publish(ENDPOINT, 1);

    simulation.run_round();

    assert!(simulation.started.is_empty());
    assert_eq!(simulation.scheduler.next_ready_at(), None);
}

#[test]
fn endpoint_that_is_down_waits_for_its_probe() {
    let probe_delay = Duration::from_secs(30);
    let mut simulation = create_simulation(EndpointLimits {
        probe_delay: Some(probe_delay),
        ..EndpointLimits::default()
    });
    simulation.publish(ENDPOINT, 3);

    simulation.run_round();

    let expected = simulation.now() + probe_delay;
    assert_eq!(simulation.scheduler.next_ready_at(), Some(expected));
}

#[test]
fn probe_is_a_single_attempt() {
    let mut simulation = create_simulation(EndpointLimits {
        probe_delay: Some(Duration::ZERO),
        ..EndpointLimits::default()
    });
    simulation.publish(ENDPOINT, 3);

    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1]);
}

#[test]
fn busy_workspace_leaves_sockets_for_another() {
    let busy_endpoints: Vec<_> = (1..=8).map(|key| EndpointKey::new(1, key)).collect();
    let other_endpoint = EndpointKey::new(2, 9);
    let mut simulation = Simulation::new(8, &[(other_endpoint, EndpointLimits::default())]);
    for endpoint in busy_endpoints {
        simulation
            .limits
            .insert(endpoint, EndpointLimits::default());
        simulation.publish(endpoint, 10);
    }
    simulation.run_round();

    simulation.publish(other_endpoint, 1);
    simulation.run_round();

    let last_attempt = simulation.started.last().unwrap();
    assert_eq!(last_attempt.entry.endpoint, other_endpoint);
}

#[test]
fn requested_pause_blocks_the_endpoint_until_it_ends() {
    let pause = Duration::from_secs(60);
    let mut simulation = create_simulation(EndpointLimits::default());
    simulation.publish(ENDPOINT, 10);
    simulation.run_round();
    let started_count = simulation.started.len();

    simulation.finish_attempt(0, AttemptResult::Throttled);
    simulation.finish_attempt(0, AttemptResult::Success);
    simulation.finish_attempt(0, AttemptResult::Success);
    simulation.finish_attempt(0, AttemptResult::Success);
    simulation.run_round();
    simulation.limits.get_mut(&ENDPOINT).unwrap().throttle_delay = Some(pause);
    simulation.commit_outcomes();
    simulation.run_round();

    assert_eq!(simulation.started.len(), started_count);
    let expected = simulation.now() + pause;
    assert_eq!(simulation.scheduler.next_ready_at(), Some(expected));
}

#[test]
fn endpoint_without_capacity_continues_as_soon_as_its_own_attempt_ends() {
    let mut simulation = Simulation::new(1, &[(ENDPOINT, EndpointLimits::default())]);
    simulation.publish(ENDPOINT, 2);
    simulation.run_round();
    assert_eq!(simulation.list_started_seqs(), [1]);

    simulation.finish_attempt(0, AttemptResult::Success);
    simulation.run_round();

    assert_eq!(simulation.list_started_seqs(), [1, 2]);
}
