//! Classification of failed attempts, and the network policy for outgoing requests.

use axum::http::StatusCode;
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket};

use super::wait_for_attempt_failures;
use crate::support::{
    MockReceiver, TestApp, as_str, assert_contains, collect_field, start_https_server,
};

#[tokio::test]
async fn redirect_fails_without_being_followed() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let redirect_target = MockReceiver::start().await;
    let location = redirect_target.url.clone();
    let receiver = MockReceiver::start_with_handler(move |_| {
        let headers = [("location", location.clone())];
        (StatusCode::TEMPORARY_REDIRECT, headers)
    })
    .await;
    workspace.create_endpoint(&receiver.url).await;

    workspace.publish_event().await;

    assert_eq!(wait_for_attempt_failures(&app).await, ["HTTP_STATUS"; 3]);
    assert_eq!(redirect_target.count_requests(), 0);
}

#[tokio::test]
async fn unresponsive_receiver_fails_with_timeout() {
    let app = TestApp::start_with_env(&[("HOOKYARD_TIMEOUT", "100ms")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    workspace.create_endpoint(&receiver.url).await;

    workspace.publish_event().await;

    assert_eq!(wait_for_attempt_failures(&app).await, ["TIMEOUT"; 3]);
}

#[tokio::test]
async fn untrusted_certificate_fails_before_request_is_sent() {
    let app = TestApp::start_with_env(&[("HOOKYARD_CA_FILE", "")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    workspace.publish_event().await;

    assert_eq!(
        wait_for_attempt_failures(&app).await,
        ["CERTIFICATE_UNTRUSTED"; 3]
    );
    assert_eq!(receiver.count_requests(), 0);
}

/// The proxy variables are set because a proxy would bypass the address check.
#[tokio::test]
async fn address_check_applies_to_every_attempt_despite_proxy_variables() {
    let mut receiver = MockReceiver::start().await;
    let proxy = MockReceiver::start().await;
    let mut app =
        TestApp::start_with_env(&[("HTTPS_PROXY", &proxy.url), ("ALL_PROXY", &proxy.url)]).await;
    let workspace = app.create_workspace().await;
    workspace
        .create_endpoint(&receiver.url.replace("127.0.0.1", "localhost"))
        .await;
    workspace.publish_event().await;
    receiver.wait_for_next_request().await;

    app.stop(Signal::SIGTERM).await;
    app.restart(&[("HOOKYARD_ALLOW_NETWORKS", "")]).await;
    workspace.publish_event().await;

    assert_eq!(
        wait_for_attempt_failures(&app).await,
        [
            "none",
            "BLOCKED_ADDRESS",
            "BLOCKED_ADDRESS",
            "BLOCKED_ADDRESS"
        ]
    );
    assert_eq!(receiver.count_requests(), 1);
    assert_eq!(proxy.count_requests(), 0);
}

/// Starts a server that responds to the TLS handshake in plain HTTP, and returns its HTTPS URL.
async fn start_plaintext_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        stream
            .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            .await
            .unwrap();
        // Keep the connection open.
        std::future::pending::<()>().await;
    });
    url
}

#[tokio::test]
async fn failed_attempt_records_descriptive_cause() {
    let app = TestApp::start().await;
    // A socket that is bound but not listening refuses connections.
    let closed_socket = TcpSocket::new_v4().unwrap();
    closed_socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed_port_url = format!("https://{}", closed_socket.local_addr().unwrap());
    let plaintext_url = start_plaintext_server().await;
    let disconnecting_url = start_https_server(async |_| None).await;
    let redirecting_url = MockReceiver::start_with_status(301).await.url;

    for (url, expected_error, expected_cause) in [
        (closed_port_url, "CONNECTION", "refused"),
        (plaintext_url, "TLS", "serves HTTPS"),
        (disconnecting_url, "CONNECTION", "without a response"),
        (
            redirecting_url,
            "HTTP_STATUS",
            "responded with 301. Redirects are not followed",
        ),
    ] {
        let workspace = app.create_workspace().await;
        let endpoint = workspace.create_endpoint(&url).await;
        let event_id = workspace.send_test_event(&endpoint).await;
        workspace
            .wait_for_delivery_state(&endpoint, &event_id, "FAILED")
            .await;

        let delivery = workspace
            .query_delivery(&endpoint, &event_id, "attempts { error cause }")
            .await;
        let attempts = &delivery["attempts"];
        assert_eq!(collect_field(attempts, "error"), json!([expected_error]));
        assert_contains(as_str(&attempts[0]["cause"]), expected_cause);
    }
}
