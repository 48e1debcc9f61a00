//! Workspaces (tenants), their quotas, and the queue of their deleted data.

pub mod quota;
mod store;

use std::collections::HashMap;
use std::sync::Arc;

use tracing::instrument;
use uuid::Uuid;

pub use self::store::purge_queue::{self, PurgeTarget};
pub use self::store::workspaces::{find as find_by_id, list_keys, lock_events, try_lock_events};
use crate::audit::{self, Action, AuditEntry};
pub use crate::auth::Workspace;
use crate::auth::{Authenticator, WorkspaceLookup, WorkspaceProvision, WorkspaceRead};
use crate::crypto::Vault;
use crate::database::{Database, collect_column};
use crate::error::{Error, Result};
use crate::ids::{OPERATOR_WORKSPACE_ID, OPERATOR_WORKSPACE_KEY};
use crate::notifier::Notifier;
use crate::pagination::{Page, PageRequest};
use crate::validation::{is_valid_workspace_id, validate_label, validate_workspace_id};

const NOT_FOUND: Error = Error::NotFound("Workspace");

/// The service that manages workspaces.
pub struct Workspaces {
    pub database: Database,
    pub vault: Arc<Vault>,
    pub authenticator: Arc<Authenticator>,
    pub notifier: Notifier,
}

impl Workspaces {
    /// Creates a workspace. If `id` exists, returns that workspace unchanged, so that provisioning
    /// is idempotent. Without `id`, generates a UUID.
    #[instrument(name = "workspaces.create", level = "debug", skip_all)]
    pub async fn create(
        &self,
        _: &WorkspaceProvision,
        id: Option<String>,
        name: &str,
    ) -> Result<Workspace> {
        let id = id.unwrap_or_else(|| Uuid::now_v7().to_string());
        validate_workspace_id(&id)?;
        validate_label("name", name)?;

        let mut transaction = self.database.begin().await?;
        let workspace = store::workspaces::get_or_insert(&mut transaction, &id, name).await?;
        transaction.commit().await?;
        Ok(workspace)
    }

    /// Finds a workspace by its public id.
    #[instrument(name = "workspaces.find", level = "debug", skip_all)]
    pub async fn find(&self, _: &WorkspaceLookup, id: &str) -> Result<Option<Workspace>> {
        if !is_valid_workspace_id(id) {
            return Ok(None);
        }
        store::workspaces::find(&self.database.pool(), id).await
    }

    /// Loads the workspace of each permission. Deleted workspaces are omitted.
    #[instrument(name = "workspaces.load", level = "debug", skip_all)]
    pub async fn load(
        &self,
        permissions: &[WorkspaceRead],
    ) -> Result<HashMap<WorkspaceRead, Workspace>> {
        let keys = collect_column(permissions, |permission| permission.workspace());
        let by_key = store::workspaces::load(&self.database.pool(), &keys).await?;
        let mut workspaces = HashMap::new();
        for permission in permissions {
            if let Some(workspace) = by_key.get(&permission.workspace()) {
                workspaces.insert(*permission, workspace.clone());
            }
        }
        Ok(workspaces)
    }

    #[instrument(name = "workspaces.list", level = "debug", skip_all)]
    pub async fn list(&self, _: &WorkspaceLookup, page: PageRequest) -> Result<Page<Workspace>> {
        let range = page.into_range(&self.vault.cursors, "Workspace", 0)?;
        let workspaces = store::workspaces::list(&self.database.pool(), &range).await?;
        Ok(range.build_page(&self.vault.cursors, workspaces, |workspace| workspace.key))
    }

    #[instrument(name = "workspaces.list_audit_entries", level = "debug", skip_all)]
    pub async fn list_audit_entries(
        &self,
        permission: &WorkspaceRead,
        page: PageRequest,
    ) -> Result<Page<AuditEntry>> {
        let workspace = permission.workspace();
        let range = page.into_range(&self.vault.cursors, "Audit entry", workspace)?;
        let entries = audit::list_entries(&self.database.pool(), workspace, &range).await?;
        Ok(range.build_page(&self.vault.cursors, entries, |entry| entry.key))
    }

    /// Deletes a workspace with its tokens, endpoints and workflows. Its other data, which can be
    /// large, is purged in the background.
    #[instrument(name = "workspaces.delete", level = "debug", skip_all)]
    pub async fn delete(&self, permission: &WorkspaceProvision, id: &str) -> Result<()> {
        if id == OPERATOR_WORKSPACE_ID {
            let message = "The workspace @operator cannot be deleted";
            return Err(Error::invalid_input("workspaceId", message));
        }
        if !is_valid_workspace_id(id) {
            return Err(NOT_FOUND);
        }

        let mut transaction = self.database.begin_indexed().await?;
        let key = store::workspaces::delete(&mut transaction, id)
            .await?
            .ok_or(NOT_FOUND)?;
        purge_queue::schedule(&mut transaction, key, PurgeTarget::Workspace).await?;
        let action = Action::WorkspaceDeleted;
        permission
            .actor()
            .record(&mut transaction, OPERATOR_WORKSPACE_KEY, action, id, "")
            .await?;
        self.authenticator.commit_revocation(transaction).await?;
        self.notifier.record_endpoint_change();
        Ok(())
    }
}
