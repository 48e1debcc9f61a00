//! Revokes tokens, and creates the temporary ones with which an operator acts in a workspace.

use std::time::Duration;

use anyhow::Result;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::{Client, REQUEST_TIMEOUT};

/// The user id of temporary tokens, which the audit log records.
const TEMPORARY_USER_ID: &str = "command-line";

const REVOKE_TOKEN: &str = "
    mutation($id: ID!) {
        revokeToken(tokenId: $id)
    }";

/// A client with a temporary token for a workspace administrator.
pub struct TemporaryAdmin {
    pub client: Client,
    token_id: String,
}

impl Client {
    /// Creates an administrator token for `workspace_id` that expires after `lifetime`.
    pub async fn create_temporary_admin(
        &self,
        workspace_id: &str,
        lifetime: Duration,
    ) -> Result<TemporaryAdmin> {
        let input = json!({
            "workspaceId": workspace_id,
            "userId": TEMPORARY_USER_ID,
            "role": "ADMIN",
            "access": "READ_WRITE",
            "expiresInSeconds": lifetime.as_secs(),
        });
        let issued = self
            .execute_mutation("createWorkspaceToken", input, "id token")
            .await?;
        let client = Self {
            http: self.http.clone(),
            graphql_url: self.graphql_url.clone(),
            token: issued["token"].as_str().map(SecretString::from),
        };
        let token_id = issued["id"].as_str().unwrap_or_default().to_owned();
        Ok(TemporaryAdmin { client, token_id })
    }

    /// Runs `operation` with a temporary administrator token, and then revokes the token.
    pub async fn run_as_workspace_admin(
        &self,
        workspace_id: &str,
        operation: impl AsyncFnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        let admin = self
            .create_temporary_admin(workspace_id, 2 * REQUEST_TIMEOUT)
            .await?;
        let result = operation(&admin.client).await;
        // A failed revocation must not replace `result`, and the token expires soon anyway.
        let _ = self.revoke_token(&admin.token_id).await;
        result
    }

    pub async fn revoke_token(&self, token_id: &str) -> Result<Value> {
        self.execute_operation(REVOKE_TOKEN, json!({ "id": token_id }))
            .await
    }
}
