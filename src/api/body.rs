//! Reads a request body with a size limit, a timeout and a memory reservation.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::memory::{MemoryBudget, attach_permits};
use crate::error::Error;
use crate::tenants::Tenant;
use crate::text;

const READ_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DISCARDED_BYTES: usize = 64 << 20;

const SMALL_BODY_BYTES: u64 = 16 << 10;
/// Bounds the larger bodies of untrusted callers that the I/O threads drain at the same time.
static DISCARD_PERMITS: Semaphore = Semaphore::const_new(32);

/// Why a request body was not read.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("Request body exceeds the limit of {max_bytes} bytes")]
    TooLarge { max_bytes: usize },

    #[error("{}", Error::BodyTimeout)]
    Timeout,

    #[error("{}", Error::Overloaded)]
    Overloaded,

    /// The connection closed early, or the transfer encoding is invalid.
    #[error("Failed to read the request body: {0}")]
    Transport(#[source] axum::Error),
}

impl From<BodyError> for Error {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge { .. } => Self::LimitExceeded(error.to_string()),
            BodyError::Timeout => Self::BodyTimeout,
            BodyError::Overloaded => Self::Overloaded,
            BodyError::Transport(_) => Self::invalid_input("body", error.to_string()),
        }
    }
}

/// Reads a body of at most `max_bytes`, and removes its byte-order mark. The returned bytes count
/// against the tenant's share of `budget` until they are dropped.
pub async fn read_body(
    budget: &MemoryBudget,
    tenant: Tenant,
    mut body: Body,
    max_bytes: usize,
) -> Result<Bytes, BodyError> {
    let read = buffer_body(budget, tenant, &mut body, max_bytes);
    match timeout(READ_TIMEOUT, read).await {
        Ok(Ok(bytes)) => Ok(strip_bom(&bytes)),
        Ok(Err(error)) => {
            discard_body(tenant, body);
            Err(error)
        }
        Err(_) => Err(BodyError::Timeout),
    }
}

/// Reserves memory for the declared length before reading. A chunked body declares none, so its
/// reservation doubles as it grows.
async fn buffer_body(
    budget: &MemoryBudget,
    tenant: Tenant,
    body: &mut Body,
    max_bytes: usize,
) -> Result<Bytes, BodyError> {
    let mut buffer = Vec::new();
    let mut permits = Vec::new();
    let mut chunk = Bytes::new();
    let mut required_bytes = body.size_hint().lower() as usize;
    loop {
        if required_bytes > max_bytes {
            return Err(BodyError::TooLarge { max_bytes });
        }
        if required_bytes > buffer.capacity() {
            let capacity = required_bytes.max(2 * buffer.capacity()).min(max_bytes);
            let reservation = budget.reserve_request(tenant, capacity - buffer.capacity());
            permits.extend(reservation.await.map_err(|_| BodyError::Overloaded)?);
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(&chunk);

        let Some(frame) = body.frame().await else {
            return Ok(attach_permits(buffer.into(), permits));
        };
        chunk = frame
            .map_err(BodyError::Transport)?
            .into_data()
            .unwrap_or_default();
        required_bytes = buffer.len() + chunk.len();
    }
}

/// Drains the body of a rejected request in a background task.
///
/// Many clients read the response only after they have sent the whole body. If the server closed
/// the connection first, they would report a connection reset instead of the error response.
pub fn discard_body(tenant: Tenant, body: Body) {
    let mut limited_body = Limited::new(body, MAX_DISCARDED_BYTES);
    let is_large = limited_body
        .size_hint()
        .exact()
        .is_none_or(|size| size > SMALL_BODY_BYTES);
    let drain = async move {
        let _permit = if is_large && tenant != Tenant::Operator {
            Some(DISCARD_PERMITS.acquire().await)
        } else {
            None
        };
        while let Some(Ok(_)) = limited_body.frame().await {}
    };
    tokio::spawn(timeout(DISCARD_TIMEOUT, drain));
}

/// Returns `bytes` without a leading byte-order mark, and without copying.
pub fn strip_bom(bytes: &Bytes) -> Bytes {
    bytes.slice_ref(text::strip_bom(bytes))
}
