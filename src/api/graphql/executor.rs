//! Executes requests, and caches the responses to catalog queries.

use std::sync::Arc;

use async_graphql::{ServerError, ValidationMode};
use aws_lc_rs::digest::{Digest, SHA256, digest};
use bytes::Bytes;
use quick_cache::sync::Cache;

use super::context::RequestState;
use super::errors;
use super::response_limit::ResponseLimit;
use super::schema::{self, Schema};
use super::validation::{MAX_DEPTH, PreparedRequest, Request, RequestValidator};
use crate::api::App;
use crate::auth::Principal;
use crate::error::{Error, Result};

/// Frontends request the catalog frequently, with only a few distinct queries.
const RESPONSE_CACHE_CAPACITY: usize = 8;
const MAX_CACHED_QUERY_BYTES: usize = 4096;
const MAX_CACHED_RESPONSE_BYTES: usize = 4 << 20;

/// Validates and executes GraphQL requests.
pub struct Executor {
    app: Arc<App>,
    schema: Schema,
    /// The same schema with [`ResponseLimit`], which makes each field much slower to resolve.
    measuring_schema: Schema,
    validator: RequestValidator,
    response_cache: Cache<ResponseCacheKey, CachedResponse>,
}

/// The serialized response to an executed request.
#[derive(Clone)]
pub struct ExecutionResult {
    pub json: Bytes,
    /// The hash of `json`, if the response has no errors and is the same for every caller.
    pub public_hash: Option<Digest>,
}

/// The query and the operation name of a request.
type ResponseCacheKey = (String, Option<String>);

#[derive(Clone)]
struct CachedResponse {
    /// Any change to the catalog makes the response invalid.
    catalog_revision: i64,
    result: ExecutionResult,
}

impl Executor {
    pub fn new(app: Arc<App>, allow_introspection: bool) -> Self {
        // `RequestValidator` runs first, so async-graphql's full validation would be redundant.
        let create_builder = || {
            schema::create_builder()
                .validation_mode(ValidationMode::Fast)
                .limit_recursive_depth(MAX_DEPTH)
                .data(app.clone())
        };
        Self {
            schema: create_builder().finish(),
            measuring_schema: create_builder().extension(ResponseLimit).finish(),
            app,
            validator: RequestValidator::new(&schema::generate_sdl(), allow_introspection),
            response_cache: Cache::new(RESPONSE_CACHE_CAPACITY),
        }
    }

    /// Validates `request` and checks its cost, without running any resolver.
    pub fn prepare(&self, request: Request) -> Result<PreparedRequest, Vec<ServerError>> {
        self.validator.prepare(request)
    }

    /// Returns the cached response to `request`, which then needs no validation or execution.
    pub async fn find_cached_response(&self, request: &Request) -> Option<ExecutionResult> {
        if request.query.len() > MAX_CACHED_QUERY_BYTES {
            return None;
        }
        let key = (
            request.query.clone(),
            request
                .operation_name
                .clone()
                .filter(|name| !name.is_empty()),
        );
        let cached = self.response_cache.get(&key)?;
        let is_current = self.get_catalog_revision().await? == cached.catalog_revision;
        is_current.then_some(cached.result)
    }

    /// Executes a request as `caller`. Resolver errors are part of the returned JSON.
    pub async fn execute(
        &self,
        prepared: PreparedRequest,
        caller: Principal,
    ) -> Result<ExecutionResult> {
        let mut cache_slot = None;
        if let Some(query) = prepared.cacheable_query
            && query.len() <= MAX_CACHED_QUERY_BYTES
            && let Some(catalog_revision) = self.get_catalog_revision().await
        {
            let key = (query, prepared.operation_name);
            cache_slot = Some((key, catalog_revision));
        }

        let request = prepared.request.data(RequestState::new(caller));
        let mut response = if prepared.can_repeat_values {
            self.measuring_schema.execute(request).await
        } else {
            self.schema.execute(request).await
        };
        for error in &mut response.errors {
            errors::add_extensions(error);
        }
        let json = Bytes::from(serde_json::to_vec(&response).map_err(Error::internal)?);

        let is_public = prepared.is_public && response.is_ok();
        let result = ExecutionResult {
            public_hash: is_public.then(|| digest(&SHA256, &json)),
            json,
        };

        if let Some((key, catalog_revision)) = cache_slot
            && is_public
            && result.json.len() <= MAX_CACHED_RESPONSE_BYTES
            && let Some(json) = self.app.memory.try_reserve_cached(&result.json).await
        {
            let cached = CachedResponse {
                catalog_revision,
                result: ExecutionResult { json, ..result },
            };
            self.response_cache.insert(key, cached);
        }
        Ok(result)
    }

    /// Returns `None` if the catalog cannot be loaded. The resolver then reports the error.
    async fn get_catalog_revision(&self) -> Option<i64> {
        Some(self.app.catalog.snapshot().await.ok()?.revision)
    }
}
