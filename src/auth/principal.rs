//! The identity behind a request.

use std::sync::Arc;

use chrono::{DateTime, Utc};

use crate::audit::{Actor, ActorKind};
use crate::ids::{TokenId, WorkspaceKey};
use crate::tenants::Tenant;

/// Who is making a request.
#[derive(Debug, Clone)]
pub enum Principal {
    /// The request has no token, or one that is unknown, revoked or expired.
    Anonymous,
    /// The company that runs Hookyard. It has every scope.
    Operator,
    Service(Arc<Service>),
    User(Arc<User>),
}

/// One of the operator's programs, identified by a service token.
#[derive(Debug)]
pub struct Service {
    pub token: TokenId,
    pub name: String,
    pub scopes: Vec<Scope>,
}

/// A user of one workspace, identified by a workspace token.
#[derive(Debug)]
pub struct User {
    pub token: TokenId,
    pub workspace: Workspace,
    /// The operator's own id for the user.
    pub id: String,
    pub role: Role,
    pub access: Access,
}

/// A tenant: one of the operator's customers.
#[derive(Debug, Clone)]
pub struct Workspace {
    pub key: WorkspaceKey,
    pub id: String,
    pub name: String,
    pub created_at: DateTime<Utc>,
}

/// A user's role in the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Role {
    Admin,
    Member,
}

/// Whether a workspace token can make changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Access {
    ReadWrite,
    ReadOnly,
}

/// A group of operations that a service token can be granted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Scope {
    Publish,
    Provision,
    Catalog,
    Observe,
}

impl Principal {
    /// Returns the tenant whose share of the server this principal's requests use.
    pub fn tenant(&self) -> Tenant {
        match self {
            Self::Anonymous => Tenant::Anonymous,
            Self::Operator | Self::Service(_) => Tenant::Operator,
            Self::User(user) => Tenant::Workspace(user.workspace.key),
        }
    }

    pub fn has_scope(&self, scope: Scope) -> bool {
        match self {
            Self::Operator => true,
            Self::Service(service) => service.scopes.contains(&scope),
            Self::Anonymous | Self::User(_) => false,
        }
    }

    /// Returns the identity to record in the audit log.
    pub(super) fn to_actor(&self) -> Actor {
        match self {
            Self::User(user) => user.to_actor(),
            Self::Service(service) => Actor {
                kind: ActorKind::Service,
                name: Some(service.name.clone()),
                token: Some(service.token),
            },
            Self::Operator => Actor::OPERATOR,
            Self::Anonymous => unreachable!("an anonymous principal is granted no permission"),
        }
    }
}

impl User {
    /// Returns whether the token has both the role `ADMIN` and the access `READ_WRITE`.
    pub(super) fn is_admin(&self) -> bool {
        self.role == Role::Admin && self.access == Access::ReadWrite
    }

    pub(super) fn to_actor(&self) -> Actor {
        Actor {
            kind: ActorKind::User,
            name: Some(self.id.clone()),
            token: Some(self.token),
        }
    }
}
