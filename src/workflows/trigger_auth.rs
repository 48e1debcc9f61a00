//! Authenticates and rate-limits a request to a trigger URL, before its body is read.

use secrecy::ExposeSecret;
use tracing::instrument;

use super::store::workflows::{self as store, LiveTrigger};
use super::{TriggerError, Workflows};
use crate::crypto::token::{TokenHash, are_hashes_equal, hash_token};
use crate::database::{BatchHandler, Database};
use crate::error::{Error, Result};
use crate::ids::WorkflowId;
use crate::tenants::Tenant;

const MAX_UNAUTHORIZED_PER_MINUTE: i32 = 60;

/// Proof that a request had a valid secret for a live workflow, and was within its rate limit.
pub struct AuthenticatedTrigger(pub(super) LiveTrigger);

/// Requests with a wrong secret have a separate limit, so they cannot exhaust the real sender's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RateLimitKey {
    workflow_key: i64,
    has_valid_secret: bool,
}

/// Looks up trigger tokens in batches. Nothing is cached, so a pause or a rotation applies
/// immediately on every server.
pub(super) struct TriggerLookup(pub Database);

impl AuthenticatedTrigger {
    /// Returns the tenant whose share of the server the request uses.
    pub fn tenant(&self) -> Tenant {
        Tenant::Workspace(self.0.workspace)
    }
}

impl Workflows {
    /// Checks the trigger URL's `token`, the rate limit and `secret`.
    #[instrument(name = "workflows.authenticate_trigger", level = "debug", skip_all)]
    pub async fn authenticate_trigger(
        &self,
        token: &str,
        secret: Option<&str>,
    ) -> Result<AuthenticatedTrigger, TriggerError> {
        let trigger = self.trigger_lookup.submit(hash_token(token)).await?;
        let trigger = trigger.ok_or(TriggerError::NotFound)?;
        let has_valid_secret = self.is_valid_secret(&trigger, secret.unwrap_or_default())?;

        let key = RateLimitKey {
            workflow_key: trigger.workflow_key,
            has_valid_secret,
        };
        let mut limit = trigger.requests_per_minute;
        if !has_valid_secret {
            limit = limit.min(MAX_UNAUTHORIZED_PER_MINUTE);
        }
        self.rate_limiter
            .try_acquire(&key, limit)
            .map_err(|retry_after| TriggerError::RateLimited { retry_after })?;

        if !has_valid_secret {
            return Err(TriggerError::Unauthorized);
        }
        Ok(AuthenticatedTrigger(trigger))
    }

    /// Compares hashes, which have a fixed length, so that timing reveals nothing about a secret.
    fn is_valid_secret(&self, trigger: &LiveTrigger, secret: &str) -> Result<bool> {
        let Some(valid_secrets) = trigger.keyring.decrypt_valid(&self.vault, trigger.now) else {
            let id = WorkflowId(trigger.keyring.owner_id);
            return Err(Error::internal(format!("a secret of {id} is corrupt")));
        };
        let received_hash = hash_token(secret);
        Ok(valid_secrets.iter().any(|valid_secret| {
            let expected_hash = hash_token(valid_secret.encode().expose_secret());
            are_hashes_equal(&received_hash, &expected_hash)
        }))
    }
}

impl BatchHandler for TriggerLookup {
    type Request = TokenHash;
    type Response = Option<LiveTrigger>;

    fn database(&self) -> &Database {
        &self.0
    }

    async fn handle_batch(&self, token_hashes: &[TokenHash]) -> Result<Vec<Option<LiveTrigger>>> {
        let mut transaction = self.0.begin_indexed_read().await?;
        store::find_live_triggers(&mut transaction, token_hashes).await
    }
}
