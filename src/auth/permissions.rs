//! Permissions as types.
//!
//! Each service method takes one of these values, and only this module can construct one. A
//! permission check therefore cannot be omitted, and a permission for one workspace cannot be used
//! on another.

use std::sync::Arc;

use super::principal::{Access, Principal, Scope, User};
use crate::audit::Actor;
use crate::error::{Error, Result};
use crate::ids::WorkspaceKey;

/// Permission that every workspace token has.
pub struct WorkspaceMember(Arc<User>);

/// Permission to change one workspace's endpoints and deliveries.
pub struct WorkspaceAdmin(Arc<User>);

/// Permission to read one workspace's endpoints and logs, but no secret.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WorkspaceRead(WorkspaceKey);

/// Permission to create workflows in one workspace, and to change the user's own.
pub struct WorkflowWrite(Arc<User>);

/// Permission to read those of one workspace's workflows that are visible to the principal.
pub struct WorkflowRead {
    workspace: WorkspaceKey,
    /// `None` for a principal with the `OBSERVE` scope.
    user: Option<Arc<User>>,
}

/// Permission to publish events to any workspace.
pub struct EventPublish(());

/// Permission to create and delete workspaces and their tokens.
pub struct WorkspaceProvision(Principal);

/// Permission to find and list workspaces.
pub struct WorkspaceLookup(());

/// Permission to change the catalog.
pub struct CatalogWrite(Principal);

/// Permission to read across workspaces: the metrics and the failing endpoints.
pub struct GlobalRead(());

/// Permission that only the operator token has: to manage service tokens.
pub struct OperatorAccess(());

/// Each method returns its permission, or [`Error::Unauthorized`] naming the required credential.
impl Principal {
    pub fn require_workspace_member(&self) -> Result<WorkspaceMember> {
        match self {
            Self::User(user) => Ok(WorkspaceMember(user.clone())),
            _ => deny("a workspace token"),
        }
    }

    pub fn require_workspace_admin(&self) -> Result<WorkspaceAdmin> {
        match self {
            Self::User(user) if user.is_admin() => Ok(WorkspaceAdmin(user.clone())),
            _ => deny("a workspace token with role ADMIN and access READ_WRITE"),
        }
    }

    pub fn require_workspace_read(&self, workspace: WorkspaceKey) -> Result<WorkspaceRead> {
        match self {
            Self::User(user) if user.is_admin() && user.workspace.key == workspace => {
                Ok(WorkspaceRead(workspace))
            }
            _ if self.has_scope(Scope::Observe) => Ok(WorkspaceRead(workspace)),
            _ => deny(
                "a workspace token with role ADMIN and access READ_WRITE, or the OBSERVE scope",
            ),
        }
    }

    pub fn require_workflow_write(&self) -> Result<WorkflowWrite> {
        match self {
            Self::User(user) if user.access == Access::ReadWrite => Ok(WorkflowWrite(user.clone())),
            _ => deny("a workspace token with access READ_WRITE"),
        }
    }

    pub fn require_workflow_read(&self, workspace: WorkspaceKey) -> Result<WorkflowRead> {
        match self {
            Self::User(user) if user.workspace.key == workspace => Ok(WorkflowRead::for_user(user)),
            _ if self.has_scope(Scope::Observe) => Ok(WorkflowRead {
                workspace,
                user: None,
            }),
            _ => deny("a workspace token, or the OBSERVE scope"),
        }
    }

    pub fn require_event_publish(&self) -> Result<EventPublish> {
        if !self.has_scope(Scope::Publish) {
            return deny("the operator token, or a service token with the PUBLISH scope");
        }
        Ok(EventPublish(()))
    }

    pub fn require_workspace_provision(&self) -> Result<WorkspaceProvision> {
        if !self.has_scope(Scope::Provision) {
            return deny("the operator token, or a service token with the PROVISION scope");
        }
        Ok(WorkspaceProvision(self.clone()))
    }

    pub fn require_workspace_lookup(&self) -> Result<WorkspaceLookup> {
        if !self.has_scope(Scope::Provision) && !self.has_scope(Scope::Observe) {
            return deny(
                "the operator token, or a service token with the PROVISION or OBSERVE scope",
            );
        }
        Ok(WorkspaceLookup(()))
    }

    pub fn require_catalog_write(&self) -> Result<CatalogWrite> {
        if !self.has_scope(Scope::Catalog) {
            return deny("the operator token, or a service token with the CATALOG scope");
        }
        Ok(CatalogWrite(self.clone()))
    }

    pub fn require_global_read(&self) -> Result<GlobalRead> {
        if !self.has_scope(Scope::Observe) {
            return deny("the operator token, or a service token with the OBSERVE scope");
        }
        Ok(GlobalRead(()))
    }

    pub fn require_operator(&self) -> Result<OperatorAccess> {
        match self {
            Self::Operator => Ok(OperatorAccess(())),
            _ => deny("the operator token"),
        }
    }
}

fn deny<Permission>(required: &'static str) -> Result<Permission> {
    Err(Error::Unauthorized { required })
}

impl WorkspaceMember {
    pub fn user(&self) -> &User {
        &self.0
    }

    pub fn to_workflow_read(&self) -> WorkflowRead {
        WorkflowRead::for_user(&self.0)
    }
}

impl WorkspaceAdmin {
    pub fn workspace(&self) -> WorkspaceKey {
        self.0.workspace.key
    }

    pub fn workspace_id(&self) -> &str {
        &self.0.workspace.id
    }

    pub fn actor(&self) -> Actor {
        self.0.to_actor()
    }

    pub fn to_read(&self) -> WorkspaceRead {
        WorkspaceRead(self.workspace())
    }
}

impl WorkspaceRead {
    pub fn workspace(self) -> WorkspaceKey {
        self.0
    }
}

impl WorkflowWrite {
    pub fn workspace(&self) -> WorkspaceKey {
        self.0.workspace.key
    }

    pub fn user_id(&self) -> &str {
        &self.0.id
    }

    pub fn actor(&self) -> Actor {
        self.0.to_actor()
    }

    pub fn is_admin(&self) -> bool {
        self.0.is_admin()
    }

    /// Fails unless the user is also a workspace administrator.
    pub fn require_workspace_admin(&self) -> Result<WorkspaceAdmin> {
        Principal::User(self.0.clone()).require_workspace_admin()
    }

    pub fn to_workflow_read(&self) -> WorkflowRead {
        WorkflowRead::for_user(&self.0)
    }
}

impl WorkflowRead {
    fn for_user(user: &Arc<User>) -> Self {
        Self {
            workspace: user.workspace.key,
            user: Some(user.clone()),
        }
    }

    pub fn workspace(&self) -> WorkspaceKey {
        self.workspace
    }

    /// Returns the only user whose private workflows are visible, or `None` if all are visible.
    pub fn restricted_user_id(&self) -> Option<&str> {
        match &self.user {
            Some(user) if !user.is_admin() => Some(&user.id),
            _ => None,
        }
    }

    pub fn can_read_secrets(&self) -> bool {
        let user = self.user.as_ref();
        user.is_some_and(|user| user.access == Access::ReadWrite)
    }
}

impl WorkspaceProvision {
    pub fn actor(&self) -> Actor {
        self.0.to_actor()
    }

    pub(super) fn is_operator(&self) -> bool {
        matches!(self.0, Principal::Operator)
    }
}

impl CatalogWrite {
    pub fn actor(&self) -> Actor {
        self.0.to_actor()
    }
}
