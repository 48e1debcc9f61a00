//! Why a pending delivery has not been attempted.

use chrono::{DateTime, Utc};

use crate::ids::EndpointId;

/// What a pending delivery is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WaitingReason {
    /// Only for a free concurrency slot.
    Queued,
    Retry,
    EndpointDisabled,
    ReceiverDown,
    /// For the endpoint's `maxPerSecond`, or the pause that its receiver requested.
    RateLimit,
    /// For an earlier delivery to an ordered endpoint.
    EarlierEvent,
}

/// The part of the [`WaitingReason`] that depends on the queue entry.
#[derive(Clone, Copy)]
pub(super) enum EntryProgress {
    /// The endpoint is ordered, and this is not its oldest entry.
    BehindEarlierEvent,
    AwaitingRetry,
    Due,
}

/// The columns of an endpoint that explain why its deliveries wait.
pub(super) struct EndpointState {
    pub id: EndpointId,
    pub is_disabled: bool,
    pub is_ordered: bool,
    pub has_max_rate: bool,
    /// Set while the receiver is down.
    pub probe_at: Option<DateTime<Utc>>,
    /// Set during a pause that the receiver requested.
    pub throttled_until: Option<DateTime<Utc>>,
    /// By the database's clock.
    pub loaded_at: DateTime<Utc>,
}

impl WaitingReason {
    pub const ALL: [Self; 6] = [
        Self::Queued,
        Self::Retry,
        Self::EndpointDisabled,
        Self::ReceiverDown,
        Self::RateLimit,
        Self::EarlierEvent,
    ];

    /// Returns the value of the `reason` label in the metrics.
    pub fn metric_label(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Retry => "retry",
            Self::EndpointDisabled => "endpoint_disabled",
            Self::ReceiverDown => "receiver_down",
            Self::RateLimit => "rate_limit",
            Self::EarlierEvent => "earlier_event",
        }
    }
}

impl EndpointState {
    /// Returns the reason that must be resolved first, if several apply.
    pub fn get_waiting_reason(&self, progress: EntryProgress) -> WaitingReason {
        match progress {
            _ if self.is_disabled => WaitingReason::EndpointDisabled,
            EntryProgress::BehindEarlierEvent => WaitingReason::EarlierEvent,
            EntryProgress::AwaitingRetry => WaitingReason::Retry,
            EntryProgress::Due if self.probe_at.is_some() => WaitingReason::ReceiverDown,
            EntryProgress::Due if self.has_max_rate || self.throttled_until.is_some() => {
                WaitingReason::RateLimit
            }
            EntryProgress::Due => WaitingReason::Queued,
        }
    }
}
