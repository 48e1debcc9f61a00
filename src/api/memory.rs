//! Limits the memory that the bodies of requests and responses hold.

use std::ops::Range;
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::response::Response;
use bytes::Bytes;

use crate::error::{Error, Result};
use crate::tenants::{Shares, Tenant, TenantLimiter, TenantPermit};

/// A caller waits this long for memory, and then gets a 503. The time is random, because rejecting
/// a burst of callers all at once would delay every other request.
const MAX_WAIT: Range<Duration> = Duration::from_secs(1)..Duration::from_secs(3);

/// Smaller bodies need no reservation, so they never wait behind large ones. The connection limit
/// bounds their total.
const MAX_UNRESERVED_BYTES: usize = 16 << 10;
const MAX_UNRESERVED_OPERATOR_BYTES: usize = 64 << 10;

/// In KiB. A client that reads slowly keeps its whole response in memory.
const RESPONSE_SHARES: Shares = Shares {
    anonymous: 16 << 10,
    each_workspace: 32 << 10,
    all_untrusted: 128 << 10,
    operator: 128 << 10,
};

/// An evicted response stays in memory until every client has read it, so this exceeds the size of
/// the cache.
const CACHE_KIBIBYTES: u32 = 64 << 10;

/// The budgets for request bodies and for responses.
pub struct MemoryBudget {
    requests: TenantLimiter,
    responses: TenantLimiter,
    cached_responses: TenantLimiter,
}

/// Bytes that return their reservation when the last reference to them is dropped.
struct ReservedBytes {
    bytes: Bytes,
    _permits: Vec<TenantPermit>,
}

impl MemoryBudget {
    /// Divides `request_mebibytes` among the tenants. Only publishers send very large bodies.
    pub fn new(request_mebibytes: u32) -> Self {
        let kibibytes = request_mebibytes << 10;
        Self {
            requests: TenantLimiter::new(Shares {
                anonymous: kibibytes / 32,
                each_workspace: kibibytes / 32,
                all_untrusted: kibibytes / 4,
                operator: kibibytes / 4 * 3,
            }),
            responses: TenantLimiter::new(RESPONSE_SHARES),
            cached_responses: TenantLimiter::new(Shares {
                operator: CACHE_KIBIBYTES,
                ..RESPONSE_SHARES
            }),
        }
    }

    /// Reserves memory for a request body of `byte_count`. A small one needs no permit.
    pub async fn reserve_request(
        &self,
        tenant: Tenant,
        byte_count: usize,
    ) -> Result<Option<TenantPermit>> {
        reserve(&self.requests, tenant, byte_count).await
    }

    /// Returns `json` with a reservation for caching it, or `None` if there is no memory for that.
    pub async fn try_reserve_cached(&self, json: &Bytes) -> Option<Bytes> {
        let kibibytes = json.len().div_ceil(1024) as u32;
        let reservation =
            self.cached_responses
                .acquire(Tenant::Operator, kibibytes, Duration::ZERO);
        Some(attach_permits(json.clone(), vec![reservation.await.ok()?]))
    }

    /// Makes `response` count against the tenant's share until it has been sent.
    pub async fn reserve_response(&self, tenant: Tenant, response: Response) -> Result<Response> {
        let byte_count = response.body().size_hint().lower() as usize;
        let Some(permit) = reserve(&self.responses, tenant, byte_count).await? else {
            return Ok(response);
        };
        let (parts, body) = response.into_parts();
        let bytes = to_bytes(body, byte_count).await.map_err(Error::internal)?;
        Ok(Response::from_parts(
            parts,
            Body::from(attach_permits(bytes, vec![permit])),
        ))
    }
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Keeps `permits` for as long as any part of `bytes` is referenced.
pub fn attach_permits(bytes: Bytes, permits: Vec<TenantPermit>) -> Bytes {
    if permits.is_empty() {
        return bytes;
    }
    Bytes::from_owner(ReservedBytes {
        bytes,
        _permits: permits,
    })
}

async fn reserve(
    limiter: &TenantLimiter,
    tenant: Tenant,
    byte_count: usize,
) -> Result<Option<TenantPermit>> {
    let max_unreserved_bytes = if tenant == Tenant::Operator {
        MAX_UNRESERVED_OPERATOR_BYTES
    } else {
        MAX_UNRESERVED_BYTES
    };
    if byte_count <= max_unreserved_bytes {
        return Ok(None);
    }
    let kibibytes = byte_count.div_ceil(1024) as u32;
    let max_wait = rand::random_range(MAX_WAIT);
    Ok(Some(limiter.acquire(tenant, kibibytes, max_wait).await?))
}
