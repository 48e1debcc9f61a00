//! Deletes expired tokens, runs, statistics and audit entries.

use std::time::Duration;

use super::compute_pass_interval;
use crate::background::{BackgroundJob, NextStep};
use crate::database::Database;
use crate::deliveries::cleanup;
use crate::error::Result;
use crate::telemetry::progress::Job;
use crate::{audit, auth, workflows};

const MAX_ROWS_PER_STEP: i64 = 1000;

/// These apply if the retention period is shorter: audits cover a year, and statistics a day.
const MIN_AUDIT_RETENTION: Duration = Duration::from_hours(400 * 24);
const MIN_STATISTICS_RETENTION: Duration = Duration::from_hours(25);

#[derive(Clone, Copy)]
enum Table {
    Tokens,
    AuditLog,
    Statistics,
    Runs,
}

const TABLES: [Table; 4] = [
    Table::Tokens,
    Table::AuditLog,
    Table::Statistics,
    Table::Runs,
];

/// Deletes a batch from each table in turn. Each has an index on its time of expiry.
pub struct RecordRetentionJob {
    pub database: Database,
    pub retention: Duration,
}

impl RecordRetentionJob {
    /// Deletes one batch in its own transaction, and returns whether it had any rows.
    async fn delete_batch(&self, table: Table) -> Result<bool> {
        let limit = MAX_ROWS_PER_STEP;
        let mut transaction = self.database.begin_indexed().await?;
        let has_deleted = match table {
            Table::Tokens => auth::delete_expired_tokens(transaction.connection(), limit).await?,
            Table::AuditLog => {
                let max_age = self.retention.max(MIN_AUDIT_RETENTION);
                audit::delete_expired(&mut transaction, max_age, limit).await?
            }
            Table::Statistics => {
                let max_age = self.retention.max(MIN_STATISTICS_RETENTION);
                cleanup::delete_expired_statistics(&mut transaction, max_age, limit).await?
            }
            Table::Runs => {
                workflows::delete_expired_runs(&mut transaction, self.retention, limit).await?
            }
        };
        transaction.commit().await?;
        Ok(has_deleted)
    }
}

impl BackgroundJob for RecordRetentionJob {
    const JOB: Job = Job::RecordRetention;

    /// Reports a failure only after it has tried every table, so that one cannot stop the others.
    async fn run_step(&mut self) -> Result<NextStep> {
        let mut results = Vec::new();
        for table in TABLES {
            results.push(self.delete_batch(table).await);
        }
        let mut has_deleted = false;
        for result in results {
            has_deleted |= result?;
        }

        if has_deleted {
            Ok(NextStep::Throttled)
        } else {
            Ok(NextStep::WhenWorkArrives)
        }
    }

    async fn wait_for_work(&mut self) {
        tokio::time::sleep(compute_pass_interval(self.retention)).await;
    }
}
