//! Single-use portal links, and the sessions that they are redeemed for.
//!
//! Each has the permissions of the workspace token that created it, and ends when that token does.

use std::sync::Arc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;
use tracing::instrument;

use super::store::sessions::{self as store, SessionState};
use super::{Authenticator, PORTAL_LINK_PREFIX, Principal, SESSION_PREFIX, WorkspaceMember};
use crate::crypto::token::{generate_token, hash_token};
use crate::database::Database;
use crate::error::{Error, Result};

const MAX_CONCURRENT_QUERIES: usize = 2;
const LINK_LIFETIME: Duration = Duration::from_mins(10);
pub const SESSION_LIFETIME: Duration = Duration::from_hours(12);

/// The service that manages portal links and sessions.
pub struct Sessions {
    database: Database,
    authenticator: Arc<Authenticator>,
    /// Anyone can send a made-up link or cookie, so those queries get only part of the pool.
    query_permits: Semaphore,
}

impl Sessions {
    pub fn new(database: Database, authenticator: Arc<Authenticator>) -> Self {
        Self {
            database,
            authenticator,
            query_permits: Semaphore::new(MAX_CONCURRENT_QUERIES),
        }
    }

    /// Creates a portal link, and returns its URL.
    #[instrument(name = "sessions.create_link", level = "debug", skip_all)]
    pub async fn create_link(
        &self,
        permission: &WorkspaceMember,
        public_url: &str,
    ) -> Result<SecretString> {
        let link = generate_token(PORTAL_LINK_PREFIX);
        let link_hash = hash_token(link.expose_secret());
        let token = permission.user().token;

        let mut transaction = self.database.begin_indexed().await?;
        if !store::insert_link(&mut transaction, &link_hash, token, LINK_LIFETIME).await? {
            return Err(Error::Unauthorized {
                required: "a token that has not been revoked",
            });
        }
        transaction.commit().await?;
        Ok(format!("{public_url}/portal/enter?link={}", link.expose_secret()).into())
    }

    /// Returns whether `link` can still be redeemed.
    #[instrument(name = "sessions.is_link_valid", level = "debug", skip_all)]
    pub async fn is_link_valid(&self, link: &str) -> Result<bool> {
        let principal = self.find_principal(link, SessionState::Link).await?;
        Ok(matches!(principal, Principal::User(_)))
    }

    /// Consumes `link` and returns the secret of a new session, or `None` if the link is invalid.
    #[instrument(name = "sessions.redeem_link", level = "debug", skip_all)]
    pub async fn redeem_link(&self, link: &str) -> Result<Option<SecretString>> {
        let session = generate_token(SESSION_PREFIX);
        let session_hash = hash_token(session.expose_secret());
        let link_hash = hash_token(link);

        let _permit = self.query_permits.acquire().await;
        let mut transaction = self.database.begin().await?;
        let is_redeemed = store::redeem_link(
            &mut transaction,
            &link_hash,
            &session_hash,
            SESSION_LIFETIME,
        )
        .await?;
        transaction.commit().await?;
        Ok(is_redeemed.then_some(session))
    }

    /// Returns the user of a session. A missing or invalid one gives [`Principal::Anonymous`].
    #[instrument(name = "sessions.authenticate", level = "debug", skip_all)]
    pub async fn authenticate(&self, session: Option<&str>) -> Result<Principal> {
        match session {
            Some(session) => self.find_principal(session, SessionState::Open).await,
            None => Ok(Principal::Anonymous),
        }
    }

    /// Deletes the session, if there is one.
    #[instrument(name = "sessions.end", level = "debug", skip_all)]
    pub async fn end(&self, session: Option<&str>) -> Result<()> {
        let Some(session) = session else {
            return Ok(());
        };
        let _permit = self.query_permits.acquire().await;
        let mut transaction = self.database.begin().await?;
        store::delete(&mut transaction, &hash_token(session)).await?;
        transaction.commit().await?;
        Ok(())
    }

    async fn find_principal(&self, secret: &str, state: SessionState) -> Result<Principal> {
        let _permit = self.query_permits.acquire().await;
        match store::find_token_hash(&self.database.pool(), &hash_token(secret), state).await? {
            Some(token_hash) => self.authenticator.authenticate_hash(token_hash).await,
            None => Ok(Principal::Anonymous),
        }
    }
}
