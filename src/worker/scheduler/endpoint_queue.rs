//! The in-memory state of one endpoint: queue cursor, claimed entries, concurrency and rate limits.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::capacity::Priority;
use super::concurrency::{ConcurrencyLimit, DEFAULT_MAX_CONCURRENCY};
use super::rate::RateLimiter;
use super::seq_floor::SeqFloor;
use crate::deliveries::queue::{FetchedEntry, QueueEntry, QueuePosition, QueueRead, ReadOrder};
use crate::endpoints::health::{AttemptResult, DOWN_THRESHOLD_EVENTS};
use crate::ids::EndpointKey;

/// The part of an endpoint's configuration that affects scheduling.
#[derive(Debug, Clone, Copy, Default)]
pub struct EndpointLimits {
    pub ordered: bool,
    pub max_concurrency: Option<usize>,
    pub max_per_second: Option<u32>,
    /// The time until the next probe, while the receiver is down.
    pub probe_delay: Option<Duration>,
    /// The rest of the pause that the receiver requested.
    pub throttle_delay: Option<Duration>,
}

/// The part of an attempt's outcome that affects scheduling.
#[derive(Debug, Clone, Copy)]
pub struct AttemptFeedback {
    pub result: AttemptResult,
    pub duration: Duration,
    /// Whether the receiver requested a pause of all attempts.
    pub is_pause_requested: bool,
}

/// Marks an entry whose outcome is not yet committed, so that reading it again does not resend it.
pub struct Claim {
    pub claimed_at: Instant,
    /// The priority with which the attempt acquired its capacity.
    priority: Priority,
    /// Whether the endpoint starts no attempt until this outcome is committed.
    pub is_blocking: bool,
    /// The entry's position in the latest read. It changes if the delivery is resent meanwhile.
    last_read_position: QueuePosition,
}

/// No unread entry is before `position`, and none can start before `ready_at`.
#[derive(Clone, Copy)]
struct Cursor {
    position: QueuePosition,
    ready_at: Instant,
}

/// Schedules the attempts of one endpoint.
pub struct EndpointQueue {
    /// `None` if no entry is unread.
    cursor: Option<Cursor>,
    /// Where a read starts if the endpoint is ordered.
    pub seq_floor: SeqFloor,
    concurrency: ConcurrencyLimit,
    rate_limiter: RateLimiter,
    is_ordered: bool,
    is_probing: bool,
    is_waiting_for_capacity: bool,
    /// By the event's `seq`.
    claims: HashMap<i64, Claim>,
    in_flight_count: usize,
    blocking_claim_count: usize,
    consecutive_unreachable_count: usize,
}

impl EndpointQueue {
    /// Creates an empty queue. Another server may have been sending until `last_takeover_at`.
    pub fn new(last_takeover_at: Instant, now: Instant) -> Self {
        Self {
            cursor: None,
            seq_floor: SeqFloor::default(),
            concurrency: ConcurrencyLimit::new(now),
            rate_limiter: RateLimiter::new(last_takeover_at),
            is_ordered: false,
            is_probing: false,
            is_waiting_for_capacity: false,
            claims: HashMap::new(),
            in_flight_count: 0,
            blocking_claim_count: 0,
            consecutive_unreachable_count: 0,
        }
    }

    /// Returns when to read the queue, or `None` if nothing is unread or no attempt can start.
    pub fn ready_at(&self) -> Option<Instant> {
        if self.count_free_slots() == 0 || self.blocking_claim_count > 0 {
            return None;
        }
        Some(self.cursor?.ready_at)
    }

    pub fn priority(&self) -> Priority {
        if self.is_probing || self.consecutive_unreachable_count > 0 {
            Priority::Unreachable
        } else if self.in_flight_count > 0 {
            Priority::Busy
        } else {
            Priority::Idle
        }
    }

    /// Returns the priority with which a claimed entry acquired its capacity.
    pub fn get_claim_priority(&self, entry: &QueueEntry) -> Priority {
        self.claims[&entry.position.seq].priority
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Returns whether the state can be dropped without losing work or exceeding the rate limit.
    pub fn is_idle(&self, now: Instant) -> bool {
        self.cursor.is_none()
            && !self.has_claims()
            && self.rate_limiter.ready_at(now) <= now
            && self.seq_floor.is_idle(now)
    }

    /// Moves the cursor back to at most `position`, and its ready time to at most `ready_at`.
    pub fn rewind(&mut self, position: QueuePosition, ready_at: Instant) {
        let cursor = self.cursor.get_or_insert(Cursor { position, ready_at });
        cursor.position = cursor.position.min(position);
        cursor.ready_at = cursor.ready_at.min(ready_at);
    }

    /// Sets the time of the next read, if there are unread entries.
    pub fn defer_until(&mut self, ready_at: Instant) {
        if let Some(cursor) = &mut self.cursor {
            cursor.ready_at = ready_at;
        }
    }

    /// Defers the next read until `retry_at`, or until one of its own attempts frees a socket.
    pub fn wait_for_capacity(&mut self, retry_at: Instant) {
        self.defer_until(retry_at);
        self.is_waiting_for_capacity = true;
    }

    /// Stops reading until the next [`Self::rewind`].
    pub fn suspend(&mut self) {
        self.cursor = None;
    }

    /// Updates the limits to the endpoint's current configuration.
    pub fn apply_limits(&mut self, limits: EndpointLimits, last_takeover_at: Instant) {
        self.is_ordered = limits.ordered;
        self.is_probing = limits.probe_delay.is_some();
        let max_concurrency = if limits.ordered {
            1
        } else {
            limits.max_concurrency.unwrap_or(DEFAULT_MAX_CONCURRENCY)
        };
        self.concurrency.set_max(max_concurrency);
        self.rate_limiter
            .set_rate(limits.max_per_second, last_takeover_at);
    }

    /// Returns the read for this round, or defers the queue if no attempt can start now.
    ///
    /// A read has one entry more than can be claimed. That lookahead entry positions the cursor.
    pub fn plan_read(
        &mut self,
        endpoint: EndpointKey,
        probe_delay: Option<Duration>,
        now: Instant,
    ) -> Option<QueueRead> {
        if let Some(probe_delay) = probe_delay {
            self.concurrency.reset_after_outage(now);
            if !probe_delay.is_zero() {
                self.defer_until(now + probe_delay);
                return None;
            }
        }

        let startable_count = self.count_startable(now);
        if startable_count == 0 {
            self.defer_until(self.rate_limiter.ready_at(now));
            return None;
        }

        let (order, max_claimed) = if self.is_ordered {
            // This read starts at the oldest entry, so it also returns those already claimed.
            let start = self.seq_floor.get_start_seq();
            (ReadOrder::FromSeq(start), self.claims.len() + 1)
        } else {
            let start = self.cursor?.position;
            (ReadOrder::FromPosition(start), startable_count)
        };
        Some(QueueRead {
            endpoint,
            order,
            limit: max_claimed + 1,
        })
    }

    /// Claims the leading entries of `fetched` that can start now, and moves the cursor to the first
    /// that cannot. `acquire_capacity` can reject an entry.
    pub fn claim_fetched(
        &mut self,
        read: &QueueRead,
        fetched: &[FetchedEntry],
        now: Instant,
        mut acquire_capacity: impl FnMut(&QueueEntry, Priority) -> bool,
    ) {
        self.cursor = None;
        self.is_waiting_for_capacity = false;
        if let ReadOrder::FromSeq(_) = read.order {
            let oldest_seq = fetched.first().map(|oldest| oldest.entry.position.seq);
            self.seq_floor.record_read(oldest_seq, now);
        }
        for (index, FetchedEntry { entry, due_in }) in fetched.iter().enumerate() {
            let is_lookahead = index + 1 == read.limit;
            if !is_lookahead && let Some(claim) = self.claims.get_mut(&entry.position.seq) {
                claim.last_read_position = entry.position;
                continue;
            }

            let can_start = !is_lookahead && due_in.is_zero() && self.count_startable(now) > 0;
            if !can_start || !acquire_capacity(entry, self.priority()) {
                self.cursor = Some(Cursor {
                    position: entry.position,
                    ready_at: self.rate_limiter.ready_at(now).max(now + *due_in),
                });
                return;
            }
            self.add_claim(entry, now);
        }
    }

    /// Claims an entry that was not read, if it can start now and no other may have to start first.
    pub fn claim_prefetched(
        &mut self,
        entry: &QueueEntry,
        now: Instant,
        acquire_capacity: impl FnOnce(Priority) -> bool,
    ) -> bool {
        let is_before_cursor = self
            .cursor
            .is_none_or(|cursor| entry.position < cursor.position);
        let can_start = is_before_cursor
            && !self.is_ordered
            && !self.claims.contains_key(&entry.position.seq)
            && self.blocking_claim_count == 0
            && self.count_startable(now) > 0;
        if !can_start || !acquire_capacity(self.priority()) {
            return false;
        }
        self.add_claim(entry, now);
        true
    }

    /// Frees the attempt's concurrency slot, and adapts the concurrency limit to its result.
    pub fn finish_attempt(&mut self, entry: &QueueEntry, feedback: AttemptFeedback, now: Instant) {
        self.in_flight_count -= 1;
        match feedback.result {
            AttemptResult::Unreachable => self.consecutive_unreachable_count += 1,
            AttemptResult::NotSent => {}
            _ => self.consecutive_unreachable_count = 0,
        }

        let is_blocking = feedback.is_pause_requested || self.must_wait_for_commit(feedback.result);
        let claim = self
            .claims
            .get_mut(&entry.position.seq)
            .expect("a finished attempt has a claim");
        if is_blocking {
            claim.is_blocking = true;
            self.blocking_claim_count += 1;
        }

        let slot_duration = now - claim.claimed_at;
        self.adapt_concurrency(feedback, slot_duration, now);
        if std::mem::take(&mut self.is_waiting_for_capacity) {
            self.defer_until(now);
        }
    }

    /// Removes and returns the claim of an entry whose outcome is committed.
    pub fn complete_entry(&mut self, entry: &QueueEntry, now: Instant) -> Claim {
        let claim = self
            .claims
            .remove(&entry.position.seq)
            .expect("a completed entry has a claim");
        if claim.is_blocking {
            self.blocking_claim_count -= 1;
        }
        // The entry was resent and then skipped by a read, so it is still in the queue.
        if claim.last_read_position != entry.position {
            self.rewind(claim.last_read_position, now);
        }
        claim
    }

    /// Removes the claim of an entry whose attempt never started, to read it again at `ready_at`.
    pub fn release_entry(&mut self, entry: &QueueEntry, ready_at: Instant) {
        self.in_flight_count -= 1;
        self.complete_entry(entry, ready_at);
        self.rewind(entry.position, ready_at);
        self.defer_until(ready_at);
    }

    fn add_claim(&mut self, entry: &QueueEntry, now: Instant) {
        let claim = Claim {
            claimed_at: now,
            priority: self.priority(),
            is_blocking: false,
            last_read_position: entry.position,
        };
        self.claims.insert(entry.position.seq, claim);
        self.in_flight_count += 1;
        self.rate_limiter.acquire(now);
    }

    fn count_free_slots(&self) -> usize {
        let limit = self.concurrency.current();
        limit.saturating_sub(self.in_flight_count)
    }

    /// Counts the attempts that the concurrency and rate limits both allow at `now`.
    fn count_startable(&self, now: Instant) -> usize {
        self.count_free_slots()
            .min(self.rate_limiter.count_available(now))
    }

    /// Returns whether committing this result can change what may be sent next: it can change the
    /// endpoint's health state, or it leaves an ordered endpoint's oldest entry undelivered.
    fn must_wait_for_commit(&self, result: AttemptResult) -> bool {
        self.is_probing
            || result == AttemptResult::Gone
            || self.consecutive_unreachable_count >= DOWN_THRESHOLD_EVENTS
            || (self.is_ordered && result != AttemptResult::Success)
    }

    fn adapt_concurrency(
        &mut self,
        AttemptFeedback {
            result, duration, ..
        }: AttemptFeedback,
        slot_duration: Duration,
        now: Instant,
    ) {
        let has_waiting_entries = self.cursor.is_some_and(|cursor| cursor.ready_at <= now);
        if matches!(
            result,
            AttemptResult::Unreachable | AttemptResult::Throttled
        ) {
            self.concurrency.decrease();
        } else if has_waiting_entries && result != AttemptResult::NotSent {
            self.concurrency.increase(duration, slot_duration, now);
        }
        if result == AttemptResult::Success {
            self.concurrency.record_success(duration);
        }
    }
}
