//! Tracks the `seq` at which a read of an ordered endpoint's queue can start.
//!
//! A read from the beginning would step over every deleted entry that vacuum has not removed, and a
//! long transaction anywhere in Postgres prevents their removal.

use std::time::{Duration, Instant};

use crate::notifier::MAX_UNANNOUNCED_COMMIT_DELAY;

/// The floor stays this far behind the oldest entry, because an event can commit after one that has
/// a higher `seq`.
const LAG: Duration = MAX_UNANNOUNCED_COMMIT_DELAY;
/// How long the floor of an endpoint without deliveries is kept.
const IDLE_TIMEOUT: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct SeqFloor {
    /// No entry has a lower `seq`, except those that `min_notified_seq` covers.
    floor: i64,
    /// It becomes the floor after [`LAG`].
    candidate: Option<Observation>,
    /// The lowest `seq` in the notifications since the last read.
    min_notified_seq: Option<i64>,
}

/// The oldest entry that a read returned.
struct Observation {
    seq: i64,
    read_at: Instant,
}

impl SeqFloor {
    pub fn get_start_seq(&self) -> i64 {
        self.min_notified_seq.unwrap_or(i64::MAX).min(self.floor)
    }

    /// Records that entries may have been added, from `min_seq` on.
    pub fn record_notification(&mut self, min_seq: i64) {
        self.min_notified_seq = Some(self.min_notified_seq.unwrap_or(i64::MAX).min(min_seq));
    }

    /// Records the first entry of a read that began at [`Self::get_start_seq`].
    pub fn record_read(&mut self, oldest_seq: Option<i64>, now: Instant) {
        self.min_notified_seq = None;
        let Some(seq) = oldest_seq else {
            return;
        };
        let observation = Observation { seq, read_at: now };
        self.floor = self.floor.min(seq);
        match &mut self.candidate {
            Some(candidate) if now < candidate.read_at + LAG => {
                candidate.seq = candidate.seq.min(seq);
            }
            Some(candidate) => {
                self.floor = candidate.seq.min(seq);
                *candidate = observation;
            }
            None => self.candidate = Some(observation),
        }
    }

    pub fn is_idle(&self, now: Instant) -> bool {
        self.candidate
            .as_ref()
            .is_none_or(|candidate| now >= candidate.read_at + IDLE_TIMEOUT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a floor of 10, whose candidate is 20, and the time of its last read.
    fn create_raised_floor() -> (SeqFloor, Instant) {
        let start = Instant::now();
        let mut floor = SeqFloor::default();
        floor.record_read(Some(10), start);
        floor.record_read(Some(20), start + LAG);
        (floor, start + LAG)
    }

    #[test]
    fn floor_rises_only_after_the_lag() {
        let (mut floor, now) = create_raised_floor();

        floor.record_read(Some(30), now + LAG / 2);
        assert_eq!(floor.get_start_seq(), 10);

        floor.record_read(Some(40), now + LAG);
        assert_eq!(floor.get_start_seq(), 20);
    }

    #[test]
    fn notification_that_finds_no_older_entry_lowers_one_read() {
        let (mut floor, now) = create_raised_floor();

        floor.record_notification(0);
        assert_eq!(floor.get_start_seq(), 0);

        floor.record_read(Some(21), now);
        assert_eq!(floor.get_start_seq(), 10);
    }

    #[test]
    fn older_entry_lowers_the_floor_and_its_candidate() {
        let (mut floor, now) = create_raised_floor();

        floor.record_notification(0);
        floor.record_read(Some(3), now);
        assert_eq!(floor.get_start_seq(), 3);

        floor.record_read(Some(30), now + LAG);
        assert_eq!(floor.get_start_seq(), 3);
    }
}
