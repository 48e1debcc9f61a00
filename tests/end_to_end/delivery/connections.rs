//! Connection reuse, and receivers with unusual HTTP behaviour.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http_body_util::Channel;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpSocket;

use crate::support::{
    MockReceiver, TestApp, accept_tls, as_str, assert_contains, build_payload_with, build_response,
    collect_field, start_https_server, with_timeout,
};

#[tokio::test]
async fn connection_count_does_not_exceed_max_concurrency() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let url = format!("{}?a=b", receiver.url);
    workspace
        .create_endpoint_with(&url, json!({ "maxConcurrency": 3 }))
        .await;

    workspace.publish_events(300).await;
    receiver.wait_for_requests(300).await;

    for request in receiver.get_requests() {
        assert!(request.connection_index < 3);
        let host = request.get_header("host");
        assert_eq!(format!("https://{host}{}", request.path), url);
    }
}

#[tokio::test]
async fn request_on_closed_reused_connection_is_retried_immediately() {
    let app = TestApp::start_with_env(&[("HOOKYARD_RETRY_SCHEDULE", "1h")]).await;
    let workspace = app.create_workspace().await;
    // The first connection serves the first event and closes on the second.
    let url = start_https_server(async |request| {
        if request.connection_index == 0 && request.parse_json()["taskId"] != "task-1" {
            return None;
        }
        Some(build_response(204))
    })
    .await;
    let endpoint = workspace
        .create_endpoint_with(&url, json!({ "ordered": true }))
        .await;

    let second_payload = build_payload_with(json!({ "taskId": "task-2" }));
    let second_event = workspace.build_event_with(json!({ "payload": second_payload }));
    let events = json!([workspace.build_event(), second_event]);
    let results = app.operator.post_events(&events).await.parse_json();

    let event_id = as_str(&results[1]["id"]);
    workspace
        .wait_for_delivery_state(&endpoint, event_id, "SUCCEEDED")
        .await;
    let delivery = workspace
        .query_delivery(&endpoint, event_id, "attempts { cause }")
        .await;
    assert_contains(&delivery.to_string(), "idle connection");
}

#[tokio::test]
async fn receiver_responding_before_reading_gets_complete_body() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let listener = socket.listen(1).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let endpoint = workspace.create_endpoint(&url).await;
    let padding = "~".repeat(1_000_000);
    let payload = build_payload_with(json!({ "padding": padding }));
    let event_id = workspace
        .publish_event_with(json!({ "payload": payload }))
        .await;

    let (tcp_stream, _) = listener.accept().await.unwrap();
    let mut stream = BufReader::new(accept_tls(tcp_stream).await.unwrap());
    let mut request_line = String::new();
    stream.read_line(&mut request_line).await.unwrap();
    stream
        .write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
        .await
        .unwrap();
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;

    let mut remainder = String::new();
    with_timeout(
        "the connection to close",
        stream.read_to_string(&mut remainder),
    )
    .await
    .unwrap();
    assert!(remainder.contains(&padding));
}

/// Delivers an event to a receiver whose response repeats `chunk` forever, once per `interval`.
///
/// Returns the `responseBody` of each attempt.
async fn deliver_with_infinite_response(chunk: Bytes, interval: Duration) -> Value {
    let app = TestApp::start_with_env(&[("HOOKYARD_TIMEOUT", "5m")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_handler(move |_| {
        let (mut sender, body) = Channel::<Bytes>::new(1);
        let chunk = chunk.clone();
        tokio::spawn(async move {
            while sender.send_data(chunk.clone()).await.is_ok() {
                tokio::time::sleep(interval).await;
            }
        });
        Body::new(body)
    })
    .await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;
    let delivery = workspace
        .query_delivery(&endpoint, &event_id, "attempts { responseBody }")
        .await;
    collect_field(&delivery["attempts"], "responseBody")
}

#[tokio::test]
async fn infinite_response_body_is_truncated() {
    let chunk = Bytes::from("0123456789abcdef".repeat(500));
    let response_bodies = deliver_with_infinite_response(chunk, Duration::ZERO).await;
    assert_eq!(response_bodies, json!(["0123456789abcdef".repeat(64)]));
}

#[tokio::test]
async fn stalled_binary_response_body_is_stored_as_lossy_utf8() {
    let chunk = Bytes::from_static(b"\0\xff");
    let response_bodies = deliver_with_infinite_response(chunk, Duration::from_hours(1)).await;
    assert_eq!(response_bodies, json!(["\0\u{fffd}"]));
}
