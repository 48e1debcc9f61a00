//! Returns free memory to the operating system.

use std::time::Duration;

const RELEASE_INTERVAL: Duration = Duration::from_secs(5);

/// Periodically releases the memory that has been free for some time.
///
/// mimalloc does so only during later allocations. Without this, a quiet server would keep the peak
/// of its largest request, such as applying a large catalog.
pub async fn release_free_memory() {
    loop {
        tokio::time::sleep(RELEASE_INTERVAL).await;
        mimalloc::collect(false);
    }
}
