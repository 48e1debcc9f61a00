//! Resolving a receiver's host name, against a mock DNS server.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio::net::{TcpSocket, TcpStream};

use crate::support::{
    DnsReply, MockReceiver, TestApp, as_str, assert_contains, start_dns_server, wait_until,
};

const UNRESPONSIVE_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

async fn start_app(get_reply: impl Fn(&str) -> DnsReply + Send + 'static) -> TestApp {
    let dns_server = start_dns_server(get_reply).await;
    TestApp::start_with_env(&[
        ("HOOKYARD_DNS_SERVERS", &dns_server),
        ("HOOKYARD_ALLOW_NETWORKS", "127.0.0.0/30"),
    ])
    .await
}

/// Returns the receiver's URL with the host name that its certificate covers.
fn get_named_url(receiver: &MockReceiver) -> String {
    receiver.url.replace("127.0.0.1", "receiver.test")
}

#[tokio::test]
async fn missing_name_and_failing_dns_server_have_different_causes() {
    let app = start_app(|label| match label {
        "missing" => DnsReply::NameNotFound,
        _ => DnsReply::ServerFailure,
    })
    .await;
    let workspace = app.create_workspace().await;

    for (url, expected_cause) in [
        ("https://missing.test", "was not found"),
        ("https://failing.test", "often temporary"),
    ] {
        let endpoint = workspace.create_endpoint(url).await;
        let event_id = workspace.send_test_event(&endpoint).await;
        workspace
            .wait_for_delivery_state(&endpoint, &event_id, "FAILED")
            .await;

        let delivery = workspace
            .query_delivery(&endpoint, &event_id, "attempts { error cause }")
            .await;
        assert_eq!(delivery["attempts"][0]["error"], "DNS");
        assert_contains(as_str(&delivery["attempts"][0]["cause"]), expected_cause);
    }
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
async fn second_address_is_tried_within_the_endpoints_own_timeout() {
    let addresses = [UNRESPONSIVE_ADDRESS, Ipv4Addr::LOCALHOST];
    let app = start_app(move |_| DnsReply::Addresses(addresses.into())).await;
    let receiver = MockReceiver::start().await;
    let port = url::Url::parse(&receiver.url).unwrap().port().unwrap();
    // A listener with a full backlog drops further connection requests.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind((UNRESPONSIVE_ADDRESS, port).into()).unwrap();
    let _listener = socket.listen(0).unwrap();
    let _connection = TcpStream::connect((UNRESPONSIVE_ADDRESS, port))
        .await
        .unwrap();
    let workspace = app.create_workspace().await;
    let settings = json!({ "timeoutSeconds": 5, "retrySchedule": [] });
    let endpoint = workspace
        .create_endpoint_with(&get_named_url(&receiver), settings)
        .await;

    let event_id = workspace.publish_event().await;

    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;
}

#[tokio::test]
async fn name_resolves_while_many_other_lookups_get_no_response() {
    let unanswered_count = Arc::new(AtomicUsize::new(0));
    let counter = unanswered_count.clone();
    let app = start_app(move |label| {
        if label == "receiver" {
            return DnsReply::Addresses(vec![Ipv4Addr::LOCALHOST]);
        }
        counter.fetch_add(1, Ordering::Relaxed);
        DnsReply::Silence
    })
    .await;
    let noisy_workspace = app.create_workspace().await;
    for index in 0..50 {
        noisy_workspace
            .create_endpoint(&format!("https://slow{index}.test"))
            .await;
    }
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&get_named_url(&receiver)).await;
    noisy_workspace.publish_event().await;
    wait_until("the unanswered queries", async || {
        unanswered_count.load(Ordering::Relaxed) >= 100
    })
    .await;

    workspace.publish_event().await;

    receiver.wait_for_requests(1).await;
    let failed_count = app.database.count_attempts("failure IS NOT NULL").await;
    assert_eq!(
        failed_count, 0,
        "the delivery waited for the other lookups to end"
    );
}
