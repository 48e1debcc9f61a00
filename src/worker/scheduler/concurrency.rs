//! Adapts the number of attempts that one endpoint can have in flight.
//!
//! The limit increases by one while the receiver keeps up, and halves when it is unreachable or
//! throttles.

use std::time::{Duration, Instant};

pub const DEFAULT_MAX_CONCURRENCY: usize = 64;
const INITIAL_LIMIT: usize = 4;

/// The minimum time between increases after an outage, however fast the receiver responds.
const RECOVERY_INCREASE_INTERVAL: Duration = Duration::from_millis(250);
/// The minimum time between increases while the receiver or this server is congested, when more
/// attempts would only wait in a queue.
const CONGESTED_INCREASE_INTERVAL: Duration = Duration::from_secs(1);

/// The first responses include connecting, so they do not show the receiver's latency.
const WARM_UP_RESPONSES: usize = 2 * INITIAL_LIMIT;
/// The receiver is congested if an attempt takes twice the minimum latency, plus this.
const LATENCY_TOLERANCE: Duration = Duration::from_millis(10);
/// This server is congested if a slot is held for 110% of its attempt's duration, plus this.
const OVERHEAD_TOLERANCE: Duration = Duration::from_millis(5);

/// An additive-increase, multiplicative-decrease concurrency limit.
pub struct ConcurrencyLimit {
    current: usize,
    max: usize,
    min_latency: Duration,
    last_increase_at: Instant,
    is_recovering: bool,
    response_count: usize,
}

impl ConcurrencyLimit {
    pub fn new(now: Instant) -> Self {
        Self {
            current: INITIAL_LIMIT,
            max: DEFAULT_MAX_CONCURRENCY,
            min_latency: Duration::MAX,
            last_increase_at: now,
            is_recovering: false,
            response_count: 0,
        }
    }

    pub fn current(&self) -> usize {
        self.current
    }

    pub fn set_max(&mut self, max: usize) {
        self.max = max;
        self.current = self.current.min(max);
    }

    /// Updates the minimum latency. Failures are excluded, because a proxy can reject a request much
    /// faster than the receiver can process one.
    pub fn record_success(&mut self, latency: Duration) {
        self.min_latency = self.min_latency.min(latency);
    }

    /// Increases the limit by one, unless the previous increase is too recent. `slot_duration` is the
    /// attempt's `latency` plus this server's overhead.
    pub fn increase(&mut self, latency: Duration, slot_duration: Duration, now: Instant) {
        self.response_count += 1;
        let is_warming_up = self.response_count < WARM_UP_RESPONSES;
        let is_receiver_congested =
            latency.saturating_sub(LATENCY_TOLERANCE) / 2 > self.min_latency;
        let is_server_congested = slot_duration > latency + latency / 10 + OVERHEAD_TOLERANCE;
        let min_interval = if is_warming_up || is_receiver_congested || is_server_congested {
            CONGESTED_INCREASE_INTERVAL
        } else if self.is_recovering {
            RECOVERY_INCREASE_INTERVAL
        } else {
            Duration::ZERO
        };
        if now < self.last_increase_at + min_interval {
            return;
        }

        self.current = (self.current + 1).min(self.max);
        self.last_increase_at = now;
        if self.current == self.max {
            self.is_recovering = false;
        }
    }

    /// Halves the limit.
    pub fn decrease(&mut self) {
        self.current = (self.current / 2).max(1);
    }

    /// Restarts from one attempt at a time, and increases slowly until the maximum is reached.
    pub fn reset_after_outage(&mut self, now: Instant) {
        self.current = 1;
        self.min_latency = Duration::MAX;
        self.last_increase_at = now;
        self.is_recovering = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates one response each millisecond for three seconds, and returns the resulting limit.
    fn simulate_responses(limit: &mut ConcurrencyLimit, latency_ms: u64, slot_ms: u64) -> usize {
        let start = limit.last_increase_at;
        for elapsed_ms in 0..=3000 {
            limit.increase(
                Duration::from_millis(latency_ms),
                Duration::from_millis(slot_ms),
                start + Duration::from_millis(elapsed_ms),
            );
        }
        limit.current()
    }

    #[test]
    fn uncongested_limit_reaches_the_maximum() {
        let mut limit = ConcurrencyLimit::new(Instant::now());

        let result = simulate_responses(&mut limit, 200, 200);

        assert_eq!(result, DEFAULT_MAX_CONCURRENCY);
    }

    #[test]
    fn limit_increases_four_times_per_second_after_an_outage() {
        let mut limit = ConcurrencyLimit::new(Instant::now());
        simulate_responses(&mut limit, 200, 200);

        limit.reset_after_outage(Instant::now());

        assert_eq!(simulate_responses(&mut limit, 200, 200), 1 + 12);
    }

    #[test]
    fn limit_increases_once_per_second_while_the_receiver_is_congested() {
        let mut limit = ConcurrencyLimit::new(Instant::now());
        limit.record_success(Duration::from_millis(20));

        let while_congested = simulate_responses(&mut limit, 200, 200);
        let after_congestion = simulate_responses(&mut limit, 45, 45);

        assert_eq!(while_congested, INITIAL_LIMIT + 3);
        assert_eq!(after_congestion, DEFAULT_MAX_CONCURRENCY);
    }

    #[test]
    fn limit_increases_once_per_second_while_the_server_is_congested() {
        let mut limit = ConcurrencyLimit::new(Instant::now());

        let while_congested = simulate_responses(&mut limit, 20, 40);
        let after_congestion = simulate_responses(&mut limit, 20, 25);

        assert_eq!(while_congested, INITIAL_LIMIT + 3);
        assert_eq!(after_congestion, DEFAULT_MAX_CONCURRENCY);
    }
}
