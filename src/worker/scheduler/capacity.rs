//! Limits the sockets and payload bytes in flight on this server.
//!
//! A workspace can hold no more than what remains free, so its share shrinks as the server fills.
//! The last quarter of each quota is reserved for workspaces that hold nothing. So unresponsive
//! endpoints cannot starve a healthy one.

use std::collections::HashMap;

use crate::ids::WorkspaceKey;

pub const MAX_SOCKETS: usize = 8192;
const MAX_LARGE_PAYLOAD_TOTAL_BYTES: usize = 256 << 20;
/// Smaller payloads count against the socket quota only, so large ones in flight cannot delay them.
const LARGE_PAYLOAD_BYTES: usize = 32 << 10;

/// Determines how much of each quota is available to an endpoint.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// Its latest attempt got no response. It competes for five eighths, but such attempts together
    /// hold at most three eighths of the sockets, and at most a small share of the reserve.
    Unreachable,
    /// It has attempts in flight. It competes for five eighths, or for three quarters while its
    /// workspace holds less than a small share.
    Busy,
    /// It has no attempt in flight. It competes for three quarters.
    Idle,
}

/// The server-wide quotas of sockets and of bytes in large payloads.
pub struct CapacityLimiter {
    sockets: Quota,
    /// The part of `sockets` that attempts with [`Priority::Unreachable`] hold.
    unreachable_sockets: Quota,
    large_payload_bytes: Quota,
}

/// The total and per-workspace usage of one resource.
struct Quota {
    capacity: usize,
    total_usage: usize,
    usage_by_workspace: HashMap<WorkspaceKey, usize>,
}

impl CapacityLimiter {
    pub fn new(max_sockets: usize) -> Self {
        let max_sockets = max_sockets.min(MAX_SOCKETS);
        Self {
            sockets: Quota::new(max_sockets),
            unreachable_sockets: Quota::new(max_sockets * 3 / 8),
            large_payload_bytes: Quota::new(MAX_LARGE_PAYLOAD_TOTAL_BYTES),
        }
    }

    pub fn has_free_socket(&self, workspace: WorkspaceKey, priority: Priority) -> bool {
        let unreachable = &self.unreachable_sockets;
        if priority == Priority::Unreachable {
            if !unreachable.holds_less_than_free(workspace, unreachable.capacity) {
                return false;
            }
            // A few probes can use the reserve, so that busy workspaces cannot delay a recovery.
            if unreachable.total_usage < self.sockets.get_small_share()
                && self.sockets.get_usage(workspace) == 0
            {
                return self.sockets.is_available(workspace, Priority::Idle);
            }
        }
        self.sockets.is_available(workspace, priority)
    }

    /// Reserves capacity for one attempt, and returns whether it was available.
    pub fn try_acquire(
        &mut self,
        workspace: WorkspaceKey,
        priority: Priority,
        payload_size: usize,
    ) -> bool {
        if !self.has_free_socket(workspace, priority) {
            return false;
        }
        if payload_size >= LARGE_PAYLOAD_BYTES {
            if !self.large_payload_bytes.is_available(workspace, priority) {
                return false;
            }
            self.large_payload_bytes.acquire(workspace, payload_size);
        }
        self.sockets.acquire(workspace, 1);
        if priority == Priority::Unreachable {
            self.unreachable_sockets.acquire(workspace, 1);
        }
        true
    }

    /// Frees the capacity that [`Self::try_acquire`] reserved.
    pub fn release(&mut self, workspace: WorkspaceKey, priority: Priority, payload_size: usize) {
        self.sockets.release(workspace, 1);
        if priority == Priority::Unreachable {
            self.unreachable_sockets.release(workspace, 1);
        }
        if payload_size >= LARGE_PAYLOAD_BYTES {
            self.large_payload_bytes.release(workspace, payload_size);
        }
    }
}

impl Quota {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            total_usage: 0,
            usage_by_workspace: HashMap::new(),
        }
    }

    /// Returns whether the workspace is within the priority's limit, or can use the reserve.
    fn is_available(&self, workspace: WorkspaceKey, priority: Priority) -> bool {
        let reserve_start = self.capacity * 3 / 4;
        let usage = self.get_usage(workspace);
        let limit = match priority {
            Priority::Busy | Priority::Idle if usage == 0 => self.capacity,
            Priority::Unreachable if usage == 0 => reserve_start,
            Priority::Busy if usage < self.get_small_share() => reserve_start,
            Priority::Unreachable | Priority::Busy => self.capacity * 5 / 8,
            Priority::Idle => reserve_start,
        };
        self.holds_less_than_free(workspace, limit)
    }

    /// Returns whether the workspace holds less than what is free below `limit`.
    fn holds_less_than_free(&self, workspace: WorkspaceKey, limit: usize) -> bool {
        self.get_usage(workspace) < limit.saturating_sub(self.total_usage)
    }

    fn get_small_share(&self) -> usize {
        self.capacity / 64
    }

    fn get_usage(&self, workspace: WorkspaceKey) -> usize {
        let usage = self.usage_by_workspace.get(&workspace);
        usage.copied().unwrap_or_default()
    }

    fn acquire(&mut self, workspace: WorkspaceKey, amount: usize) {
        self.total_usage += amount;
        *self.usage_by_workspace.entry(workspace).or_default() += amount;
    }

    fn release(&mut self, workspace: WorkspaceKey, amount: usize) {
        self.total_usage = self.total_usage.strict_sub(amount);
        let usage = self.usage_by_workspace.entry(workspace).or_default();
        *usage = usage.strict_sub(amount);
        if *usage == 0 {
            self.usage_by_workspace.remove(&workspace);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Priority::{Busy, Idle, Unreachable};
    use super::*;

    const SMALL_PAYLOAD_BYTES: usize = 100;

    /// Acquires capacity until that fails, and returns the number of attempts admitted.
    fn acquire_all(
        limiter: &mut CapacityLimiter,
        workspace: WorkspaceKey,
        priority: Priority,
        payload_size: usize,
    ) -> usize {
        let mut count = 0;
        while limiter.try_acquire(workspace, priority, payload_size) {
            count += 1;
        }
        count
    }

    #[test]
    fn capacity_is_reserved_for_higher_priorities_and_other_workspaces() {
        let mut limiter = CapacityLimiter::new(800);
        for (workspace, priority, expected_count) in [
            (1, Unreachable, 150),
            (1, Busy, 100),
            (1, Idle, 50),
            (2, Unreachable, 75),
            (2, Busy, 25),
            (3, Busy, 50),
            (3, Idle, 50),
        ] {
            let count = acquire_all(&mut limiter, workspace, priority, SMALL_PAYLOAD_BYTES);
            assert_eq!(count, expected_count);
        }
    }

    #[test]
    fn released_socket_is_available_to_another_workspace() {
        let mut limiter = CapacityLimiter::new(800);
        for workspace in 1..=800 {
            acquire_all(&mut limiter, workspace, Idle, SMALL_PAYLOAD_BYTES);
        }
        assert!(!limiter.has_free_socket(801, Idle));

        limiter.release(1, Idle, SMALL_PAYLOAD_BYTES);

        assert!(limiter.has_free_socket(801, Idle));
    }

    #[test]
    fn reserve_outlasts_as_many_greedy_workspaces_as_it_has_sockets() {
        let mut limiter = CapacityLimiter::new(800);

        for workspace in 1..=200 {
            acquire_all(&mut limiter, workspace, Idle, SMALL_PAYLOAD_BYTES);
        }

        assert!(limiter.has_free_socket(201, Idle));
    }

    #[test]
    fn busy_endpoint_gets_several_sockets_beside_workspaces_with_many_endpoints() {
        let mut limiter = CapacityLimiter::new(800);

        for workspace in 1..=3 {
            acquire_all(&mut limiter, workspace, Idle, SMALL_PAYLOAD_BYTES);
        }

        assert_eq!(acquire_all(&mut limiter, 4, Busy, SMALL_PAYLOAD_BYTES), 12);
    }

    #[test]
    fn any_number_of_unreachable_workspaces_leaves_most_sockets_free() {
        let mut limiter = CapacityLimiter::new(800);

        for workspace in 1..=10_000 {
            acquire_all(&mut limiter, workspace, Unreachable, SMALL_PAYLOAD_BYTES);
        }

        assert_eq!(acquire_all(&mut limiter, 0, Busy, SMALL_PAYLOAD_BYTES), 100);
    }

    #[test]
    fn unreachable_endpoint_can_be_probed_while_responsive_ones_keep_the_server_busy() {
        let mut limiter = CapacityLimiter::new(800);

        for workspace in 1..=50 {
            acquire_all(&mut limiter, workspace, Busy, SMALL_PAYLOAD_BYTES);
        }

        assert!(limiter.has_free_socket(51, Unreachable));
    }

    #[test]
    fn exhausted_byte_quota_does_not_block_small_payloads() {
        let mut limiter = CapacityLimiter::new(800);

        assert_eq!(acquire_all(&mut limiter, 1, Idle, 1 << 20), 96);
        assert_eq!(acquire_all(&mut limiter, 1, Idle, SMALL_PAYLOAD_BYTES), 204);
    }
}
