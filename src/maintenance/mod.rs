//! Background jobs that delete data, in steps that are short enough to block nothing.
//!
//! They contain no SQL: each calls the module that owns the table.

mod events;
mod purge;
mod records;

use std::time::Duration;

use self::events::EventRetentionJob;
use self::purge::PurgeJob;
use self::records::RecordRetentionJob;
use crate::background::run_job;
use crate::database::Database;

/// Runs all maintenance jobs until the future is dropped. Data expires after `retention`.
pub async fn run(database: &Database, retention: Duration) {
    let monitor = database.monitor();
    let record_job = RecordRetentionJob {
        database: database.clone(),
        retention,
    };
    tokio::join!(
        run_job(PurgeJob::new(database.clone()), monitor),
        run_job(EventRetentionJob::new(database.clone(), retention), monitor),
        run_job(record_job, monitor),
    );
}

/// Returns how often to look for expired data: 1% of `retention`, within limits. A longer interval
/// makes batches larger, and so cheaper for each row.
fn compute_pass_interval(retention: Duration) -> Duration {
    let min_interval = retention.clamp(Duration::from_secs(1), Duration::from_secs(3));
    (retention / 100).clamp(min_interval, Duration::from_hours(1))
}
