//! The delivery worker, which turns queue entries into attempts and records their outcomes.
//!
//! It runs four tasks:
//!
//! - The `dispatcher` asks the `scheduler` which entries can start, and spawns their attempts.
//! - The `recorder` commits the outcomes of attempts, in batches.
//! - The `queue_scanner` finds entries for which no notification arrived.
//! - The `failure_reporter` sends the system events that a rate limit deferred.
//!
//! No transaction spans an attempt. An entry stays in the queue until its outcome is committed, so
//! a crash at any point can only repeat an attempt.

mod dispatcher;
mod endpoint_cache;
mod executor;
mod failure_reporter;
mod health_monitor;
mod lease;
mod outcome;
mod peers;
mod queue_scanner;
mod recorder;
mod report;
mod retry;
mod scheduler;
mod store;
mod system_events;
mod versions;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use self::dispatcher::{Dispatcher, DispatcherInbox};
use self::executor::AttemptExecutor;
use self::failure_reporter::FailureReporter;
use self::health_monitor::HealthMonitor;
use self::queue_scanner::QueueScanner;
use self::recorder::Recorder;
use self::retry::RetryPolicy;
pub use self::scheduler::MAX_SOCKETS;
pub use self::store::delete_all_leases;
use crate::background::run_job;
use crate::catalog::Catalog;
use crate::crypto::Vault;
use crate::database::Database;
use crate::deliveries::PrefetchedDelivery;
use crate::notifier::NotificationReceiver;
use crate::transport::Transport;

/// One connection for each task. The two periodic ones rarely need theirs, which leaves a spare.
pub const DATABASE_CONNECTIONS: u32 = 4;

/// The capacity, in batches, of the channel of prefetched deliveries. They hold payloads.
pub const PREFETCH_CHANNEL_CAPACITY: usize = 16;

const DATABASE_TIMEOUT: Duration = Duration::from_secs(30);
const DATABASE_ERROR_DELAY: Duration = Duration::from_millis(500);

pub struct WorkerConfig {
    /// Applies to endpoints that do not set `retrySchedule`.
    pub default_retry_schedule: Vec<Duration>,
    /// An endpoint is disabled after all of its attempts have failed for this long.
    pub disable_after: Duration,
    /// The number of sockets available to attempts in flight.
    pub max_sockets: usize,
}

/// The configuration and dependencies of a worker that has not started.
pub struct Worker {
    pub config: WorkerConfig,
    pub database: Database,
    pub vault: Arc<Vault>,
    pub catalog: Arc<Catalog>,
    pub transport: Transport,
    pub notification_receiver: NotificationReceiver,
    pub prefetch_receiver: mpsc::Receiver<Vec<PrefetchedDelivery>>,
}

impl Worker {
    /// Delivers until shutdown.
    ///
    /// After `drain` is cancelled, it starts no attempt, releases its shards, and forwards
    /// notifications to the other servers. After `stop` is cancelled, it returns once every attempt
    /// in flight is recorded. It returns earlier only if one of its tasks panics.
    pub async fn run(self, drain: CancellationToken, stop: CancellationToken) {
        let (report_sender, reports) = mpsc::unbounded_channel();
        let (outcome_sender, outcomes) = mpsc::unbounded_channel();
        let scan_request = Arc::new(Notify::new());

        let queue_scanner = QueueScanner::new(
            self.database.clone(),
            scan_request.clone(),
            report_sender.clone(),
        );
        let executor = AttemptExecutor {
            transport: self.transport,
            retry_policy: RetryPolicy::new(self.config.default_retry_schedule),
            report_sender: report_sender.clone(),
            outcome_sender,
        };
        let dispatcher = Dispatcher::new(
            self.database.clone(),
            self.vault,
            self.catalog,
            executor,
            self.config.max_sockets,
            scan_request.clone(),
        );
        let inbox = DispatcherInbox {
            reports,
            prefetched: self.prefetch_receiver,
            services: self.notification_receiver,
        };
        let failure_reporter = FailureReporter {
            database: self.database.clone(),
            report_sender: report_sender.clone(),
        };
        let monitor = self.database.monitor().clone();
        let health_monitor = HealthMonitor::new(self.config.disable_after);
        let recorder = Recorder::new(self.database, health_monitor, report_sender, scan_request);

        let jobs_task = tokio::spawn(async move {
            tokio::join!(
                run_job(queue_scanner, &monitor),
                run_job(failure_reporter, &monitor),
            )
        });
        let dispatcher_task = tokio::spawn(dispatcher.run(inbox, drain, stop));
        let recorder_task = tokio::spawn(recorder.run(outcomes));
        tokio::select! {
            _ = async { tokio::try_join!(dispatcher_task, recorder_task) } => {}
            _ = jobs_task => {}
        }
    }
}
