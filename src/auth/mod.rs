//! Authentication and authorization: tokens, portal sessions, principals and permissions.

mod authenticator;
mod permissions;
mod principal;
mod sessions;
mod store;
mod tokens;

pub use self::authenticator::{Authenticator, AuthenticatorConfig};
pub use self::permissions::{
    CatalogWrite, EventPublish, GlobalRead, OperatorAccess, WorkflowRead, WorkflowWrite,
    WorkspaceAdmin, WorkspaceLookup, WorkspaceMember, WorkspaceProvision, WorkspaceRead,
};
pub use self::principal::{Access, Principal, Role, Scope, User, Workspace};
pub use self::sessions::{SESSION_LIFETIME, Sessions};
pub use self::store::tokens::delete_expired_tokens;
pub use self::tokens::{IssuedToken, NewServiceToken, NewWorkspaceToken, Token, Tokens};

pub const OPERATOR_TOKEN_PREFIX: &str = "hyo_";
const SERVICE_TOKEN_PREFIX: &str = "hys_";
const WORKSPACE_TOKEN_PREFIX: &str = "hyw_";
const PORTAL_LINK_PREFIX: &str = "hyl_";
const SESSION_PREFIX: &str = "hyp_";
