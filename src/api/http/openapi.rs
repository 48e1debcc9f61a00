//! `GET /openapi.json`, which is public and is built once for each catalog revision.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{Digest, SHA256, digest};
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum_extra::headers::HeaderMapExt;
use bytes::Bytes;
use tokio::sync::Mutex;

use super::caching::build_cacheable_response;
use super::{HttpState, Problem, REQUEST_TIMEOUT};
use crate::api::memory::attach_permits;
use crate::catalog::openapi::{ServerInfo, build_document};
use crate::error::Result;
use crate::tenants::{Shares, Tenant, TenantLimiter};

/// The document of an earlier revision stays in memory until its last client has read it.
const MAX_DOCUMENTS_IN_MEMORY: u32 = 4;

/// The latest document. All responses share its bytes.
pub struct DocumentCache {
    /// Locked during a build, so that concurrent requests share one.
    document: Mutex<Option<CachedDocument>>,
    document_slots: TenantLimiter,
}

#[derive(Clone)]
struct CachedDocument {
    catalog_revision: i64,
    json: Bytes,
    hash: Digest,
}

impl DocumentCache {
    pub fn new() -> Self {
        Self {
            document: Mutex::default(),
            document_slots: TenantLimiter::new(Shares {
                anonymous: MAX_DOCUMENTS_IN_MEMORY,
                each_workspace: 0,
                all_untrusted: MAX_DOCUMENTS_IN_MEMORY,
                operator: 0,
            }),
        }
    }

    /// Returns the document of `catalog_revision`, without waiting for a build.
    fn find_document(&self, catalog_revision: i64) -> Option<CachedDocument> {
        let document = self.document.try_lock().ok()?.clone();
        document.filter(|document| document.catalog_revision == catalog_revision)
    }
}

pub async fn handle_get(
    State(state): State<Arc<HttpState>>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let app = &state.app;
    let snapshot = app
        .database_monitor
        .with_timeout(REQUEST_TIMEOUT, app.catalog.snapshot())
        .await?;
    let document = if let Some(document) = state.openapi_cache.find_document(snapshot.revision) {
        document
    } else {
        let refresh = refresh_document(state.clone());
        app.compute
            .run(Tenant::Anonymous, REQUEST_TIMEOUT, refresh)
            .await?
    };

    let if_none_match = headers.typed_get();
    let response = build_cacheable_response(document.json, &document.hash, if_none_match.as_ref());
    Ok(([(CONTENT_TYPE, "application/json")], response).into_response())
}

/// Builds and caches the document of the current revision, unless another request just did.
async fn refresh_document(state: Arc<HttpState>) -> Result<CachedDocument> {
    let cache = &state.openapi_cache;
    let mut cached = cache.document.lock().await;
    let snapshot = state.app.catalog.snapshot().await?;
    if let Some(document) = &*cached
        && document.catalog_revision == snapshot.revision
    {
        return Ok(document.clone());
    }

    *cached = None;
    let slot = cache
        .document_slots
        .acquire(Tenant::Anonymous, 1, Duration::ZERO)
        .await?;
    let server = ServerInfo {
        public_url: state.app.public_url.clone(),
        brand: state.config.brand.clone(),
    };
    let json = build_document(&snapshot, &server)?;
    let document = CachedDocument {
        catalog_revision: snapshot.revision,
        hash: digest(&SHA256, &json),
        json: attach_permits(json.into(), vec![slot]),
    };
    Ok(cached.insert(document).clone())
}
