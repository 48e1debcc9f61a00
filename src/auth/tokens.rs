//! Issues, lists and revokes workspace tokens and service tokens. Only a token's hash is stored.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use secrecy::{ExposeSecret, SecretString};
use sqlx::PgConnection;
use tracing::instrument;

use super::store::tokens as store;
use super::{
    Access, Authenticator, OperatorAccess, Role, SERVICE_TOKEN_PREFIX, Scope,
    WORKSPACE_TOKEN_PREFIX, Workspace, WorkspaceProvision,
};
use crate::audit::{Action, Actor};
use crate::crypto::Vault;
use crate::crypto::token::{TokenHash, generate_token, hash_token};
use crate::database::Database;
use crate::error::{Error, Result};
use crate::ids::{OPERATOR_WORKSPACE_KEY, TokenId, WorkspaceKey};
use crate::pagination::{Page, PageRequest};
use crate::validation::{is_valid_workspace_id, validate_label};

const TOKEN_NOT_FOUND: Error = Error::NotFound("Token");
const WORKSPACE_NOT_FOUND: Error = Error::NotFound("Workspace");

/// The metadata of a stored token. A workspace token has `user_id`, `role` and `access`. A service
/// token has `name` and `scopes`.
pub struct Token {
    pub(super) key: i64,
    pub id: TokenId,
    pub user_id: Option<String>,
    pub role: Option<Role>,
    pub access: Option<Access>,
    pub name: Option<String>,
    pub scopes: Option<Vec<Scope>>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
}

/// A new token with its plaintext, which cannot be retrieved later.
pub struct IssuedToken {
    pub id: TokenId,
    pub token: SecretString,
}

/// The input of [`Tokens::issue_workspace_token`].
pub struct NewWorkspaceToken {
    pub workspace_id: String,
    pub user_id: String,
    pub role: Role,
    pub access: Access,
    pub expires_in_seconds: Option<i32>,
}

/// The input of [`Tokens::issue_service_token`].
pub struct NewServiceToken {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub expires_in_seconds: Option<i32>,
}

/// The service that manages tokens.
pub struct Tokens {
    pub database: Database,
    pub vault: Arc<Vault>,
    pub authenticator: Arc<Authenticator>,
}

impl IssuedToken {
    fn generate(prefix: &str) -> Self {
        Self {
            id: TokenId::generate(),
            token: generate_token(prefix),
        }
    }

    pub(super) fn hash(&self) -> TokenHash {
        hash_token(self.token.expose_secret())
    }
}

impl Tokens {
    /// Issues a token for one user of a workspace.
    #[instrument(name = "tokens.issue_workspace_token", level = "debug", skip_all)]
    pub async fn issue_workspace_token(
        &self,
        permission: &WorkspaceProvision,
        input: NewWorkspaceToken,
    ) -> Result<IssuedToken> {
        validate_label("userId", &input.user_id)?;
        validate_lifetime(input.expires_in_seconds)?;
        let issued = IssuedToken::generate(WORKSPACE_TOKEN_PREFIX);
        let detail = format!(
            "For the user {}: {:?}, {:?}",
            input.user_id, input.role, input.access
        );

        let mut transaction = self.database.begin().await?;
        let workspace = lock_workspace(&mut transaction, &input.workspace_id).await?;
        store::insert_workspace_token(&mut transaction, workspace, &issued, &input).await?;
        let action = Action::TokenCreated;
        permission
            .actor()
            .record(&mut transaction, workspace, action, issued.id, &detail)
            .await?;
        transaction.commit().await?;
        Ok(issued)
    }

    /// Issues a token for one of the operator's programs.
    #[instrument(name = "tokens.issue_service_token", level = "debug", skip_all)]
    pub async fn issue_service_token(
        &self,
        _: &OperatorAccess,
        mut input: NewServiceToken,
    ) -> Result<IssuedToken> {
        validate_label("name", &input.name)?;
        if input.scopes.is_empty() {
            let message = "scopes must contain at least one scope";
            return Err(Error::invalid_input("scopes", message));
        }
        input.scopes.sort();
        input.scopes.dedup();
        validate_lifetime(input.expires_in_seconds)?;
        let issued = IssuedToken::generate(SERVICE_TOKEN_PREFIX);
        let detail = format!("For the service {}: {:?}", input.name, input.scopes);

        let mut transaction = self.database.begin().await?;
        store::insert_service_token(&mut transaction, &issued, &input).await?;
        Actor::OPERATOR
            .record(
                &mut transaction,
                OPERATOR_WORKSPACE_KEY,
                Action::TokenCreated,
                issued.id,
                &detail,
            )
            .await?;
        transaction.commit().await?;
        Ok(issued)
    }

    #[instrument(name = "tokens.list_workspace_tokens", level = "debug", skip_all)]
    pub async fn list_workspace_tokens(
        &self,
        _: &WorkspaceProvision,
        workspace: &Workspace,
        page: PageRequest,
    ) -> Result<Page<Token>> {
        self.list(workspace.key, page).await
    }

    #[instrument(name = "tokens.list_service_tokens", level = "debug", skip_all)]
    pub async fn list_service_tokens(
        &self,
        _: &OperatorAccess,
        page: PageRequest,
    ) -> Result<Page<Token>> {
        self.list(store::NO_WORKSPACE, page).await
    }

    /// Revokes a token. For any principal but the operator, a service token is not found.
    #[instrument(name = "tokens.revoke", level = "debug", skip_all)]
    pub async fn revoke(&self, permission: &WorkspaceProvision, id: &str) -> Result<()> {
        let id = TokenId::parse(id).ok_or(TOKEN_NOT_FOUND)?;

        let mut transaction = self.database.begin().await?;
        let deleted = store::delete(&mut transaction, id, permission.is_operator())
            .await?
            .ok_or(TOKEN_NOT_FOUND)?;
        let workspace = deleted.workspace_key.unwrap_or(OPERATOR_WORKSPACE_KEY);
        let detail = format!("Held by {}", deleted.holder_name);
        let action = Action::TokenRevoked;
        permission
            .actor()
            .record(&mut transaction, workspace, action, id, &detail)
            .await?;
        self.authenticator.commit_revocation(transaction).await
    }

    /// Revokes all tokens of a user, and returns whether there were any. The removal is stored,
    /// because it also stops the workflows that the user created.
    #[instrument(name = "tokens.remove_user", level = "debug", skip_all)]
    pub async fn remove_user(
        &self,
        permission: &WorkspaceProvision,
        workspace_id: &str,
        user_id: &str,
    ) -> Result<bool> {
        validate_label("userId", user_id)?;

        let mut transaction = self.database.begin().await?;
        let workspace = lock_workspace(&mut transaction, workspace_id).await?;
        let revoked_count = store::delete_for_user(&mut transaction, workspace, user_id).await?;
        store::record_user_removal(&mut transaction, workspace, user_id).await?;
        let detail = format!("Tokens revoked: {revoked_count}");
        let action = Action::UserRemoved;
        permission
            .actor()
            .record(&mut transaction, workspace, action, user_id, &detail)
            .await?;
        self.authenticator.commit_revocation(transaction).await?;
        Ok(revoked_count > 0)
    }

    async fn list(&self, workspace: WorkspaceKey, page: PageRequest) -> Result<Page<Token>> {
        let range = page.into_range(&self.vault.cursors, "Token", workspace)?;
        let tokens = store::list(&self.database.pool(), workspace, &range).await?;
        Ok(range.build_page(&self.vault.cursors, tokens, |token| token.key))
    }
}

/// Returns the workspace's key, and prevents its deletion until the transaction ends.
async fn lock_workspace(connection: &mut PgConnection, id: &str) -> Result<WorkspaceKey> {
    if !is_valid_workspace_id(id) {
        return Err(WORKSPACE_NOT_FOUND);
    }
    let key = store::lock_workspace_key(connection, id).await?;
    key.ok_or(WORKSPACE_NOT_FOUND)
}

fn validate_lifetime(expires_in_seconds: Option<i32>) -> Result<()> {
    if expires_in_seconds.is_some_and(|seconds| seconds < 1) {
        let message = "expiresInSeconds must be at least 1";
        return Err(Error::invalid_input("expiresInSeconds", message));
    }
    Ok(())
}
