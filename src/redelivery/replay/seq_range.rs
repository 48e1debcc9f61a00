//! Converts a time range to a range of `seq`, because events are not indexed by time.

use chrono::{DateTime, TimeDelta, Utc};

use super::ReplayRequest;
use crate::database::Transaction;
use crate::error::Result;
use crate::events::replay as store;
use crate::ids::WorkspaceKey;

/// How much older an event can be than its predecessor, after a slow insert or a change of the clock.
const MAX_CLOCK_REGRESSION: TimeDelta = TimeDelta::seconds(30);

/// A range that contains all events of a time range, and possibly some others.
pub struct SeqRange {
    /// Exclusive.
    pub after_seq: i64,
    /// Inclusive.
    pub last_seq: i64,
}

/// Finds the range of the workspace's events that covers the request's time range.
pub async fn find(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    request: &ReplayRequest,
) -> Result<SeqRange> {
    let max_seq = store::get_max_seq(transaction, workspace).await?;

    let start = request.since - MAX_CLOCK_REGRESSION;
    let after_seq = find_last_seq_before(transaction, workspace, start, max_seq).await?;

    let mut last_seq = max_seq;
    if let Some(until) = request.until {
        let end = until + MAX_CLOCK_REGRESSION;
        last_seq = find_last_seq_before(transaction, workspace, end, max_seq).await?;
    }
    Ok(SeqRange {
        after_seq,
        last_seq,
    })
}

/// Finds the last event published before `timestamp` by binary search. Returns 0 if there is none.
async fn find_last_seq_before(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    timestamp: DateTime<Utc>,
    max_seq: i64,
) -> Result<i64> {
    // The result is always within `low..=high`.
    let mut low: i64 = 0;
    let mut high = max_seq;
    while low < high {
        let middle = low.midpoint(high) + 1;
        match store::find_first(transaction, workspace, middle..=high).await? {
            Some(event) if event.published_at < timestamp => low = event.seq,
            _ => high = middle - 1,
        }
    }
    Ok(low)
}
