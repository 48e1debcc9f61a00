//! Accepts HTTP connections and closes idle or stalled ones.
//!
//! It replaces `axum::serve`, which has no connection limit and no idle timeout.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{self, AbortHandle, JoinSet};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::connection_activity::ConnectionActivity;

/// Fits the longest URL that hyper accepts, with the usual headers.
const MAX_REQUEST_HEAD_BYTES: usize = 80 << 10;
/// A connection that has waited for less is probably about to be used.
const MIN_WAIT_BEFORE_EVICTION: Duration = Duration::from_millis(100);
const EVICTION_RETRY_DELAY: Duration = Duration::from_millis(20);

/// Serves `router` over HTTP/1.1.
pub struct HttpServer {
    pub listener: TcpListener,
    pub router: Router,
    /// Limits the wait for a request's headers, and for a blocked write of a response.
    pub idle_timeout: Duration,
    /// Keeps clients from using up memory, or the file descriptors that deliveries need. A further
    /// connection replaces the one that has waited longest for its client.
    pub max_connections: usize,
}

/// The open connections, by the id of each one's task.
type Connections = HashMap<task::Id, (AbortHandle, ConnectionActivity)>;

impl HttpServer {
    /// Accepts connections until `shutdown` is cancelled, then waits for the requests in flight.
    pub async fn serve(mut self, shutdown: CancellationToken) {
        let mut tasks = JoinSet::new();
        let mut connections = Connections::new();
        let is_full = Arc::new(AtomicBool::new(false));
        loop {
            if connections.len() > self.max_connections {
                evict_connection(&mut connections);
            }
            let has_capacity = connections.len() <= self.max_connections;
            is_full.store(!has_capacity, Ordering::Relaxed);
            tokio::select! {
                biased;
                () = shutdown.cancelled() => break,
                Some(result) = tasks.join_next_with_id() => {
                    connections.remove(&result.map_or_else(|error| error.id(), |(id, ())| id));
                }
                // Unlike `TcpListener::accept`, axum's method retries after an error.
                (stream, _) = Listener::accept(&mut self.listener), if has_capacity => {
                    let activity = ConnectionActivity::new();
                    let task = tasks.spawn(serve_connection(
                        stream,
                        self.router.clone(),
                        activity.clone(),
                        is_full.clone(),
                        self.idle_timeout,
                        shutdown.child_token(),
                    ));
                    connections.insert(task.id(), (task, activity));
                }
                () = tokio::time::sleep(EVICTION_RETRY_DELAY), if !has_capacity => {}
            }
        }

        drop(self.listener);
        while tasks.join_next().await.is_some() {}
    }
}

/// Closes the connection that has waited longest for its client, if one has waited long enough.
fn evict_connection(connections: &mut Connections) {
    let longest_waiting = connections
        .iter()
        .filter_map(|(id, (_, activity))| Some((activity.get_waiting_since()?, *id)))
        .min();
    if let Some((waiting_since, id)) = longest_waiting
        && waiting_since.elapsed() >= MIN_WAIT_BEFORE_EVICTION
        && let Some((task, _)) = connections.remove(&id)
    {
        task.abort();
    }
}

/// Serves one connection until it closes. Errors are ignored, because they affect only its client.
async fn serve_connection(
    stream: TcpStream,
    router: Router,
    activity: ConnectionActivity,
    is_full: Arc<AtomicBool>,
    idle_timeout: Duration,
    shutdown: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let mut stream = Box::pin(TimeoutWriter::new(stream));
    stream.as_mut().set_timeout_pinned(Some(idle_timeout));

    let service = service_fn(move |request: Request<Incoming>| {
        let request = request.map(|body| activity.start_request(body));
        let handler = router.clone().oneshot(request);
        let activity = activity.clone();
        let is_full = is_full.clone();
        async move {
            let Ok(mut response) = handler.await;
            activity.end_request();
            // Every connection is busy, so one must be given up for the next client.
            if is_full.load(Ordering::Relaxed) {
                let headers = response.headers_mut();
                headers.insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(idle_timeout)
        .max_buf_size(MAX_REQUEST_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);

    let result = shutdown.run_until_cancelled(connection.as_mut()).await;
    let is_still_open = result.is_none();
    if is_still_open {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
