//! Reads and decompresses the body of a trigger request.

use std::io::{self, Read};

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;
use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};

use crate::api::App;
use crate::api::body::{BodyError, read_body, strip_bom};
use crate::api::http::REQUEST_TIMEOUT;
use crate::api::memory::attach_permits;
use crate::error::Error;
use crate::tenants::Tenant;
use crate::workflows::{MAX_BODY_BYTES, TriggerError};

/// Larger than `MAX_BODY_BYTES`, because compression enlarges incompressible data.
const MAX_ENCODED_BODY_BYTES: usize = 2 * MAX_BODY_BYTES;
const BROTLI_BUFFER_BYTES: usize = 4096;
/// The first seven bits of a "large window" Brotli stream, which RFC 7932 does not allow. Its
/// decoder would fill a window of up to 1 GiB before returning any output.
const BROTLI_LARGE_WINDOW_BITS: u8 = 0b001_0001;

#[derive(Clone, Copy)]
enum Encoding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// Reads the body and decodes it according to `Content-Encoding`.
///
/// A body that cannot be read or decompressed is returned as empty. The service then rejects it as
/// invalid JSON, after the checks whose errors take precedence.
pub async fn read_decoded_body(
    app: &App,
    tenant: Tenant,
    headers: &HeaderMap,
    body: Body,
) -> Result<Bytes, TriggerError> {
    let mut body = match read_body(&app.memory, tenant, body, MAX_ENCODED_BODY_BYTES).await {
        Ok(body) => body,
        Err(BodyError::TooLarge { .. }) => return Err(TriggerError::BodyTooLarge),
        Err(BodyError::Transport(_)) => return Ok(Bytes::new()),
        Err(error) => return Err(Error::from(error).into()),
    };

    if let Some(encoding) = get_encoding(headers) {
        let decompress =
            async move { Ok::<_, Error>(decompress_body(encoding, &body).unwrap_or_default()) };
        let decoded = app.compute.run(tenant, REQUEST_TIMEOUT, decompress).await?;
        let permit = app.memory.reserve_request(tenant, decoded.len()).await?;
        body = attach_permits(decoded.into(), Vec::from_iter(permit));
    }
    if body.len() > MAX_BODY_BYTES {
        return Err(TriggerError::BodyTooLarge);
    }
    Ok(strip_bom(&body))
}

/// Returns `None` for an unknown encoding too, and the body is then read as it is.
fn get_encoding(headers: &HeaderMap) -> Option<Encoding> {
    let name = headers.get(CONTENT_ENCODING)?.to_str().ok()?;
    match name.to_lowercase().as_str() {
        "gzip" | "x-gzip" => Some(Encoding::Gzip),
        "deflate" => Some(Encoding::Deflate),
        "br" => Some(Encoding::Brotli),
        "zstd" => Some(Encoding::Zstd),
        _ => None,
    }
}

/// Decompresses up to one byte more than `MAX_BODY_BYTES`, which is enough to detect an oversized
/// body.
fn decompress_body(encoding: Encoding, input: &[u8]) -> io::Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match encoding {
        Encoding::Gzip => Box::new(MultiGzDecoder::new(input)),
        Encoding::Deflate => Box::new(ZlibDecoder::new(input)),
        Encoding::Brotli => {
            if input
                .first()
                .is_some_and(|byte| byte & 0x7f == BROTLI_LARGE_WINDOW_BITS)
            {
                return Err(io::ErrorKind::InvalidData.into());
            }
            Box::new(brotli_decompressor::Decompressor::new(
                input,
                BROTLI_BUFFER_BYTES,
            ))
        }
        // It decodes one block at a time, so it touches little of even a large window.
        Encoding::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
    };

    let mut output = Vec::new();
    decoder
        .take(MAX_BODY_BYTES as u64 + 1)
        .read_to_end(&mut output)?;
    Ok(output)
}
