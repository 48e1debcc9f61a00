//! Spaces an endpoint's attempts evenly, so that no second contains more than `maxPerSecond`.

use std::time::{Duration, Instant};

/// An attempt can start this long before its scheduled time, so that a high rate is sent in batches.
/// The interval is lengthened to compensate.
const BURST_TOLERANCE: Duration = Duration::from_millis(10);

/// A generic cell rate algorithm whose rate can change without losing its state.
pub struct RateLimiter {
    /// The time between attempts, or `None` if there is no limit.
    interval: Option<Duration>,
    /// The scheduled time of the latest attempt.
    last_scheduled_at: Instant,
}

impl RateLimiter {
    /// Creates a limiter with no limit, as if an attempt had started at `last_scheduled_at`.
    pub fn new(last_scheduled_at: Instant) -> Self {
        Self {
            interval: None,
            last_scheduled_at,
        }
    }

    /// Sets the limit. Another server may have been sending until `last_takeover_at`.
    pub fn set_rate(&mut self, max_per_second: Option<u32>, last_takeover_at: Instant) {
        let padded_second = Duration::from_secs(1) + 2 * BURST_TOLERANCE;
        self.interval = max_per_second.map(|count| padded_second / count);
        self.last_scheduled_at = self
            .last_scheduled_at
            .max(last_takeover_at + BURST_TOLERANCE);
    }

    /// Counts the attempts that can start at `now`.
    pub fn count_available(&self, now: Instant) -> usize {
        let Some(interval) = self.interval else {
            return usize::MAX;
        };
        let credit = (now + BURST_TOLERANCE)
            .saturating_duration_since(self.last_scheduled_at)
            .min(interval + BURST_TOLERANCE);
        (credit.as_nanos() / interval.as_nanos()) as usize
    }

    /// Records the start of an attempt.
    pub fn acquire(&mut self, now: Instant) {
        let scheduled_at = self.last_scheduled_at + self.interval.unwrap_or_default();
        self.last_scheduled_at = scheduled_at.max(now);
    }

    /// Returns when to start the next batch of attempts. Without a limit, that is `now`.
    pub fn ready_at(&self, now: Instant) -> Instant {
        let Some(interval) = self.interval else {
            return now;
        };
        let scheduled_at = self.last_scheduled_at + interval;
        scheduled_at.checked_sub(BURST_TOLERANCE / 2).unwrap_or(now)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::*;

    /// Returns the start times of three seconds of attempts. The timer fires late by each of
    /// `timer_delays_us` in turn.
    fn simulate_start_times(max_per_second: usize, timer_delays_us: &[u64]) -> Vec<Instant> {
        let mut now = Instant::now();
        let mut limiter = RateLimiter::new(now);
        limiter.set_rate(Some(max_per_second as u32), now);

        let mut start_times = Vec::new();
        for delay_us in timer_delays_us.iter().cycle() {
            now = limiter.ready_at(now).max(now) + Duration::from_micros(*delay_us);
            for _ in 0..limiter.count_available(now) {
                limiter.acquire(now);
                start_times.push(now);
            }
            if start_times.len() > 3 * max_per_second {
                break;
            }
        }
        start_times
    }

    #[test]
    fn achieved_rate_is_at_most_the_limit_and_within_4_percent_of_it() {
        let rates = prop_oneof![1..10usize, 1..3000usize];
        let timer_delays_us = prop::collection::vec(0..4000u64, 1..20);
        let result =
            TestRunner::deterministic().run(&(rates, timer_delays_us), |(rate, delays)| {
                for window in simulate_start_times(rate, &delays).windows(rate + 1) {
                    let window_ms = (window[rate] - window[0]).as_millis();
                    prop_assert!((1000..1040).contains(&window_ms), "{window_ms} ms");
                }
                Ok(())
            });
        result.unwrap();
    }
}
