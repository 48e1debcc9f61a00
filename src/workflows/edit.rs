//! The transaction in which a workflow is changed: lock, authorize, change, audit and commit.

use chrono::{DateTime, Utc};

use super::{Definition, NOT_FOUND, Workflow, Workflows, store};
use crate::audit::Action;
use crate::auth::WorkflowWrite;
use crate::database::Transaction;
use crate::error::{Error, Result};
use crate::ids::WorkflowId;

/// An open transaction that has locked a workflow which the user is allowed to change.
pub(super) struct WorkflowEdit<'a> {
    service: &'a Workflows,
    permission: &'a WorkflowWrite,
    pub transaction: Transaction,
    /// The workflow before the change.
    pub workflow: Workflow,
    /// The database's clock.
    pub now: DateTime<Utc>,
}

impl Workflows {
    /// Begins a transaction, and locks the workflow `id` in it.
    pub(super) async fn begin_edit<'a>(
        &'a self,
        permission: &'a WorkflowWrite,
        id: &str,
    ) -> Result<WorkflowEdit<'a>> {
        let id = WorkflowId::parse(id).ok_or(NOT_FOUND)?;
        let transaction = self.database.begin_indexed().await?;
        self.lock_for_edit(transaction, permission, id).await
    }

    /// Locks the workflow `id` in an existing transaction.
    pub(super) async fn lock_for_edit<'a>(
        &'a self,
        mut transaction: Transaction,
        permission: &'a WorkflowWrite,
        id: WorkflowId,
    ) -> Result<WorkflowEdit<'a>> {
        let now = store::workflows::lock(&mut transaction, id)
            .await?
            .ok_or(NOT_FOUND)?;
        let workflow = self
            .find_visible(&mut transaction, &permission.to_workflow_read(), id)
            .await?
            .ok_or(NOT_FOUND)?;
        if !workflow.is_editable_by(permission) {
            return Err(Error::Unauthorized {
                required: "a token of the workflow's creator or of an administrator",
            });
        }
        Ok(WorkflowEdit {
            service: self,
            permission,
            transaction,
            workflow,
            now,
        })
    }
}

impl WorkflowEdit<'_> {
    /// Replaces the draft. Only an administrator can add a step that is in neither the current
    /// draft nor the published version.
    pub async fn save_draft(&mut self, draft: &Definition) -> Result<()> {
        let mut existing_ids = self.workflow.draft.endpoint_ids.clone();
        if let Some(number) = self.workflow.published_version
            && let Some(published) =
                store::versions::find(&mut self.transaction, &self.workflow, number).await?
        {
            existing_ids.extend(published.definition.endpoint_ids);
        }
        let adds_step = draft
            .endpoint_ids
            .iter()
            .any(|id| !existing_ids.contains(id));
        if adds_step {
            self.permission.require_workspace_admin()?;
        }
        store::workflows::update_draft(&mut self.transaction, self.workflow.id, draft).await
    }

    /// Records the change in the audit log.
    pub async fn record(&mut self, action: Action, detail: &str) -> Result<()> {
        let Workflow { workspace, id, .. } = self.workflow;
        self.permission
            .actor()
            .record(&mut self.transaction, workspace, action, id, detail)
            .await
    }

    /// Records the change, commits, and returns the changed workflow.
    pub async fn commit(mut self, action: Action, detail: &str) -> Result<Workflow> {
        self.record(action, detail).await?;
        let permission = self.permission.to_workflow_read();
        let workflow = self
            .service
            .find_visible(&mut self.transaction, &permission, self.workflow.id)
            .await?
            .ok_or(NOT_FOUND)?;
        self.transaction.commit().await?;
        Ok(workflow)
    }
}
