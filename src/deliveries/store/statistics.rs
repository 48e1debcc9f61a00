//! Writes and reads the hourly sums of attempts, in the `endpoint_statistics` table.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgExecutor};

use crate::database::collect_column;
use crate::deliveries::statistics::{AttemptTotals, TimeBucket};
use crate::error::Result;
use crate::ids::{EndpointKey, WorkspaceKey};

/// Adds each endpoint's totals to its row for the current hour.
pub(in crate::deliveries) async fn add_to_current_hour(
    executor: impl PgExecutor<'_>,
    rows: &[(EndpointKey, AttemptTotals)],
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.endpoint_statistics AS earlier
             (hour, workspace_key, endpoint_key, successes, failures, total_ms, longest_ms)
         SELECT date_trunc('hour', now(), 'UTC'), *
         FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
         ON CONFLICT (workspace_key, endpoint_key, hour) DO UPDATE SET
             successes = earlier.successes + excluded.successes, failures = earlier.failures + excluded.failures,
             total_ms = earlier.total_ms + excluded.total_ms,
             longest_ms = greatest(earlier.longest_ms, excluded.longest_ms)",
        &collect_column(rows, |(endpoint, _)| endpoint.workspace),
        &collect_column(rows, |(endpoint, _)| endpoint.key),
        &collect_column(rows, |(_, totals)| totals.successes),
        &collect_column(rows, |(_, totals)| totals.failures),
        &collect_column(rows, |(_, totals)| totals.total_ms),
        &collect_column(rows, |(_, totals)| totals.longest_ms),
    )
    .execute(executor)
    .await?;
    Ok(())
}

/// Sums each endpoint's attempts of the last 24 hours, in order.
pub(in crate::deliveries) async fn sum_last_day(
    connection: &mut PgConnection,
    endpoints: &[EndpointKey],
) -> Result<Vec<AttemptTotals>> {
    let totals = sqlx::query_as!(
        AttemptTotals,
        r#"SELECT coalesce(successes, 0)::bigint AS "successes!",
                  coalesce(failures, 0)::bigint AS "failures!",
                  coalesce(total_ms, 0)::bigint AS "total_ms!",
                  coalesce(longest_ms, 0) AS "longest_ms!"
           FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY
                    AS input (workspace, endpoint, ordinal),
                LATERAL (SELECT sum(successes) AS successes, sum(failures) AS failures,
                                sum(total_ms) AS total_ms, max(longest_ms) AS longest_ms
                         FROM hookyard.endpoint_statistics
                         WHERE workspace_key = workspace AND endpoint_key = endpoint
                           AND hour > now() - interval '24 hours') day
           ORDER BY ordinal"#,
        &collect_column(endpoints, |endpoint| endpoint.workspace),
        &collect_column(endpoints, |endpoint| endpoint.key),
    )
    .fetch_all(connection)
    .await?;
    Ok(totals)
}

/// Sums the attempts of a range of endpoints for each hour that has any, from `since` on.
pub async fn sum_by_hour(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    endpoint_keys: RangeInclusive<i64>,
    since: DateTime<Utc>,
) -> Result<Vec<TimeBucket>> {
    let hours = sqlx::query!(
        r#"SELECT hour, sum(successes)::bigint AS "successes!", sum(failures)::bigint AS "failures!"
           FROM hookyard.endpoints endpoint,
                LATERAL (SELECT hour, successes, failures FROM hookyard.endpoint_statistics
                         WHERE workspace_key = $1 AND endpoint_key = endpoint.key AND hour >= $4 OFFSET 0) hourly
           WHERE endpoint.workspace_key = $1 AND endpoint.key BETWEEN $2 AND $3 GROUP BY hour"#,
        workspace,
        endpoint_keys.start(),
        endpoint_keys.end(),
        since,
    )
    .map(|row| TimeBucket {
        start: row.hour,
        successes: row.successes,
        failures: row.failures,
    })
    .fetch_all(connection)
    .await?;
    Ok(hours)
}
