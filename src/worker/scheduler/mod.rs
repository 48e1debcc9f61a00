//! Decides which queue entries start, and when.
//!
//! The scheduler is a pure state machine: it does no I/O, knows no HTTP, and takes the time as an
//! argument. The dispatcher drives each entry through these calls:
//!
//! 1. [`Scheduler::notify`] marks an endpoint's queue as having unread entries.
//! 2. [`Scheduler::select_ready_endpoints`] and [`Scheduler::plan_reads`] say what to read.
//! 3. [`Scheduler::claim_entries`] claims the fetched entries that can start now.
//! 4. [`Scheduler::finish_attempt`] frees the attempt's socket and concurrency slot.
//! 5. [`Scheduler::complete_entry`] ends the claim, once the outcome is committed.
//!
//! [`Scheduler::claim_prefetched`] replaces steps 1 to 3 for a newly published entry.

mod capacity;
mod concurrency;
mod endpoint_queue;
mod prefetch;
mod rate;
mod seq_floor;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use self::capacity::CapacityLimiter;
pub use self::capacity::MAX_SOCKETS;
use self::endpoint_queue::EndpointQueue;
pub use self::endpoint_queue::{AttemptFeedback, EndpointLimits};
pub use self::prefetch::MAX_CONFIG_AGE;
use self::prefetch::PrefetchValidator;
use crate::deliveries::queue::{FetchedEntry, QueueEntry, QueuePosition, QueueRead};
use crate::ids::EndpointKey;
use crate::notifier::QueueNotification;

/// A round ends at any of these limits, so that a large backlog cannot delay other endpoints much.
const MAX_ROUND_ENDPOINTS: usize = 256;
const MAX_ROUND_ENTRIES: usize = 1000;
const MAX_ROUND_BYTES: usize = 8 << 20;
/// No new round starts while this many entries are claimed, which bounds the recorder's backlog.
const MAX_CLAIMED_ENTRIES: usize = 20_000;
/// The delay for an endpoint that found no free capacity, or whose entry was released.
const DEFERRAL_DELAY: Duration = Duration::from_millis(50);

/// The in-memory state of all endpoints that this server is delivering to.
pub struct Scheduler {
    queues: HashMap<EndpointKey, EndpointQueue>,
    /// The endpoints with unread entries and a free concurrency slot, ordered by `ready_at`.
    ready_index: BTreeSet<(Instant, EndpointKey)>,
    capacity: CapacityLimiter,
    prefetch_validator: PrefetchValidator,
    claimed_count: usize,
    /// The latest time at which another server may have started an attempt for these endpoints.
    last_takeover_at: Instant,
}

impl Scheduler {
    pub fn new(max_sockets: usize, now: Instant) -> Self {
        Self {
            queues: HashMap::new(),
            ready_index: BTreeSet::new(),
            capacity: CapacityLimiter::new(max_sockets),
            prefetch_validator: PrefetchValidator::new(now),
            claimed_count: 0,
            last_takeover_at: now,
        }
    }

    /// Marks the endpoint's queue as unread from the notification's due time on.
    pub fn notify(&mut self, notification: QueueNotification, now: Instant) {
        let position = QueuePosition::first_at(notification.due_at);
        self.update_queue(notification.endpoint, now, |queue, _| {
            queue.rewind(position, notification.ready_at);
            queue.seq_floor.record_notification(notification.min_seq);
        });
    }

    /// Delays the next read of the endpoint's queue, unless a notification arrives first.
    pub fn defer_endpoint(&mut self, endpoint: EndpointKey, delay: Duration, now: Instant) {
        self.update_queue(endpoint, now, |queue, _| queue.defer_until(now + delay));
    }

    /// Records that this server has just acquired endpoints from another.
    pub fn record_takeover(&mut self, now: Instant) {
        self.last_takeover_at = now;
        self.prefetch_validator.invalidate_until(now);
    }

    /// Rejects the deliveries that were prefetched before an endpoint changed at `changed_at`.
    pub fn invalidate_prefetches(&mut self, changed_at: Instant) {
        self.prefetch_validator.invalidate_until(changed_at);
    }

    /// Returns when the next round is due, or `None` if it depends on another call.
    pub fn next_ready_at(&self) -> Option<Instant> {
        if self.is_saturated() {
            return None;
        }
        let (ready_at, _) = self.ready_index.first()?;
        Some(*ready_at)
    }

    /// Returns the endpoints of the next round, starting with the one that has waited longest.
    pub fn select_ready_endpoints(&mut self, now: Instant) -> Vec<EndpointKey> {
        if self.is_saturated() {
            return Vec::new();
        }
        let due_endpoints: Vec<_> = self
            .ready_index
            .iter()
            .take_while(|(ready_at, _)| *ready_at <= now)
            .take(MAX_ROUND_ENDPOINTS)
            .map(|(_, endpoint)| *endpoint)
            .collect();

        let mut selected = Vec::new();
        for endpoint in due_endpoints {
            let priority = self.queues[&endpoint].priority();
            if self.capacity.has_free_socket(endpoint.workspace, priority) {
                selected.push(endpoint);
            } else {
                self.update_queue(endpoint, now, |queue, _| {
                    queue.wait_for_capacity(now + DEFERRAL_DELAY);
                });
            }
        }
        selected
    }

    /// Returns the reads for a round. An endpoint for which `get_limits` returns `None`, such as a
    /// disabled one, is suspended until its next notification.
    pub fn plan_reads(
        &mut self,
        endpoints: &[EndpointKey],
        get_limits: impl Fn(EndpointKey) -> Option<EndpointLimits>,
        now: Instant,
    ) -> Vec<QueueRead> {
        let last_takeover_at = self.last_takeover_at;
        let mut reads = Vec::new();
        let mut entry_count = 0;
        for &endpoint in endpoints {
            let Some(limits) = get_limits(endpoint) else {
                self.update_queue(endpoint, now, |queue, _| queue.suspend());
                continue;
            };
            if let Some(delay) = limits.throttle_delay {
                self.defer_endpoint(endpoint, delay, now);
                continue;
            }
            // A skipped endpoint keeps its `ready_at`, so it comes first in the next round.
            if entry_count >= MAX_ROUND_ENTRIES {
                continue;
            }
            let read = self.update_queue(endpoint, now, |queue, _| {
                queue.apply_limits(limits, last_takeover_at);
                queue.plan_read(endpoint, limits.probe_delay, now)
            });
            if let Some(read) = read {
                // The last entry of a read only positions the cursor.
                entry_count += read.limit - 1;
                reads.push(read);
            }
        }
        reads
    }

    /// Claims those of the `fetched` results of `reads` that can start now. For each, the caller
    /// must either start an attempt or call [`Self::release_entry`].
    pub fn claim_entries(
        &mut self,
        reads: &[QueueRead],
        fetched: &[FetchedEntry],
        now: Instant,
    ) -> Vec<QueueEntry> {
        let fetched_by_endpoint: HashMap<_, _> = fetched
            .chunk_by(|left, right| left.entry.endpoint == right.entry.endpoint)
            .map(|entries| (entries[0].entry.endpoint, entries))
            .collect();

        let mut claimed = Vec::new();
        let mut claimed_bytes = 0;
        for read in reads {
            if claimed_bytes >= MAX_ROUND_BYTES {
                break;
            }
            let workspace = read.endpoint.workspace;
            let entries = fetched_by_endpoint.get(&read.endpoint).copied();
            self.update_queue(read.endpoint, now, |queue, capacity| {
                let mut lacks_capacity = false;
                queue.claim_fetched(read, entries.unwrap_or_default(), now, |entry, priority| {
                    if claimed_bytes >= MAX_ROUND_BYTES {
                        return false;
                    }
                    if !capacity.try_acquire(workspace, priority, entry.payload_size) {
                        lacks_capacity = true;
                        return false;
                    }
                    claimed_bytes += entry.payload_size;
                    claimed.push(*entry);
                    true
                });
                if lacks_capacity {
                    queue.wait_for_capacity(now + DEFERRAL_DELAY);
                }
            });
        }
        self.claimed_count += claimed.len();
        claimed
    }

    /// Claims an entry that was not read from the queue, and returns whether it can start now. If
    /// not, the caller must call [`Self::notify`] for it.
    pub fn claim_prefetched(
        &mut self,
        entry: &QueueEntry,
        fetched_at: Instant,
        limits: EndpointLimits,
        now: Instant,
    ) -> bool {
        if self.is_saturated() || !self.prefetch_validator.is_valid(fetched_at, now) {
            return false;
        }
        let last_takeover_at = self.last_takeover_at;
        let is_claimed = self.update_queue(entry.endpoint, now, |queue, capacity| {
            queue.apply_limits(limits, last_takeover_at);
            queue.claim_prefetched(entry, now, |priority| {
                capacity.try_acquire(entry.endpoint.workspace, priority, entry.payload_size)
            })
        });
        if is_claimed {
            self.claimed_count += 1;
        }
        is_claimed
    }

    /// Ends the claim on an entry whose attempt never started. It is read again later.
    pub fn release_entry(&mut self, entry: &QueueEntry, now: Instant) {
        self.release_capacity(entry);
        self.claimed_count -= 1;
        self.update_queue(entry.endpoint, now, |queue, _| {
            queue.release_entry(entry, now + DEFERRAL_DELAY);
        });
    }

    /// Records the end of an attempt. Its entry stays claimed until [`Self::complete_entry`].
    pub fn finish_attempt(&mut self, entry: &QueueEntry, feedback: AttemptFeedback, now: Instant) {
        self.release_capacity(entry);
        self.update_queue(entry.endpoint, now, |queue, _| {
            queue.finish_attempt(entry, feedback, now);
        });
    }

    /// Ends the claim on an entry whose outcome is committed.
    pub fn complete_entry(&mut self, entry: &QueueEntry, now: Instant) {
        self.claimed_count -= 1;
        let claim = self.update_queue(entry.endpoint, now, |queue, _| {
            queue.complete_entry(entry, now)
        });
        // A prefetch from before the claim could be for this same entry. If the outcome may have
        // changed the endpoint's state, every prefetch so far could have missed that.
        let invalid_until = if claim.is_blocking {
            now
        } else {
            claim.claimed_at
        };
        self.prefetch_validator.invalidate_until(invalid_until);
    }

    /// Lists the endpoints that have claimed entries.
    pub fn list_busy_endpoints(&self) -> Vec<EndpointKey> {
        self.queues
            .iter()
            .filter(|(_, queue)| queue.has_claims())
            .map(|(endpoint, _)| *endpoint)
            .collect()
    }

    /// Returns whether no entry is claimed.
    pub fn is_idle(&self) -> bool {
        self.claimed_count == 0
    }

    /// Frees the state of the endpoints that have nothing left to do.
    pub fn remove_idle_queues(&mut self, now: Instant) {
        self.queues.retain(|_, queue| !queue.is_idle(now));
    }

    fn release_capacity(&mut self, entry: &QueueEntry) {
        let priority = self.queues[&entry.endpoint].get_claim_priority(entry);
        self.capacity
            .release(entry.endpoint.workspace, priority, entry.payload_size);
    }

    fn is_saturated(&self) -> bool {
        self.claimed_count >= MAX_CLAIMED_ENTRIES
    }

    /// Applies `update` to an endpoint's queue, which is created if necessary. Every change to a
    /// queue goes through here, to keep `ready_index` consistent.
    fn update_queue<T>(
        &mut self,
        endpoint: EndpointKey,
        now: Instant,
        update: impl FnOnce(&mut EndpointQueue, &mut CapacityLimiter) -> T,
    ) -> T {
        let queue = self
            .queues
            .entry(endpoint)
            .or_insert_with(|| EndpointQueue::new(self.last_takeover_at, now));
        let old_ready_at = queue.ready_at();
        let result = update(queue, &mut self.capacity);
        let new_ready_at = queue.ready_at();

        if old_ready_at != new_ready_at {
            if let Some(ready_at) = old_ready_at {
                self.ready_index.remove(&(ready_at, endpoint));
            }
            if let Some(ready_at) = new_ready_at {
                self.ready_index.insert((ready_at, endpoint));
            }
        }
        result
    }
}
