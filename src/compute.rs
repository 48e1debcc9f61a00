//! Runs CPU-heavy work off the I/O threads, with a bounded share for each tenant.
//!
//! The work has a runtime of its own, with more threads than there are cores. The operating system
//! preempts them in favor of the I/O threads, so the work can delay neither publishing nor
//! delivery, and one tenant's share cannot occupy them all.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tracing::Instrument;

use crate::database::DatabaseMonitor;
use crate::error::Error;
use crate::tenants::{Shares, Tenant, TenantLimiter};

const MIN_THREADS: usize = 12;
/// When the cores are busy, a thread with this nice value gets a third of an I/O thread's time.
const NICE_INCREMENT: i32 = 5;

/// In requests that run at the same time.
const REQUEST_SHARES: Shares = Shares {
    anonymous: 2,
    // Each request runs two queries at a time, so this leaves part of the pool to others.
    each_workspace: 3,
    all_untrusted: 64,
    operator: 64,
};

/// The runtime, and the limits on each tenant's use of it.
pub struct ComputePool {
    /// `None` only during the drop.
    runtime: Option<Runtime>,
    requests: TenantLimiter,
    monitor: Arc<DatabaseMonitor>,
}

impl ComputePool {
    /// Starts the threads, each with a stack of `stack_bytes`.
    pub fn start(monitor: Arc<DatabaseMonitor>, stack_bytes: usize) -> io::Result<Self> {
        let core_count = std::thread::available_parallelism().map_or(1, usize::from);
        let runtime = Builder::new_multi_thread()
            .worker_threads(MIN_THREADS.max(2 * core_count))
            .thread_name("compute")
            .thread_stack_size(stack_bytes)
            .on_thread_start(lower_thread_priority)
            .enable_all()
            .build()?;
        Ok(Self {
            runtime: Some(runtime),
            requests: TenantLimiter::new(REQUEST_SHARES),
            monitor,
        })
    }

    /// Runs `work` once `tenant` is within its share. `timeout` covers the wait too.
    ///
    /// Once it has started, `work` continues even if the returned future is dropped. So a client's
    /// disconnect can neither skip the steps after a commit, nor free a share that is still in use.
    pub async fn run<T, E>(
        &self,
        tenant: Tenant,
        timeout: Duration,
        work: impl Future<Output = Result<T, E>> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let work = Box::pin(work.in_current_span());
        let started_at = Instant::now();
        // Work that starts with little time left would be wasted.
        let permit = self.requests.acquire(tenant, 1, timeout / 2).await?;
        let remaining = timeout.saturating_sub(started_at.elapsed());

        let monitor = self.monitor.clone();
        let runtime = self
            .runtime
            .as_ref()
            .expect("the pool is not being dropped");
        let task = runtime.spawn(async move {
            let _permit = permit;
            monitor.with_timeout(remaining, work).await
        });
        task.await.map_err(Error::internal)?
    }
}

/// Has no effect except on Linux, because elsewhere the nice value belongs to the whole process.
fn lower_thread_priority() {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(NICE_INCREMENT);
    }
}

impl Drop for ComputePool {
    /// A runtime's own drop would block, which is not allowed inside another runtime.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
