//! Computes the delay before a retry.

use std::time::Duration;

/// The largest fraction that jitter adds to a delay. It spreads out retries that failed together.
const MAX_JITTER: f64 = 0.2;

/// The server's retry schedule, which an endpoint can override.
pub struct RetryPolicy {
    default_schedule: Vec<Duration>,
}

impl RetryPolicy {
    pub fn new(default_schedule: Vec<Duration>) -> Self {
        Self { default_schedule }
    }

    /// Returns the delay after a failure that follows `previous_failures` others, or `None` if the
    /// schedule is exhausted. `endpoint_schedule` is in seconds, and `random` is from 0 to 1.
    pub fn compute_delay(
        &self,
        endpoint_schedule: Option<&[i32]>,
        previous_failures: usize,
        random: f64,
    ) -> Option<Duration> {
        let delay = match endpoint_schedule {
            Some(seconds) => Duration::from_secs(*seconds.get(previous_failures)? as u64),
            None => *self.default_schedule.get(previous_failures)?,
        };
        Some(delay.mul_f64(1.0 + MAX_JITTER * random))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_delay(schedule: Option<&[i32]>, failures: usize, random: f64) -> Option<Duration> {
        let policy = RetryPolicy::new(vec![Duration::from_secs(5), Duration::from_mins(5)]);
        policy.compute_delay(schedule, failures, random)
    }

    #[test]
    fn jitter_adds_up_to_20_percent() {
        assert_eq!(compute_delay(None, 0, 0.0), Some(Duration::from_secs(5)));
        assert_eq!(compute_delay(None, 1, 1.0), Some(Duration::from_mins(6)));
    }

    #[test]
    fn exhausted_schedule_has_no_delay() {
        assert_eq!(compute_delay(None, 2, 0.5), None);
    }

    #[test]
    fn endpoint_schedule_replaces_the_default() {
        let expected = Duration::from_secs(3);
        assert_eq!(compute_delay(Some(&[1, 2, 3]), 2, 0.0), Some(expected));
        assert_eq!(compute_delay(Some(&[]), 0, 0.0), None);
    }
}
