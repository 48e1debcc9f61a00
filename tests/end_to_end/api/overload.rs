//! The limits on request memory and on connections.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{
    Client, Database, HttpResponse, OPERATOR_TOKEN, Server, TestApp, assert_contains, send_request,
    wait_until, with_timeout,
};

async fn connect(client: &Client) -> TcpStream {
    let address = client.base_url().replace("http://", "");
    TcpStream::connect(address).await.unwrap()
}

/// Starts a POST that declares `byte_count` and sends no body. It returns after the server has
/// reserved the memory, which it shows by asking for the body.
async fn start_upload(client: &Client, path: &str, token: &str, byte_count: usize) -> TcpStream {
    let mut stream = connect(client).await;
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {byte_count}\r\nExpect: 100-continue\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut status_line = [0; 12];
    with_timeout("100 Continue", stream.read_exact(&mut status_line))
        .await
        .unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 100");
    stream
}

async fn post_padded_query(client: &Client) -> HttpResponse {
    let query = format!("{{ __typename }}{}", " ".repeat(100_000));
    let request = client.build_request(reqwest::Method::POST, "/graphql");
    send_request(request.json(&json!({ "query": query }))).await
}

#[tokio::test]
async fn large_publish_beyond_the_budget_gets_503_until_memory_is_free() {
    let app = TestApp::start_with_env(&[("HOOKYARD_BODY_MEMORY_MIB", "32")]).await;
    let workspace = app.create_workspace().await;
    let padded_event = format!("{}{}", workspace.build_event(), " ".repeat(1 << 20));
    let uploads = [
        start_upload(&app.anonymous, "/events", OPERATOR_TOKEN, 12 << 20).await,
        start_upload(&app.anonymous, "/events", OPERATOR_TOKEN, 12 << 20).await,
    ];

    let response = app.operator.post("/events", padded_event.clone()).await;

    assert_eq!(response.status, 503);
    assert_eq!(response.get_header("retry-after"), "1");
    assert_eq!(response.parse_json()["error"], "unavailable");
    workspace.publish_event().await;
    drop(uploads);
    wait_until("the large publish to succeed", async || {
        app.operator
            .post("/events", padded_event.clone())
            .await
            .status
            == 202
    })
    .await;
}

#[tokio::test]
async fn unfinished_anonymous_uploads_use_only_the_anonymous_share() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut uploads = Vec::new();
    for _ in 0..8 {
        uploads.push(start_upload(&app.anonymous, "/graphql", "none", 256 << 10).await);
    }

    assert_eq!(post_padded_query(&app.anonymous).await.status, 503);

    assert_eq!(post_padded_query(&workspace.admin).await.status, 200);
    app.anonymous.query_catalog("name").await;
}

#[tokio::test]
async fn idle_connections_and_stalled_uploads_do_not_shut_out_other_clients() {
    let database = Database::create().await;
    let server = Server::start_with_file_limit(&database, 400).await;
    server
        .log
        .wait_for_line("the limit on open files is low")
        .await;
    let mut connections = Vec::new();
    for _ in 0..100 {
        connections.push(connect(&server.anonymous).await);
    }
    for _ in 0..150 {
        connections.push(start_upload(&server.anonymous, "/graphql", "none", 100).await);
    }

    assert_contains(&server.anonymous.get("/healthz").await.body, "ok");

    server.create_workspace().await.publish_event().await;
}
