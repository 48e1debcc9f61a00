//! Receivers with malformed responses or uncommon TLS settings.

use std::fmt::Write;
use std::fs;
use std::io::Read;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::support::{TestApp, as_str, assert_contains, create_temp_dir, get_path_str, wait_until};

/// A self-signed certificate, and a server that trusts it.
struct Fixture {
    app: TestApp,
    certificate: rcgen::Certificate,
    key: KeyPair,
}

impl Fixture {
    async fn start(is_ca: IsCa) -> Self {
        let key = KeyPair::generate().unwrap();
        let mut parameters = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        parameters.is_ca = is_ca;
        let certificate = parameters.self_signed(&key).unwrap();
        let directory = create_temp_dir();
        let path = format!("{}/ca.pem", get_path_str(&directory));
        fs::write(&path, certificate.pem()).unwrap();
        Self {
            app: TestApp::start_with_env(&[("HOOKYARD_CA_FILE", &path)]).await,
            certificate,
            key,
        }
    }

    fn build_tls_config(&self, requires_client_certificate: bool) -> ServerConfig {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut verifier = WebPkiClientVerifier::no_client_auth();
        if requires_client_certificate {
            let mut roots = RootCertStore::empty();
            roots.add(self.certificate.der().clone()).unwrap();
            verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .unwrap();
        }
        let key = self.key.serialize_der().try_into().unwrap();
        ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![self.certificate.der().clone()], key)
            .unwrap()
    }

    /// Sends a test event to a receiver that writes `response`, and returns the attempt.
    async fn run_attempt(&self, config: ServerConfig, response: Vec<u8>) -> Value {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let (stream, _) = listener.accept().await.unwrap();
            let accept = TlsAcceptor::from(Arc::new(config)).accept(stream);
            let mut result = accept.into_fallible().await;
            if let Ok(stream) = &mut result {
                stream.read_u8().await.unwrap();
                stream.write_all(&response).await.unwrap();
            }
            // Closing with unread data would reset the connection.
            std::future::pending::<()>().await;
        });

        let workspace = self.app.create_workspace().await;
        let endpoint = workspace.create_endpoint(&url).await;
        let event_id = workspace.send_test_event(&endpoint).await;
        let selection = "attempts { error cause responseBody }";
        let mut attempt = Value::Null;
        wait_until("the attempt", async || {
            let mut delivery = workspace
                .query_delivery(&endpoint, &event_id, selection)
                .await;
            attempt = delivery["attempts"].get_mut(0).map_or_default(Value::take);
            !attempt.is_null()
        })
        .await;
        attempt
    }
}

#[tokio::test]
async fn success_with_malformed_or_many_headers_is_a_success() {
    let fixture = Fixture::start(IsCa::NoCa).await;
    let mut many_headers = String::new();
    for index in 0..120 {
        write!(many_headers, "X-{index}: a\r\n").unwrap();
    }

    for headers in [
        "Name : value\r\n",
        "Name: a\r\n b\r\n",
        "no colon\r\n",
        &many_headers,
    ] {
        let response = format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: 0\r\n\r\n");

        let attempt = fixture
            .run_attempt(fixture.build_tls_config(false), response.into())
            .await;

        assert_eq!(attempt["error"], Value::Null, "{headers:?}");
    }
}

#[tokio::test]
async fn compressed_response_body_is_marked_as_such() {
    let fixture = Fixture::start(IsCa::NoCa).await;
    let mut body = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(&b"an error"[..], flate2::Compression::fast());
    encoder.read_to_end(&mut body).unwrap();
    let length = body.len();
    let head =
        format!("HTTP/1.1 500 Error\r\nContent-Encoding: gzip\r\nContent-Length: {length}\r\n\r\n");
    let response = [head.as_bytes(), &body].concat();

    let attempt = fixture
        .run_attempt(fixture.build_tls_config(false), response)
        .await;

    assert_contains(as_str(&attempt["responseBody"]), "compressed");
}

#[tokio::test]
async fn required_client_certificate_is_the_cause() {
    let fixture = Fixture::start(IsCa::NoCa).await;

    let attempt = fixture
        .run_attempt(fixture.build_tls_config(true), Vec::new())
        .await;

    assert_contains(as_str(&attempt["cause"]), "requires a client certificate");
}

#[tokio::test]
async fn required_http2_is_the_cause() {
    let fixture = Fixture::start(IsCa::NoCa).await;
    let mut config = fixture.build_tls_config(false);
    config.alpn_protocols = vec![b"h2".to_vec()];

    let attempt = fixture.run_attempt(config, Vec::new()).await;

    assert_contains(as_str(&attempt["cause"]), "does not accept HTTP/1.1");
}

#[tokio::test]
async fn authority_certificate_used_by_the_receiver_is_the_cause() {
    let fixture = Fixture::start(IsCa::Ca(BasicConstraints::Unconstrained)).await;

    let attempt = fixture
        .run_attempt(fixture.build_tls_config(false), Vec::new())
        .await;

    assert_contains(as_str(&attempt["cause"]), "CA:TRUE");
}
