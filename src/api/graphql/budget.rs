//! Limits the database connections and the memory that the resolvers of one request use.

use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::row_size::RowSize;
use crate::error::{Error, Result};

/// All GraphQL requests share one small pool, so each may use only a part of it.
const MAX_CONCURRENT_QUERIES: usize = 2;
/// The limit on the total size of the rows that one request loads.
const MAX_LOADED_MEBIBYTES: usize = 32;

/// The share of the database that one request may use.
pub struct DatabaseBudget {
    query_permits: Semaphore,
    loaded_bytes: AtomicUsize,
}

impl DatabaseBudget {
    pub fn new() -> Self {
        Self {
            query_permits: Semaphore::new(MAX_CONCURRENT_QUERIES),
            loaded_bytes: AtomicUsize::new(0),
        }
    }

    /// Runs `query` when a permit is free, and counts the size of its result.
    pub async fn run_query<T: RowSize>(&self, query: impl Future<Output = Result<T>>) -> Result<T> {
        let _permit = self.acquire_permit().await?;
        // Fail without querying if an earlier result exceeded the limit.
        self.reserve_bytes(0)?;
        let rows = query.await?;
        self.reserve_bytes(rows.count_bytes())?;
        Ok(rows)
    }

    /// Waits until the request may start another query. Permits are granted in order of arrival.
    pub async fn acquire_permit(&self) -> Result<SemaphorePermit<'_>> {
        self.query_permits.acquire().await.map_err(Error::internal)
    }

    /// Counts `byte_count` against the limit on loaded data, and fails if the limit is exceeded.
    pub fn reserve_bytes(&self, byte_count: usize) -> Result<()> {
        let previous_total = self.loaded_bytes.fetch_add(byte_count, Ordering::Relaxed);
        if previous_total + byte_count > MAX_LOADED_MEBIBYTES << 20 {
            return Err(Error::LimitExceeded(format!(
                "Query exceeds the limit of {MAX_LOADED_MEBIBYTES} MiB of data loaded from the \
                 database. Select fewer fields or use a smaller page size"
            )));
        }
        Ok(())
    }

    /// Prevents the queries that have not started from running.
    pub fn close(&self) {
        self.query_permits.close();
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::task::{Context, Waker};

    use super::*;

    #[test]
    fn queries_beyond_concurrency_limit_do_not_start() {
        let budget = DatabaseBudget::new();
        let started_count = AtomicUsize::new(0);
        let mut queries = Vec::new();
        for _ in 0..10 {
            let mut query = Box::pin(budget.run_query(async {
                started_count.fetch_add(1, Ordering::Relaxed);
                pending::<Result<String>>().await
            }));
            let poll = query.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            assert!(poll.is_pending());
            queries.push(query);
        }
        assert_eq!(
            started_count.load(Ordering::Relaxed),
            MAX_CONCURRENT_QUERIES
        );
    }

    #[tokio::test]
    async fn query_after_close_fails() {
        let budget = DatabaseBudget::new();
        budget.close();
        assert!(budget.run_query(async { Ok(String::new()) }).await.is_err());
    }
}
