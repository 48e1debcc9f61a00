//! A minimal HTTPS server on the loopback interface, with a self-signed certificate.

use std::fs;
use std::sync::{Arc, LazyLock};

use axum::http::{HeaderMap, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{Accept, TlsAcceptor};

static TLS_IDENTITY: LazyLock<TlsIdentity> = LazyLock::new(TlsIdentity::generate);

/// The certificate that all the HTTPS servers of this process use.
struct TlsIdentity {
    acceptor: TlsAcceptor,
    certificate_path: String,
}

impl TlsIdentity {
    /// Generates a self-signed certificate and writes it to a PEM file.
    fn generate() -> Self {
        let host_names = [
            "127.0.0.1".into(),
            "localhost".into(),
            "receiver.test".into(),
        ];
        let certified_key = rcgen::generate_simple_self_signed(host_names).unwrap();
        let directory = env!("CARGO_TARGET_TMPDIR");
        let certificate_path = format!("{directory}/receiver-{}.pem", std::process::id());
        fs::write(&certificate_path, certified_key.cert.pem()).unwrap();

        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let certificate_chain = vec![certified_key.cert.der().clone()];
        let config = rustls::ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(certificate_chain, certified_key.signing_key.into())
            .unwrap();
        Self {
            acceptor: TlsAcceptor::from(Arc::new(config)),
            certificate_path,
        }
    }
}

/// Returns the path of the certificate's PEM file, for `HOOKYARD_CA_FILE`.
pub fn get_certificate_path() -> &'static str {
    &TLS_IDENTITY.certificate_path
}

/// Performs the server side of the TLS handshake on `stream`.
pub fn accept_tls(stream: TcpStream) -> Accept<TcpStream> {
    TLS_IDENTITY.acceptor.accept(stream)
}

/// A request that Hookyard sent to a test server.
#[derive(Clone)]
pub struct ReceivedRequest {
    /// Zero-based arrival order. Only a [`super::MockReceiver`] sets it.
    pub index: usize,
    /// Zero-based accept order of the connection that carried the request.
    pub connection_index: usize,
    /// The path and query string.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl ReceivedRequest {
    /// Returns the value of the header `name`, and panics if it is absent.
    #[track_caller]
    pub fn get_header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// Returns the event id from the `webhook-id` header.
    pub fn get_event_id(&self) -> String {
        self.get_header("webhook-id").into()
    }

    /// Parses the body as JSON.
    pub fn parse_json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Verifies the signature against `secret` with the Standard Webhooks reference library.
    pub fn is_signed_with(&self, secret: &str) -> bool {
        let webhook = standardwebhooks::Webhook::new(secret).unwrap();
        webhook.verify(&self.body, &self.headers).is_ok()
    }
}

/// Builds an empty response with the status `code`.
pub fn build_response(code: u16) -> Response {
    StatusCode::from_u16(code).unwrap().into_response()
}

/// Starts a server that passes each request to `handler`, and returns its URL.
///
/// If `handler` returns `None`, the connection is closed without a response.
pub async fn start_https_server<H, F>(handler: H) -> String
where
    H: Fn(ReceivedRequest) -> F + Send + Sync + 'static,
    F: Future<Output = Option<Response>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/hook", listener.local_addr().unwrap());
    let handler = Arc::new(handler);
    tokio::spawn(async move {
        let mut connection_index = 0;
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve_connection(stream, connection_index, handler.clone()));
            connection_index += 1;
        }
    });
    url
}

/// Serves HTTPS on `stream` until it closes. I/O errors are ignored, because tests provoke them.
async fn serve_connection<H, F>(stream: TcpStream, connection_index: usize, handler: Arc<H>)
where
    H: Fn(ReceivedRequest) -> F,
    F: Future<Output = Option<Response>>,
{
    let _ = stream.set_nodelay(true);
    let Ok(tls_stream) = accept_tls(stream).await else {
        return;
    };
    let service = service_fn(move |request: Request<Incoming>| {
        let handler = handler.clone();
        async move {
            let (parts, body) = request.into_parts();
            let body = body
                .collect()
                .await
                .map_err(|_| "incomplete request body")?;
            let request = ReceivedRequest {
                index: 0,
                connection_index,
                path: parts.uri.to_string(),
                headers: parts.headers,
                body: body.to_bytes(),
            };
            handler(request)
                .await
                .ok_or("the handler closed the connection")
        }
    });
    let _ = http1::Builder::new()
        .serve_connection(TokioIo::new(tls_stream), service)
        .await;
}
