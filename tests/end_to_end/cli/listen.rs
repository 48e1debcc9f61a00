//! `hookyard listen`.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use reqwest::{Method, RequestBuilder};
use tokio::net::TcpListener;
use tokio::process::Child;

use crate::support::{Client, OutputCapture, build_command, send_request};

/// A running `hookyard listen` process, which is killed on drop.
pub struct Listener {
    pub url: String,
    pub stdout: OutputCapture,
    _process: Child,
}

impl Listener {
    /// Starts the process on a free port with the additional `flags`.
    pub async fn start(flags: &[&str]) -> Self {
        let arguments = [&["listen", "--port", "0"], flags].concat();
        let mut process = build_command(&arguments, &[]).spawn().unwrap();
        let stdout = OutputCapture::start(process.stdout.take().unwrap());
        let url = parse_trailing_url(&stdout.wait_for_line("http://").await);
        Self {
            url,
            stdout,
            _process: process,
        }
    }

    /// Builds an unsigned webhook request with the id `msg_1`.
    fn build_webhook_request(&self) -> RequestBuilder {
        Client::new(self.url.clone())
            .build_request(Method::POST, "/")
            .header("webhook-id", "msg_1")
    }
}

/// Returns the URL at the end of the output `line`.
pub fn parse_trailing_url(line: &str) -> String {
    line.rsplit(' ').next().unwrap().to_owned()
}

/// Starts an HTTP server that responds with 418, the webhook id and the body. Returns its URL.
async fn start_echo_server() -> String {
    let handler = async |headers: HeaderMap, body: String| {
        let response_body = format!("{:?} {body}", headers["webhook-id"]);
        (StatusCode::IM_A_TEAPOT, response_body)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hooks", listener.local_addr().unwrap());
    let router = Router::new().route("/hooks", post(handler));
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

#[tokio::test]
async fn listen_with_invalid_signature_returns_401() {
    let listener = Listener::start(&["--secret", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"]).await;
    let request = listener
        .build_webhook_request()
        .header("webhook-signature", "v1,AAAA")
        .header("webhook-timestamp", chrono::Utc::now().timestamp());

    assert_eq!(send_request(request).await.status, 401);
    listener.stdout.wait_for_line("no signature matches").await;
}

#[tokio::test]
async fn listen_with_forward_returns_upstream_response() {
    let upstream_url = start_echo_server().await;
    let listener = Listener::start(&["--forward", &upstream_url]).await;

    let response = send_request(listener.build_webhook_request().body("{ }")).await;

    assert_eq!(response.status, 418);
    assert_eq!(response.body, "\"msg_1\" { }");
    listener
        .stdout
        .wait_for_line("upstream responded with 418")
        .await;
}

#[tokio::test]
async fn listen_with_status_flag_overrides_upstream_status() {
    let upstream_url = start_echo_server().await;
    let listener = Listener::start(&["--forward", &upstream_url, "--status", "503"]).await;

    let response = send_request(listener.build_webhook_request().body("{ }")).await;

    assert_eq!(response.status, 503);
    assert_eq!(response.body, "\"msg_1\" { }");
    listener
        .stdout
        .wait_for_line("upstream responded with 418")
        .await;
}
