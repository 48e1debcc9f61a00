//! Content encodings and size limit of trigger bodies.

use std::io::Write;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use http_body_util::Channel;
use hyper::body::Frame;
use reqwest::RequestBuilder;
use serde_json::json;

use super::{MAX_BODY_BYTES, assert_rejected};
use crate::support::{TestApp, Workflow, as_str, send_request};

/// JSON with whitespace and a number that a round trip would normalize.
const BODY: &str = " {\"a\": 1.10}\r\n";

/// Compresses `text` in the gzip format.
fn compress_gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Compresses `text` in the zlib format, which HTTP calls `deflate`.
fn compress_zlib(text: &str) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Builds a body that sends `text` in two chunks, without a content length.
fn build_chunked_body(text: &'static str) -> reqwest::Body {
    let (mut sender, body) = Channel::<Bytes>::new(2);
    for chunk in [&text[..5], &text[5..]] {
        sender.try_send(Frame::data(chunk.into())).unwrap();
    }
    reqwest::Body::wrap(body)
}

/// Builds a trigger request with `body` and the header `Content-Encoding: encoding`.
fn build_encoded_request(workflow: &Workflow, encoding: &str, body: Vec<u8>) -> RequestBuilder {
    workflow
        .build_trigger_request(body)
        .header("content-encoding", encoding)
}

#[tokio::test]
async fn body_in_any_supported_encoding_is_stored_verbatim() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = workspace.create_live_workflow(json!({})).await;
    let body_with_bom = format!("\u{feff}{BODY}");
    // A Brotli stream with one uncompressed block. The header encodes the length of `BODY`.
    let brotli_body = [&[0x8b, 0x06, 0x80], BODY.as_bytes(), &[0x03]].concat();
    let zstd_body = zstd::encode_all(BODY.as_bytes(), 1).unwrap();

    let (start, end) = BODY.as_bytes().split_at(5);
    let zstd_frames = [start, end].map(|part| zstd::encode_all(part, 1).unwrap());

    for request in [
        build_encoded_request(&workflow, "zstd", zstd_frames.concat()),
        workflow
            .build_trigger_request(body_with_bom.clone())
            .header("content-type", "application/x-www-form-urlencoded"),
        workflow.build_trigger_request(build_chunked_body(BODY)),
        build_encoded_request(&workflow, "GZIP", compress_gzip(&body_with_bom)),
        build_encoded_request(&workflow, "deflate", compress_zlib(BODY)),
        build_encoded_request(&workflow, "br", brotli_body),
        build_encoded_request(&workflow, "zstd", zstd_body),
    ] {
        let response = send_request(request).await.parse_json();
        let run_id = as_str(&response["runId"]);
        let run = workflow
            .wait_for_run(run_id, "SUCCEEDED", "triggerBody")
            .await;
        assert_eq!(run["triggerBody"], BODY);
    }
}

#[tokio::test]
async fn body_size_limit_applies_after_decompression() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = workspace.create_live_workflow(json!({})).await;
    let largest_body = format!("\"{}\"", "x".repeat(MAX_BODY_BYTES - 2));
    let oversized_body = format!("{largest_body} ");

    let request = build_encoded_request(&workflow, "gzip", compress_gzip(&largest_body));
    assert_eq!(send_request(request).await.status, 202);
    let request = build_encoded_request(&workflow, "gzip", compress_gzip(&oversized_body));
    assert_rejected(request, 413, "body_too_large").await;
}

#[tokio::test]
async fn undecodable_body_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = workspace.create_live_workflow(json!({})).await;

    let invalid_gzip = build_encoded_request(&workflow, "gzip", BODY.into());
    assert_rejected(invalid_gzip, 400, "invalid_json").await;
    let invalid_utf8 = workflow.build_trigger_request(b"\"\xff\"".to_vec());
    assert_rejected(invalid_utf8, 400, "invalid_json").await;
}

#[tokio::test]
async fn large_window_brotli_is_rejected() {
    let app = TestApp::start().await;
    let workflow = app
        .create_workspace()
        .await
        .create_live_workflow(json!({}))
        .await;
    // The 14-bit header for a 1 GiB window, then an uncompressed block of two bytes, and the end.
    let body = [&[0x11, 0x1e, 0x02, 0x00, 0x02], &b"{}"[..], &[0x03]].concat();
    let mut decoded = Vec::new();
    brotli_decompressor::BrotliDecompress(&mut &body[..], &mut decoded).unwrap();
    assert_eq!(decoded, b"{}");

    assert_rejected(
        build_encoded_request(&workflow, "br", body),
        400,
        "invalid_json",
    )
    .await;
}
