//! Tokens, and their roles, access levels and scopes.

use async_graphql::{Enum, ID, SimpleObject};

use super::page::define_page;
use super::scalars::Date;
use crate::auth;

/// The role of a workspace token's user.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "auth::Role")]
pub enum WorkspaceRole {
    /// An administrator. With `READ_WRITE` access, can manage the workspace's endpoints.
    Admin,
    /// Any other user.
    Member,
}

/// The access level of a workspace token.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "auth::Access")]
pub enum TokenAccess {
    /// Allows every operation that the token's role allows.
    ReadWrite,
    /// Allows no changes, and no access to secrets.
    ReadOnly,
}

/// A permission of a service token. The operator token has every scope.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "auth::Scope")]
pub enum ServiceScope {
    /// Publish, release and discard events.
    Publish,
    /// Create and delete workspaces and their tokens.
    Provision,
    /// Modify the catalog of event types.
    Catalog,
    /// Read the metrics, and the endpoints and logs of every workspace, but no secrets.
    Observe,
}

/// The metadata of a token, without its secret value.
#[derive(SimpleObject)]
pub struct Token {
    /// The token id, with the prefix `tok_`. Pass it to `revokeToken`.
    id: ID,
    /// The user id of a workspace token.
    user_id: Option<String>,
    /// The role of a workspace token.
    role: Option<WorkspaceRole>,
    /// The access level of a workspace token.
    access: Option<TokenAccess>,
    /// The name of a service token.
    name: Option<String>,
    /// The scopes of a service token.
    scopes: Option<Vec<ServiceScope>>,
    /// When the token was created.
    created_at: Date,
    /// When the token expires. Null if it is valid until it is revoked.
    expires_at: Option<Date>,
}

impl From<auth::Token> for Token {
    fn from(token: auth::Token) -> Self {
        let scopes = token
            .scopes
            .map(|scopes| scopes.into_iter().map(ServiceScope::from).collect());
        Self {
            id: token.id.into(),
            user_id: token.user_id,
            role: token.role.map(Into::into),
            access: token.access.map(Into::into),
            name: token.name,
            scopes,
            created_at: Date(token.created_at),
            expires_at: token.expires_at.map(Date),
        }
    }
}

define_page! {
    /// A page of tokens.
    name: TokenPage,
    item: Token,
    source: auth::Token,
    convert: Token::from,
}
