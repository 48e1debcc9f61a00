//! Closing of inactive client connections.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use crate::support::{EnvVars, TestApp, with_timeout};

const SHORT_IDLE_TIMEOUT: EnvVars = &[("HOOKYARD_IDLE_TIMEOUT", "1s")];

/// Opens a connection with a small receive buffer, so that unread responses block the server.
async fn open_connection(app: &TestApp) -> TcpStream {
    let url = app.operator.base_url();
    let address = url.trim_start_matches("http://").parse().unwrap();
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    socket.connect(address).await.unwrap()
}

#[tokio::test]
async fn connection_that_stops_sending_is_closed() {
    let app = TestApp::start_with_env(SHORT_IDLE_TIMEOUT).await;
    for (request, expected_response_count) in [
        ("", 0),
        ("GET /healthz HTTP/1.1\r\nHost: a", 0),
        ("GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n", 1),
    ] {
        let mut stream = open_connection(&app).await;
        stream.write_all(request.as_bytes()).await.unwrap();

        let mut received = String::new();
        with_timeout(
            "the connection to close",
            stream.read_to_string(&mut received),
        )
        .await
        .unwrap();
        let response_count = received.matches("200 OK").count();
        assert_eq!(
            response_count, expected_response_count,
            "request: {request:?}"
        );
    }
}

#[tokio::test]
async fn connection_that_stops_reading_is_closed() {
    let app = TestApp::start_with_env(SHORT_IDLE_TIMEOUT).await;
    let mut stream = open_connection(&app).await;
    let requests = "GET /schema.graphql HTTP/1.1\r\nHost: a\r\n\r\n".repeat(1000);

    with_timeout("the connection to close", async {
        while stream.write_all(requests.as_bytes()).await.is_ok() {}
    })
    .await;
}
