//! Resolves a bearer token to a [`Principal`], with a short-lived cache and a rate limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;
use tracing::instrument;

use super::{Principal, SERVICE_TOKEN_PREFIX, WORKSPACE_TOKEN_PREFIX, store};
use crate::crypto::token::{TokenHash, are_hashes_equal, hash_token};
use crate::database::{Database, DatabaseStatus, Transaction};
use crate::error::{Error, Result};
use crate::ids::TokenId;
use crate::rate_limit::FixedWindowLimiter;

/// The longest that a token revoked on another server still works on this one.
const CACHE_TTL: Duration = Duration::from_millis(750);
const CACHE_CAPACITY: usize = 10_000;
/// Anyone can send an unknown token, so those lookups get only part of the connection pool.
const MAX_CONCURRENT_UNKNOWN_LOOKUPS: usize = 2;

pub struct AuthenticatorConfig {
    pub operator_token: SecretString,
    /// The rate limit of each workspace token.
    pub requests_per_minute: i32,
}

/// Authenticates requests.
pub struct Authenticator {
    database: Database,
    operator_token_hash: TokenHash,
    cache: Cache<TokenHash, CachedPrincipal>,
    /// Counts this server's revocations. A cache entry from an earlier generation is invalid.
    revocation_generation: AtomicU64,
    unknown_lookup_permits: Arc<Semaphore>,
    rate_limiter: FixedWindowLimiter<TokenId>,
    requests_per_minute: i32,
}

#[derive(Clone)]
struct CachedPrincipal {
    principal: Principal,
    loaded_at: Instant,
    /// The token's remaining lifetime at `loaded_at`.
    token_expires_in: Option<Duration>,
    /// Makes the requests that find this entry outdated share one lookup.
    reload_permit: Arc<Semaphore>,
    revocation_generation: u64,
}

impl Authenticator {
    pub fn new(database: Database, config: &AuthenticatorConfig) -> Self {
        Self {
            database,
            operator_token_hash: hash_token(config.operator_token.expose_secret()),
            cache: Cache::new(CACHE_CAPACITY),
            revocation_generation: AtomicU64::new(0),
            unknown_lookup_permits: Arc::new(Semaphore::new(MAX_CONCURRENT_UNKNOWN_LOOKUPS)),
            rate_limiter: FixedWindowLimiter::new(),
            requests_per_minute: config.requests_per_minute,
        }
    }

    /// Returns the holder of `token`. A missing or invalid token gives [`Principal::Anonymous`].
    #[instrument(name = "auth.authenticate", level = "debug", skip_all)]
    pub async fn authenticate(&self, token: Option<&str>) -> Result<Principal> {
        let Some(token) = token else {
            return Ok(Principal::Anonymous);
        };
        let hash = hash_token(token);
        if are_hashes_equal(&hash, &self.operator_token_hash) {
            return Ok(Principal::Operator);
        }
        if !token.starts_with(SERVICE_TOKEN_PREFIX) && !token.starts_with(WORKSPACE_TOKEN_PREFIX) {
            return Ok(Principal::Anonymous);
        }
        self.authenticate_hash(hash).await
    }

    /// Authenticates a request for the metrics, which must also work while the database does not.
    /// Then a token is accepted if it was valid when this server last checked it.
    pub async fn authenticate_observer(&self, token: Option<&str>) -> Result<Principal> {
        let last_known = token.and_then(|token| self.get_cached(&hash_token(token), Duration::MAX));
        let Some(last_known) = last_known else {
            return self.authenticate(token).await;
        };
        if self.database.monitor().status() == DatabaseStatus::Unreachable {
            return Ok(last_known);
        }
        match self.authenticate(token).await {
            Err(Error::Unavailable(_)) => Ok(last_known),
            result => result,
        }
    }

    /// Commits a transaction that deleted tokens, and invalidates this server's cache.
    pub async fn commit_revocation(&self, transaction: Transaction) -> Result<()> {
        let result = transaction.commit().await;
        // A commit that reports an error may still have taken effect.
        self.revocation_generation.fetch_add(1, Ordering::SeqCst);
        Ok(result?)
    }

    /// Returns the holder of a stored token, and counts the request against a user's rate limit.
    pub(super) async fn authenticate_hash(&self, hash: TokenHash) -> Result<Principal> {
        let principal = self.get_or_load_principal(hash).await?;
        let requests_per_minute = self.requests_per_minute;
        if let Principal::User(user) = &principal {
            self.rate_limiter
                .try_acquire(&user.token, requests_per_minute)
                .map_err(|_| Error::RateLimited {
                    requests_per_minute,
                })?;
        }
        Ok(principal)
    }

    async fn get_or_load_principal(&self, hash: TokenHash) -> Result<Principal> {
        if let Some(principal) = self.get_cached(&hash, CACHE_TTL) {
            return Ok(principal);
        }
        let permits = match self.cache.get(&hash) {
            Some(outdated) => outdated.reload_permit,
            None => self.unknown_lookup_permits.clone(),
        };
        let _permit = permits.acquire().await;
        if let Some(principal) = self.get_cached(&hash, CACHE_TTL) {
            return Ok(principal);
        }

        let loaded_at = Instant::now();
        // Read before the query, so that a revocation during the query invalidates its result.
        let revocation_generation = self.revocation_generation.load(Ordering::SeqCst);
        let Some(holder) = store::tokens::find_holder(&self.database.pool(), &hash).await? else {
            self.cache.remove(&hash);
            return Ok(Principal::Anonymous);
        };
        let cached = CachedPrincipal {
            principal: holder.principal.clone(),
            loaded_at,
            token_expires_in: holder.expires_in,
            reload_permit: Arc::new(Semaphore::new(1)),
            revocation_generation,
        };
        self.cache.insert(hash, cached);
        Ok(holder.principal)
    }

    /// Returns the cached holder, unless the entry is older than `max_age`, the token has expired,
    /// or this server has revoked any token since.
    fn get_cached(&self, hash: &TokenHash, max_age: Duration) -> Option<Principal> {
        let cached = self.cache.get(hash)?;
        let max_age = max_age.min(cached.token_expires_in.unwrap_or(Duration::MAX));
        let is_valid = cached.loaded_at.elapsed() < max_age
            && cached.revocation_generation == self.revocation_generation.load(Ordering::SeqCst);
        is_valid.then_some(cached.principal)
    }
}
