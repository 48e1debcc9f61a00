//! Decides whether a prefetched delivery is recent enough to start without a query.

use std::time::{Duration, Instant};

/// The maximum age of an endpoint's URL, secrets and state when an attempt starts. It bounds how
/// long a change on another server takes to apply.
pub const MAX_CONFIG_AGE: Duration = Duration::from_secs(1);

/// A watermark: data that was fetched at or before it may be stale.
///
/// It advances when an endpoint changes, when this server acquires endpoints, and when an outcome is
/// committed. It covers all endpoints, because a rejected prefetch only costs a read.
pub struct PrefetchValidator {
    invalid_until: Instant,
}

impl PrefetchValidator {
    pub fn new(now: Instant) -> Self {
        Self { invalid_until: now }
    }

    /// Invalidates all data that was fetched at or before `timestamp`.
    pub fn invalidate_until(&mut self, timestamp: Instant) {
        self.invalid_until = self.invalid_until.max(timestamp);
    }

    pub fn is_valid(&self, fetched_at: Instant, now: Instant) -> bool {
        fetched_at > self.invalid_until && now < fetched_at + MAX_CONFIG_AGE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(1);

    #[test]
    fn only_data_fetched_after_the_watermark_is_valid() {
        let start = Instant::now();
        let mut validator = PrefetchValidator::new(start);
        let now = start + 3 * TICK;

        validator.invalidate_until(start + TICK);

        assert!(!validator.is_valid(start + TICK, now));
        assert!(validator.is_valid(start + 2 * TICK, now));
    }

    #[test]
    fn watermark_never_moves_back() {
        let start = Instant::now();
        let mut validator = PrefetchValidator::new(start);

        validator.invalidate_until(start + 2 * TICK);
        validator.invalidate_until(start);

        assert!(!validator.is_valid(start + TICK, start + 3 * TICK));
    }

    #[test]
    fn data_expires_at_the_maximum_age() {
        let start = Instant::now();
        let validator = PrefetchValidator::new(start);
        let fetched_at = start + TICK;

        assert!(validator.is_valid(fetched_at, start + MAX_CONFIG_AGE));
        assert!(!validator.is_valid(fetched_at, fetched_at + MAX_CONFIG_AGE));
    }
}
