//! Publishes a workflow's draft as a version, and reads and restores versions.

use chrono::{DateTime, Utc};
use tracing::instrument;
use uuid::Uuid;

use super::store::versions as store;
use super::{State, Workflow, WorkflowPatch, Workflows};
use crate::audit::Action;
use crate::auth::WorkflowWrite;
use crate::error::{Error, Result};
use crate::ids::WorkflowId;
use crate::pagination::{Page, PageRequest};

/// How runs are started.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Trigger {
    /// By a request to the trigger URL, or by a user.
    Webhook,
    /// Only by a user.
    Manual,
}

/// The versioned part of a workflow.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub trigger: Trigger,
    /// A [`super::BodyType`] as JSON. `None` accepts any body.
    pub body_type: Option<String>,
    /// The endpoint of each step.
    pub endpoint_ids: Vec<Uuid>,
}

/// A published, immutable definition.
pub struct Version {
    pub workflow_id: WorkflowId,
    pub number: i32,
    pub definition: Definition,
    pub published_by: String,
    pub published_at: DateTime<Utc>,
}

impl Workflows {
    /// Stores the draft as the next version, which new runs use. The state is unchanged.
    #[instrument(name = "workflows.publish", level = "debug", skip_all)]
    pub async fn publish(&self, permission: &WorkflowWrite, id: &str) -> Result<Workflow> {
        let mut edit = self.begin_edit(permission, id).await?;
        let user_id = permission.user_id();
        let number = store::publish_draft(&mut edit.transaction, &edit.workflow, user_id).await?;
        edit.commit(Action::WorkflowPublished, &format!("Version {number}"))
            .await
    }

    /// Publishes the draft, and makes the workflow live if its state is still `Draft`. Also returns
    /// whether it changed the state.
    pub async fn publish_and_activate(
        &self,
        permission: &WorkflowWrite,
        id: &str,
    ) -> Result<(Workflow, bool)> {
        let workflow = self.publish(permission, id).await?;
        if workflow.state != State::Draft {
            return Ok((workflow, false));
        }
        let patch = WorkflowPatch {
            state: Some(State::Live),
            ..WorkflowPatch::default()
        };
        Ok((self.update(permission, id, patch).await?, true))
    }

    /// Copies a version into the draft. Runs use it after the draft is published.
    #[instrument(name = "workflows.restore_version", level = "debug", skip_all)]
    pub async fn restore_version(
        &self,
        permission: &WorkflowWrite,
        id: &str,
        number: i32,
    ) -> Result<Workflow> {
        let mut edit = self.begin_edit(permission, id).await?;
        let version = store::find(&mut edit.transaction, &edit.workflow, number)
            .await?
            .ok_or(Error::NotFound("Workflow version"))?;
        edit.save_draft(&version.definition).await?;
        edit.commit(Action::WorkflowRestored, &format!("Version {number}"))
            .await
    }

    #[instrument(name = "workflows.find_version", level = "debug", skip_all)]
    pub async fn find_version(&self, workflow: &Workflow, number: i32) -> Result<Option<Version>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        store::find(&mut transaction, workflow, number).await
    }

    #[instrument(name = "workflows.list_versions", level = "debug", skip_all)]
    pub async fn list_versions(
        &self,
        workflow: &Workflow,
        page: PageRequest,
    ) -> Result<Page<Version>> {
        let cipher = &self.vault.cursors;
        let range = page.into_range(cipher, "Workflow version", workflow.key)?;
        let mut transaction = self.database.begin_indexed_read().await?;
        let versions = store::list(
            &mut transaction,
            workflow,
            range.before_key,
            range.fetch_limit(),
        )
        .await?;
        Ok(range.build_page(cipher, versions, |version| version.number.into()))
    }
}
