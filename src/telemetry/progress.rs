//! Tracks whether each background job makes progress, for the readiness check and the metrics.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A job has stalled if it has work, but no step has succeeded for this long.
pub const STALL_THRESHOLD: Duration = Duration::from_secs(20);

static PENDING_SINCE: [Mutex<Option<Instant>>; Job::ALL.len()] =
    [const { Mutex::new(None) }; Job::ALL.len()];

/// The background jobs of one server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Dispatcher,
    Recorder,
    QueueScanner,
    RunProcessor,
    PeerExchange,
    /// Retries the outcomes that Postgres rejected.
    RejectedOutcomes,
    FailureReports,
    Replay,
    Purge,
    EventRetention,
    RecordRetention,
}

impl Job {
    pub const ALL: [Self; 11] = [
        Self::Dispatcher,
        Self::Recorder,
        Self::QueueScanner,
        Self::RunProcessor,
        Self::PeerExchange,
        Self::RejectedOutcomes,
        Self::FailureReports,
        Self::Replay,
        Self::Purge,
        Self::EventRetention,
        Self::RecordRetention,
    ];

    /// Returns the name in logs, metrics and the readiness check.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dispatcher => "dispatcher",
            Self::Recorder => "recorder",
            Self::QueueScanner => "queue_scanner",
            Self::RunProcessor => "run_processor",
            Self::PeerExchange => "peer_exchange",
            Self::RejectedOutcomes => "rejected_outcomes",
            Self::FailureReports => "failure_reports",
            Self::Replay => "replay",
            Self::Purge => "purge",
            Self::EventRetention => "event_retention",
            Self::RecordRetention => "record_retention",
        }
    }

    /// Returns whether new events or runs are not delivered while the job is stalled. Only then is
    /// the server not ready: late cleanup is no reason for a load balancer to stop publishing.
    pub fn is_essential(self) -> bool {
        matches!(
            self,
            Self::Dispatcher | Self::Recorder | Self::QueueScanner | Self::RunProcessor
        )
    }

    /// Records that a step has started. After a failed step, the earlier start time is kept.
    pub fn record_step_start(self) {
        let mut pending_since = PENDING_SINCE[self as usize].lock().unwrap();
        pending_since.get_or_insert_with(Instant::now);
    }

    pub fn record_step_success(self) {
        *PENDING_SINCE[self as usize].lock().unwrap() = None;
    }

    /// Returns how long the job has been trying to complete a step, which is zero while it is idle.
    pub fn get_pending_duration(self) -> Duration {
        let pending_since = *PENDING_SINCE[self as usize].lock().unwrap();
        pending_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn is_stalled(self) -> bool {
        self.get_pending_duration() >= STALL_THRESHOLD
    }
}
