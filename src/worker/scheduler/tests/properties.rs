//! Invariants that must hold for any sequence of operations.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::simulation::Simulation;
use crate::endpoints::health::AttemptResult;
use crate::ids::EndpointKey;
use crate::worker::scheduler::EndpointLimits;
use crate::worker::scheduler::concurrency::DEFAULT_MAX_CONCURRENCY;

const ENDPOINT_COUNT: usize = 4;

#[derive(Debug, Clone)]
struct Scenario {
    max_sockets: usize,
    limits: [EndpointLimits; ENDPOINT_COUNT],
    operations: Vec<Operation>,
}

#[derive(Debug, Clone, Copy)]
enum Operation {
    Publish { endpoint_index: usize, count: usize },
    PublishPrefetched { endpoint_index: usize },
    ReceivePrefetched { index: usize },
    Resend { index: usize },
    RunRound,
    RunFailingRound,
    FinishAttempt { index: usize, result: AttemptResult },
    CommitOutcomes,
    RemoveIdleQueues,
    AdvanceClock(Duration),
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_entry_is_skipped(scenario in generate_scenario()) {
        let simulation = run_scenario(&scenario);

        prop_assert!(simulation.queue.is_empty(), "still queued: {:?}", simulation.queue);
        prop_assert!(simulation.scheduler.is_idle());
    }

    #[test]
    fn no_entry_is_claimed_twice(scenario in generate_scenario()) {
        for attempt in run_scenario(&scenario).started {
            prop_assert!(!attempt.is_duplicate, "{attempt:?}");
        }
    }

    #[test]
    fn no_entry_starts_before_it_is_due(scenario in generate_scenario()) {
        for attempt in run_scenario(&scenario).started {
            prop_assert!(attempt.is_due, "{attempt:?}");
        }
    }

    #[test]
    fn ordered_endpoint_receives_events_in_order(scenario in generate_scenario()) {
        let simulation = run_scenario(&scenario);

        for attempt in &simulation.started {
            if simulation.limits[&attempt.entry.endpoint].ordered {
                prop_assert!(attempt.is_in_order, "{attempt:?}");
                prop_assert_eq!(attempt.endpoint_concurrency, 1);
            }
        }
    }

    #[test]
    fn concurrency_and_socket_limits_are_never_exceeded(scenario in generate_scenario()) {
        let simulation = run_scenario(&scenario);

        for attempt in &simulation.started {
            let limits = simulation.limits[&attempt.entry.endpoint];
            let max_concurrency = limits.max_concurrency.unwrap_or(DEFAULT_MAX_CONCURRENCY);
            prop_assert!(attempt.endpoint_concurrency <= max_concurrency, "{attempt:?}");
            prop_assert!(attempt.total_concurrency <= scenario.max_sockets, "{attempt:?}");
        }
    }

    #[test]
    fn rate_limit_is_never_exceeded(scenario in generate_scenario()) {
        let simulation = run_scenario(&scenario);

        for (endpoint, limits) in &simulation.limits {
            let Some(max_per_second) = limits.max_per_second else {
                continue;
            };
            let start_times: Vec<_> = simulation
                .started
                .iter()
                .filter(|attempt| attempt.entry.endpoint == *endpoint)
                .map(|attempt| attempt.started_at)
                .collect();
            for window in start_times.windows(max_per_second as usize + 1) {
                let span = window[window.len() - 1] - window[0];
                prop_assert!(span >= Duration::from_secs(1), "{} in {span:?}", window.len());
            }
        }
    }
}

/// Applies the scenario's operations, and then drains the queue.
fn run_scenario(scenario: &Scenario) -> Simulation {
    let endpoints = (0..ENDPOINT_COUNT).map(get_endpoint);
    let limits: Vec<_> = endpoints.zip(scenario.limits).collect();
    let mut simulation = Simulation::new(scenario.max_sockets, &limits);
    for operation in &scenario.operations {
        apply_operation(&mut simulation, *operation);
    }
    simulation.drain();
    simulation
}

fn apply_operation(simulation: &mut Simulation, operation: Operation) {
    match operation {
        Operation::Publish {
            endpoint_index,
            count,
        } => simulation.publish(get_endpoint(endpoint_index), count),
        Operation::PublishPrefetched { endpoint_index } => {
            simulation.publish_prefetched(get_endpoint(endpoint_index));
        }
        Operation::ReceivePrefetched { index } => simulation.receive_prefetched(index),
        Operation::Resend { index } => simulation.resend(index),
        Operation::RunRound => simulation.run_round(),
        Operation::RunFailingRound => simulation.run_failing_round(),
        Operation::FinishAttempt { index, result } => simulation.finish_attempt(index, result),
        Operation::CommitOutcomes => simulation.commit_outcomes(),
        Operation::RemoveIdleQueues => {
            let now = simulation.now();
            simulation.scheduler.remove_idle_queues(now);
        }
        Operation::AdvanceClock(duration) => simulation.advance_clock(duration),
    }
}

/// Returns an endpoint. Each workspace has two, so that they compete for its share of the sockets.
fn get_endpoint(index: usize) -> EndpointKey {
    EndpointKey::new(index as i64 / 2, index as i64)
}

fn generate_scenario() -> impl Strategy<Value = Scenario> {
    let max_sockets = prop_oneof![4..12_usize, Just(1000)];
    let limits = prop::array::uniform(generate_limits());
    let operations = prop::collection::vec(generate_operation(), 0..150);
    (max_sockets, limits, operations).prop_map(|(max_sockets, limits, operations)| Scenario {
        max_sockets,
        limits,
        operations,
    })
}

fn generate_limits() -> impl Strategy<Value = EndpointLimits> {
    let ordered = prop::bool::weighted(0.3);
    let max_concurrency = prop::option::of(1..6_usize);
    let max_per_second = prop::option::weighted(0.4, 1..20_u32);
    (ordered, max_concurrency, max_per_second).prop_map(
        |(ordered, max_concurrency, max_per_second)| EndpointLimits {
            ordered,
            max_concurrency,
            max_per_second,
            ..EndpointLimits::default()
        },
    )
}

fn generate_operation() -> impl Strategy<Value = Operation> {
    let result = prop_oneof![
        6 => Just(AttemptResult::Success),
        1 => Just(AttemptResult::Retryable),
        1 => Just(AttemptResult::Throttled),
        2 => Just(AttemptResult::Unreachable),
    ];
    prop_oneof![
        2 => (0..ENDPOINT_COUNT, 1..6_usize)
            .prop_map(|(endpoint_index, count)| Operation::Publish { endpoint_index, count }),
        3 => (0..ENDPOINT_COUNT)
            .prop_map(|endpoint_index| Operation::PublishPrefetched { endpoint_index }),
        2 => (0..8_usize).prop_map(|index| Operation::ReceivePrefetched { index }),
        1 => (0..8_usize).prop_map(|index| Operation::Resend { index }),
        6 => Just(Operation::RunRound),
        1 => Just(Operation::RunFailingRound),
        10 => (0..8_usize, result)
            .prop_map(|(index, result)| Operation::FinishAttempt { index, result }),
        4 => Just(Operation::CommitOutcomes),
        1 => Just(Operation::RemoveIdleQueues),
        3 => (1..200_u64)
            .prop_map(|milliseconds| Operation::AdvanceClock(Duration::from_millis(milliseconds))),
    ]
}
