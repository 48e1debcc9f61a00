//! Group commit: requests that arrive while one batch is running share the next batch.
//!
//! There is no batching timer, so a single request runs immediately.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, mpsc, oneshot};

use super::Database;
use crate::error::{Error, Result};

/// A batch takes no more requests once it reaches either limit.
const MAX_BATCH_ROWS: usize = 1000;
const MAX_BATCH_BYTES: usize = 4 << 20;

/// After a batch has run for this long, such as one with a large fan-out, the next one starts
/// concurrently.
const SLOW_BATCH_THRESHOLD: Duration = Duration::from_millis(25);
const BATCH_TIMEOUT: Duration = Duration::from_mins(1);

/// Executes batches of requests for a [`Batcher`].
pub trait BatchHandler: Send + Sync + 'static {
    type Request: Send + Sync;
    type Response: Send;

    fn database(&self) -> &Database;

    /// Returns how much `request` counts towards the batch limits.
    fn measure_request(_request: &Self::Request) -> BatchSize {
        BatchSize { rows: 1, bytes: 0 }
    }

    /// Executes a batch, and returns one response for each request, in order.
    fn handle_batch(
        &self,
        requests: &[Self::Request],
    ) -> impl Future<Output = Result<Vec<Self::Response>>> + Send;
}

/// The size of a request or of a batch.
#[derive(Default)]
pub struct BatchSize {
    pub rows: usize,
    pub bytes: usize,
}

/// Collects requests into batches on a background task, which ends when this is dropped.
pub struct Batcher<Handler: BatchHandler> {
    sender: mpsc::UnboundedSender<QueuedRequest<Handler>>,
}

struct QueuedRequest<Handler: BatchHandler> {
    request: Handler::Request,
    response_sender: oneshot::Sender<Result<Handler::Response>>,
}

impl<Handler: BatchHandler> Batcher<Handler> {
    /// Spawns the background task. Each concurrent batch uses one database connection.
    pub fn start(handler: Handler, max_concurrent_batches: usize) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(run_batches(
            Arc::new(handler),
            receiver,
            max_concurrent_batches,
        ));
        Self { sender }
    }

    /// Adds `request` to the next batch, and waits for its response.
    pub async fn submit(&self, request: Handler::Request) -> Result<Handler::Response> {
        let (response_sender, response_receiver) = oneshot::channel();
        let queued = QueuedRequest {
            request,
            response_sender,
        };
        if self.sender.send(queued).is_err() {
            return Err(Error::internal("the batcher task has stopped"));
        }
        response_receiver.await.map_err(Error::internal)?
    }
}

async fn run_batches<Handler: BatchHandler>(
    handler: Arc<Handler>,
    mut receiver: mpsc::UnboundedReceiver<QueuedRequest<Handler>>,
    max_concurrent_batches: usize,
) {
    let batch_permits = Arc::new(Semaphore::new(max_concurrent_batches));
    while let Ok(permit) = batch_permits.clone().acquire_owned().await
        && let Some(first_request) = receiver.recv().await
    {
        let batch = collect_batch(first_request, &mut receiver);
        let handler = handler.clone();
        let task = tokio::spawn(async move {
            run_batch(&*handler, batch).await;
            drop(permit);
        });
        // The timeout only stops the wait. The task continues.
        let _ = tokio::time::timeout(SLOW_BATCH_THRESHOLD, task).await;
    }
}

/// Takes the requests that are already queued, up to the batch limits.
fn collect_batch<Handler: BatchHandler>(
    first_request: QueuedRequest<Handler>,
    receiver: &mut mpsc::UnboundedReceiver<QueuedRequest<Handler>>,
) -> Vec<QueuedRequest<Handler>> {
    let mut batch_size = Handler::measure_request(&first_request.request);
    let mut batch = vec![first_request];
    while batch_size.rows < MAX_BATCH_ROWS
        && batch_size.bytes < MAX_BATCH_BYTES
        && let Ok(queued) = receiver.try_recv()
    {
        let request_size = Handler::measure_request(&queued.request);
        batch_size.rows += request_size.rows;
        batch_size.bytes += request_size.bytes;
        batch.push(queued);
    }
    batch
}

async fn run_batch<Handler: BatchHandler>(handler: &Handler, batch: Vec<QueuedRequest<Handler>>) {
    // A client that has timed out or disconnected no longer counts against the memory budget.
    let (requests, response_senders): (Vec<_>, Vec<_>) = batch
        .into_iter()
        .filter(|queued| !queued.response_sender.is_closed())
        .map(|queued| (queued.request, queued.response_sender))
        .unzip();
    if requests.is_empty() {
        return;
    }
    let responses = execute_requests(handler, &requests).await;
    for (response_sender, response) in response_senders.into_iter().zip(responses) {
        // Sending fails only if the client has disconnected.
        let _ = response_sender.send(response);
    }
}

/// Executes `requests` as one batch. After an internal error, retries each request alone, so that a
/// request that causes the error does not fail the others.
async fn execute_requests<Handler: BatchHandler>(
    handler: &Handler,
    requests: &[Handler::Request],
) -> Vec<Result<Handler::Response>> {
    let mut results = Vec::with_capacity(requests.len());
    let mut remaining_batches = vec![requests];
    while let Some(batch) = remaining_batches.pop() {
        let monitor = handler.database().monitor();
        match monitor
            .with_timeout(BATCH_TIMEOUT, handler.handle_batch(batch))
            .await
        {
            Ok(responses) => results.extend(responses.into_iter().map(Ok)),
            Err(Error::Internal(_)) if batch.len() > 1 => {
                remaining_batches.extend(batch.chunks(1).rev());
            }
            Err(error) => results.extend(batch.iter().map(|_| Err(error.clone()))),
        }
    }
    results
}
