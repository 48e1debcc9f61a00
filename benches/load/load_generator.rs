//! Sends requests to servers over persistent connections.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::support::Server;

const CONNECTION_COUNT: usize = 64;

/// A POST request with a complete body.
pub type PostRequest = Request<Full<Bytes>>;

/// Builds a request for `path` with a bearer `token` and a JSON `body`.
pub fn build_post_request(path: &str, token: &str, body: String) -> PostRequest {
    Request::post(path)
        .header("host", "localhost")
        .header("content-type", "application/json")
        .header("authorization", format!("Bearer {token}"))
        .body(Full::from(body))
        .unwrap()
}

/// Builds a GraphQL request with a bearer `token`.
pub fn build_graphql_request(token: &str, query: &str, variables: &Value) -> PostRequest {
    let body = json!({ "query": query, "variables": variables });
    build_post_request("/graphql", token, body.to_string())
}

/// Sends `request_count` requests to `servers` and returns the throughput in requests per second.
///
/// `build_request` receives the index of each request. Without `requests_per_second`, each
/// connection sends its next request as soon as it has a response.
pub async fn send_requests(
    servers: &[&Server],
    request_count: usize,
    requests_per_second: Option<u32>,
    build_request: impl Fn(usize) -> PostRequest + Send + Sync + 'static,
) -> f64 {
    let build_request = Arc::new(build_request);
    let next_index = Arc::new(AtomicUsize::new(0));
    let start_time = Instant::now();
    let mut tasks = JoinSet::new();
    for server in servers.iter().cycle().take(CONNECTION_COUNT) {
        let mut sender = open_connection(server).await;
        let build_request = build_request.clone();
        let next_index = next_index.clone();
        tasks.spawn(async move {
            loop {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                if index >= request_count {
                    break;
                }
                if let Some(rate) = requests_per_second {
                    let offset = Duration::from_secs(index as u64) / rate;
                    tokio::time::sleep_until(start_time + offset).await;
                }
                sender.ready().await.unwrap();
                send_checked_request(&mut sender, build_request(index)).await;
            }
        });
    }
    tasks.join_all().await;
    request_count as f64 / start_time.elapsed().as_secs_f64()
}

/// Opens an HTTP/1.1 connection to `server`.
async fn open_connection(server: &Server) -> SendRequest<Full<Bytes>> {
    let url = server.operator.base_url();
    let stream = TcpStream::connect(url.trim_start_matches("http://"))
        .await
        .unwrap();
    stream.set_nodelay(true).unwrap();
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
}

/// Sends `request` and asserts that the response has a 2xx status and no GraphQL errors.
async fn send_checked_request(sender: &mut SendRequest<Full<Bytes>>, request: PostRequest) {
    let response = sender.send_request(request).await.unwrap();
    let status = response.status();
    let bytes = response.into_body().collect().await.unwrap().to_bytes();
    let body = str::from_utf8(&bytes).unwrap();
    assert!(
        status.is_success() && !body.contains("\"errors\":"),
        "request failed with status {status} and body {body}"
    );
}
