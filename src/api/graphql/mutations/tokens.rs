//! The mutations that issue and revoke tokens, and create portal links.

use async_graphql::{Context, ID, InputObject, Object, SimpleObject};
use secrecy::ExposeSecret;

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::{ServiceScope, TokenAccess, WorkspaceRole};
use crate::auth::{self, NewServiceToken, NewWorkspaceToken};
use crate::error::Result;

#[derive(Default)]
pub struct TokenMutation;

#[Object]
impl TokenMutation {
    /// Creates a token for a user of a workspace. Requires the `PROVISION` scope.
    async fn create_workspace_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The token's user and permissions.")] input: CreateWorkspaceTokenInput,
    ) -> Result<IssuedToken> {
        let permission = context.caller().require_workspace_provision()?;
        let new_token = NewWorkspaceToken {
            workspace_id: input.workspace_id.0,
            user_id: input.user_id,
            role: input.role.into(),
            access: input.access.into(),
            expires_in_seconds: input.expires_in_seconds,
        };
        let tokens = &context.app().tokens;
        let token = tokens.issue_workspace_token(&permission, new_token).await?;
        Ok(token.into())
    }

    /// Creates a token for one of the operator's services. Requires the operator token.
    async fn create_service_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The token's name and scopes.")] input: CreateServiceTokenInput,
    ) -> Result<IssuedToken> {
        let permission = context.caller().require_operator()?;
        let new_token = NewServiceToken {
            name: input.name,
            scopes: input.scopes.into_iter().map(Into::into).collect(),
            expires_in_seconds: input.expires_in_seconds,
        };
        let tokens = &context.app().tokens;
        let token = tokens.issue_service_token(&permission, new_token).await?;
        Ok(token.into())
    }

    /// Creates a link that signs in to the portal with the permissions of the caller's token.
    /// Requires a workspace token.
    async fn create_portal_link(&self, context: &Context<'_>) -> Result<PortalLink> {
        let permission = context.caller().require_workspace_member()?;
        let app = context.app();
        let url = app
            .sessions
            .create_link(&permission, &app.public_url)
            .await?;
        Ok(PortalLink {
            url: url.expose_secret().into(),
        })
    }

    /// Revokes a token. Requires the `PROVISION` scope for a workspace token, and the operator
    /// token for a service token.
    async fn revoke_token(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The `id` of the token.")] token_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_workspace_provision()?;
        context.app().tokens.revoke(&permission, &token_id).await?;
        Ok(true)
    }
}

/// The fields of a new token for one user of one workspace.
#[derive(InputObject)]
struct CreateWorkspaceTokenInput {
    /// The id of the workspace that the token is valid for.
    workspace_id: ID,
    /// Your own id for the person or program that uses the token.
    user_id: String,
    /// The user's role in the workspace.
    role: WorkspaceRole,
    /// Whether the token has write access.
    access: TokenAccess,
    /// The lifetime of the token. If omitted, the token is valid until it is revoked.
    expires_in_seconds: Option<i32>,
}

/// The fields of a new token for one of the operator's services.
#[derive(InputObject)]
struct CreateServiceTokenInput {
    /// Identifies the service that uses the token.
    name: String,
    /// The token's scopes. At least one is required.
    scopes: Vec<ServiceScope>,
    /// The lifetime of the token. If omitted, the token is valid until it is revoked.
    expires_in_seconds: Option<i32>,
}

/// A newly created token.
#[derive(SimpleObject)]
struct IssuedToken {
    /// The token id, with the prefix `tok_`. Pass it to `revokeToken`.
    id: ID,
    /// The bearer token. Only its hash is stored, so it is returned only once.
    token: String,
}

impl From<auth::IssuedToken> for IssuedToken {
    fn from(issued: auth::IssuedToken) -> Self {
        Self {
            id: issued.id.into(),
            token: issued.token.expose_secret().into(),
        }
    }
}

/// A sign-in link for the portal.
#[derive(SimpleObject)]
struct PortalLink {
    /// A single-use URL that is valid for ten minutes. Its session lasts 12 hours, or until the
    /// token expires or is revoked.
    url: String,
}
