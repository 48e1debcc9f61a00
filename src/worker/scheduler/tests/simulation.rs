//! Drives a [`Scheduler`] as the dispatcher does, with an in-memory queue and a manual clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};

use crate::deliveries::queue::{FetchedEntry, QueueEntry, QueuePosition, QueueRead, ReadOrder};
use crate::duration::saturating_between;
use crate::endpoints::health::AttemptResult;
use crate::ids::EndpointKey;
use crate::notifier::QueueNotification;
use crate::worker::scheduler::{AttemptFeedback, EndpointLimits, Scheduler};

pub const RETRY_DELAY: Duration = Duration::from_millis(300);
/// Each operation takes this long, so that no two have the same timestamp.
const TICK: Duration = Duration::from_micros(1);
const MAX_DRAIN_ROUNDS: usize = 10_000;

/// What was true when an attempt started.
#[derive(Debug)]
pub struct StartedAttempt {
    pub entry: QueueEntry,
    pub started_at: Instant,
    /// The attempts in flight to its endpoint, including this one.
    pub endpoint_concurrency: usize,
    /// The attempts in flight to all endpoints, including this one.
    pub total_concurrency: usize,
    /// Whether the entry was already claimed, attempted at this position, or removed.
    pub is_duplicate: bool,
    pub is_due: bool,
    /// Whether every earlier event of its endpoint had been delivered.
    pub is_in_order: bool,
}

pub struct Simulation {
    pub scheduler: Scheduler,
    /// The enabled endpoints.
    pub limits: BTreeMap<EndpointKey, EndpointLimits>,
    /// The rows of the queue table, by `seq`.
    pub queue: BTreeMap<i64, QueueEntry>,
    pub in_flight: Vec<QueueEntry>,
    pub started: Vec<StartedAttempt>,
    /// The published entries that the dispatcher has not received yet, and when each was fetched.
    prefetched: Vec<(QueueEntry, Instant)>,
    uncommitted: Vec<(QueueEntry, AttemptResult)>,
    delivered_seqs: BTreeSet<i64>,
    last_seq: i64,
    start: Instant,
    elapsed: Duration,
}

impl Simulation {
    pub fn new(max_sockets: usize, limits: &[(EndpointKey, EndpointLimits)]) -> Self {
        let start = Instant::now();
        Self {
            scheduler: Scheduler::new(max_sockets, start),
            limits: limits.iter().copied().collect(),
            queue: BTreeMap::new(),
            in_flight: Vec::new(),
            started: Vec::new(),
            prefetched: Vec::new(),
            uncommitted: Vec::new(),
            delivered_seqs: BTreeSet::new(),
            last_seq: 0,
            start,
            // A new scheduler assumes that another server has just used each rate limit.
            elapsed: Duration::from_secs(2),
        }
    }

    pub fn now(&self) -> Instant {
        self.start + self.elapsed
    }

    pub fn advance_clock(&mut self, duration: Duration) {
        self.elapsed += duration;
    }

    /// Lists the `seq` of each attempt so far, in the order of starting.
    pub fn list_started_seqs(&self) -> Vec<i64> {
        self.started
            .iter()
            .map(|attempt| attempt.entry.position.seq)
            .collect()
    }

    /// Queues `count` entries, and notifies the scheduler.
    pub fn publish(&mut self, endpoint: EndpointKey, count: usize) {
        for _ in 0..count {
            let entry = self.insert_entry(endpoint);
            self.notify(&entry);
        }
    }

    /// Queues an entry, of which the scheduler learns in [`Self::receive_prefetched`].
    pub fn publish_prefetched(&mut self, endpoint: EndpointKey) {
        let entry = self.insert_entry(endpoint);
        self.prefetched.push((entry, self.now()));
    }

    /// Passes one of the prefetched entries, if there is any, to the scheduler.
    pub fn receive_prefetched(&mut self, index: usize) {
        let Some((entry, fetched_at)) = remove_wrapping(&mut self.prefetched, index) else {
            return;
        };
        self.advance_clock(TICK);
        let limits = self.limits[&entry.endpoint];
        let now = self.now();
        if self
            .scheduler
            .claim_prefetched(&entry, fetched_at, limits, now)
        {
            self.start_attempt(entry);
        } else {
            self.notify(&entry);
        }
    }

    /// Makes one of the queued entries, if there is any, due now.
    pub fn resend(&mut self, index: usize) {
        if self.queue.is_empty() {
            return;
        }
        self.advance_clock(TICK);
        let seq = *self.queue.keys().nth(index % self.queue.len()).unwrap();
        self.reschedule(seq, Duration::ZERO);
    }

    /// Starts every entry that one round claims.
    pub fn run_round(&mut self) {
        for entry in self.claim_round() {
            self.start_attempt(entry);
        }
    }

    /// Releases every entry that one round claims, as after a database error.
    pub fn run_failing_round(&mut self) {
        for entry in self.claim_round() {
            self.scheduler.release_entry(&entry, self.now());
        }
    }

    /// Ends one of the attempts in flight, if there is any.
    pub fn finish_attempt(&mut self, index: usize, result: AttemptResult) {
        let Some(entry) = remove_wrapping(&mut self.in_flight, index) else {
            return;
        };
        self.advance_clock(TICK);
        let feedback = AttemptFeedback {
            result,
            duration: Duration::from_millis(1),
            is_pause_requested: result == AttemptResult::Throttled,
        };
        self.scheduler.finish_attempt(&entry, feedback, self.now());
        if result == AttemptResult::Success {
            self.delivered_seqs.insert(entry.position.seq);
        }
        self.uncommitted.push((entry, result));
    }

    /// Removes or postpones the entry of each finished attempt, unless it was resent meanwhile.
    pub fn commit_outcomes(&mut self) {
        self.advance_clock(TICK);
        for (entry, result) in std::mem::take(&mut self.uncommitted) {
            self.scheduler.complete_entry(&entry, self.now());
            let seq = entry.position.seq;
            if self.queue.get(&seq) != Some(&entry) {
                continue;
            }
            if result == AttemptResult::Success {
                self.queue.remove(&seq);
            } else {
                self.reschedule(seq, RETRY_DELAY);
            }
        }
    }

    /// Lets every attempt succeed, until the scheduler has nothing left to start.
    pub fn drain(&mut self) {
        while !self.prefetched.is_empty() {
            self.receive_prefetched(0);
        }
        for _ in 0..MAX_DRAIN_ROUNDS {
            while !self.in_flight.is_empty() {
                self.finish_attempt(0, AttemptResult::Success);
            }
            self.commit_outcomes();
            let Some(ready_at) = self.scheduler.next_ready_at() else {
                return;
            };
            self.advance_clock(ready_at.saturating_duration_since(self.now()));
            self.run_round();
        }
        panic!("the scheduler was still not idle after {MAX_DRAIN_ROUNDS} rounds");
    }

    fn database_now(&self) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + self.elapsed
    }

    fn insert_entry(&mut self, endpoint: EndpointKey) -> QueueEntry {
        self.advance_clock(TICK);
        self.last_seq += 1;
        let entry = QueueEntry {
            endpoint,
            position: QueuePosition {
                due_at: self.database_now(),
                seq: self.last_seq,
            },
            payload_size: 100,
            failure_count: 0,
        };
        self.queue.insert(self.last_seq, entry);
        entry
    }

    fn reschedule(&mut self, seq: i64, delay: Duration) {
        let mut entry = self.queue[&seq];
        entry.position.due_at = self.database_now() + delay;
        self.queue.insert(seq, entry);
        self.notify(&entry);
    }

    fn get_due_in(&self, entry: &QueueEntry) -> Duration {
        saturating_between(self.database_now(), entry.position.due_at)
    }

    fn notify(&mut self, entry: &QueueEntry) {
        let notification = QueueNotification {
            endpoint: entry.endpoint,
            due_at: entry.position.due_at,
            ready_at: self.now() + self.get_due_in(entry),
            min_seq: entry.position.seq,
        };
        self.scheduler.notify(notification, self.now());
    }

    fn claim_round(&mut self) -> Vec<QueueEntry> {
        self.advance_clock(TICK);
        let now = self.now();
        let endpoints = self.scheduler.select_ready_endpoints(now);
        let get_limits = |endpoint| self.limits.get(&endpoint).copied();
        let reads = self.scheduler.plan_reads(&endpoints, get_limits, now);
        let fetched: Vec<_> = reads
            .iter()
            .flat_map(|read| self.read_entries(read))
            .collect();
        self.scheduler.claim_entries(&reads, &fetched, now)
    }

    /// Returns what the queue's SQL returns for `read`.
    fn read_entries(&self, read: &QueueRead) -> Vec<FetchedEntry> {
        let mut entries: Vec<_> = self.queue.values().copied().collect();
        entries.retain(|entry| entry.endpoint == read.endpoint);
        match read.order {
            ReadOrder::FromPosition(start) => {
                entries.retain(|entry| entry.position >= start);
                entries.sort_by_key(|entry| entry.position);
            }
            ReadOrder::FromSeq(start) => entries.retain(|entry| entry.position.seq >= start),
        }
        entries.truncate(read.limit);
        entries
            .into_iter()
            .map(|entry| FetchedEntry {
                entry,
                due_in: self.get_due_in(&entry),
            })
            .collect()
    }

    fn start_attempt(&mut self, entry: QueueEntry) {
        let seq = entry.position.seq;
        let uncommitted = self.uncommitted.iter().map(|(entry, _)| entry);
        let is_claimed = uncommitted
            .chain(&self.in_flight)
            .any(|claimed| claimed.position.seq == seq);
        let was_attempted = self
            .started
            .iter()
            .any(|attempt| attempt.entry.position == entry.position);
        let is_in_order = self
            .queue
            .range(..seq)
            .filter(|(_, earlier)| earlier.endpoint == entry.endpoint)
            .all(|(earlier_seq, _)| self.delivered_seqs.contains(earlier_seq));

        self.in_flight.push(entry);
        let endpoint_concurrency = self
            .in_flight
            .iter()
            .filter(|other| other.endpoint == entry.endpoint)
            .count();
        self.started.push(StartedAttempt {
            entry,
            started_at: self.now(),
            endpoint_concurrency,
            total_concurrency: self.in_flight.len(),
            is_duplicate: is_claimed || was_attempted || !self.queue.contains_key(&seq),
            is_due: self.get_due_in(&entry).is_zero(),
            is_in_order,
        });
    }
}

/// Removes the item at `index` modulo the length, or returns `None` if there are no items.
fn remove_wrapping<T>(items: &mut Vec<T>, index: usize) -> Option<T> {
    let index = index.checked_rem(items.len())?;
    Some(items.remove(index))
}
