//! Timeouts and polling.

use std::time::Duration;

/// Prevents a failing test from hanging. It is not a performance requirement.
const TIMEOUT: Duration = Duration::from_mins(1);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Awaits `future`, and panics with `description` if it exceeds [`TIMEOUT`].
pub async fn with_timeout<T>(description: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future)
        .await
        .unwrap_or_else(|_| panic!("timed out after {TIMEOUT:?} waiting for {description}"))
}

/// Polls `condition` until it returns true, and panics with `description` on timeout.
pub async fn wait_until(description: &str, mut condition: impl AsyncFnMut() -> bool) {
    with_timeout(description, async {
        while !condition().await {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    })
    .await;
}
