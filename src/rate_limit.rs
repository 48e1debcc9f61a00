//! Limits events per minute, in this server's memory.
//!
//! The documented limits are fixed windows, which a token bucket such as `governor` cannot express:
//! after a full burst, it admits further requests within the same minute.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

const WINDOW_DURATION: Duration = Duration::from_mins(1);
const MAX_TRACKED_KEYS: usize = 100_000;

/// Counts permits in a one-minute window that starts with the first of them.
#[derive(Default)]
pub struct FixedWindow {
    ends_at: Option<Instant>,
    permit_count: i32,
}

impl FixedWindow {
    /// Takes one of `limit` permits, or fails with the time until the window ends.
    pub fn try_acquire(&mut self, limit: i32, now: Instant) -> Result<(), Duration> {
        let ends_at = match self.ends_at {
            Some(ends_at) if now < ends_at => ends_at,
            _ => {
                self.permit_count = 0;
                *self.ends_at.insert(now + WINDOW_DURATION)
            }
        };
        if self.permit_count >= limit {
            return Err(ends_at - now);
        }
        self.permit_count += 1;
        Ok(())
    }
}

/// A thread-safe [`FixedWindow`] for each key.
pub struct FixedWindowLimiter<Key> {
    windows: Cache<Key, Arc<Mutex<FixedWindow>>>,
}

impl<Key: Clone + Eq + Hash> FixedWindowLimiter<Key> {
    pub fn new() -> Self {
        Self {
            windows: Cache::new(MAX_TRACKED_KEYS),
        }
    }

    /// Takes one of the `limit` permits of `key`, or fails with the time until its window ends.
    pub fn try_acquire(&self, key: &Key, limit: i32) -> Result<(), Duration> {
        let Ok(window) = self
            .windows
            .get_or_insert_with(key, || Ok::<_, Infallible>(Arc::default()));
        window.lock().unwrap().try_acquire(limit, Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exhausted_window_rejects_until_it_ends() {
        let start = Instant::now();
        let mut window = FixedWindow::default();
        let mut acquire_at = |seconds| window.try_acquire(2, start + Duration::from_secs(seconds));

        assert_eq!(acquire_at(0), Ok(()));
        assert_eq!(acquire_at(10), Ok(()));
        assert_eq!(acquire_at(45), Err(Duration::from_secs(15)));
        assert_eq!(acquire_at(60), Ok(()));
    }
}
