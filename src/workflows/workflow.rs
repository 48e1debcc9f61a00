//! The workflow model.

use chrono::{DateTime, Utc};
use secrecy::{ExposeSecret, SecretString};

use super::store::workflows::WorkflowRow;
use super::{Definition, TRIGGER_PATH_PREFIX, Workflows};
use crate::auth::{WorkflowRead, WorkflowWrite};
use crate::crypto::keyring::Keyring;
use crate::error::{Error, Result};
use crate::ids::{WorkflowId, WorkspaceKey};

/// Only a `Live` workflow accepts requests at its trigger URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Draft,
    Live,
    Paused,
}

/// Which users of the workspace can see a workflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Visibility {
    /// Its creator and the administrators.
    Private,
    /// All of them.
    Public,
}

/// A workflow as one principal sees it. Having one is the permission to read its versions and runs.
pub struct Workflow {
    pub(super) workspace: WorkspaceKey,
    pub(super) key: i64,
    pub id: WorkflowId,
    pub name: String,
    pub state: State,
    pub visibility: Visibility,
    pub requests_per_minute: i32,
    /// The id of the user for whom runs act.
    pub creator: String,
    pub is_creator_removed: bool,
    /// The trigger URL.
    pub url: String,
    /// `None` if the principal is not allowed to read secrets.
    pub secret: Option<SecretString>,
    pub draft: Definition,
    pub published_version: Option<i32>,
    pub created_at: DateTime<Utc>,
    pub(super) keyring: Keyring,
}

impl Workflow {
    /// Returns whether the user is the workflow's creator or an administrator.
    pub fn is_editable_by(&self, permission: &WorkflowWrite) -> bool {
        self.creator == permission.user_id() || permission.is_admin()
    }
}

impl Workflows {
    /// Decrypts the row's trigger token, and its secret if `permission` allows reading that.
    pub(super) fn decrypt_workflow(
        &self,
        row: WorkflowRow,
        permission: &WorkflowRead,
    ) -> Result<Workflow> {
        let id = WorkflowId(row.id);
        let token = self
            .vault
            .trigger_tokens
            .decrypt(&row.encrypted_trigger_token, id.0.as_bytes())
            .ok_or_else(|| Error::internal(format!("the trigger token of {id} is corrupt")))?;
        let token = String::from_utf8_lossy(token.expose_secret());

        let keyring = Keyring {
            owner_id: id.0,
            secrets: row.secrets,
            expiries: row.secret_expiries,
        };
        let mut secret = None;
        if permission.can_read_secrets() {
            secret = keyring.decrypt_current(&self.vault);
        }

        Ok(Workflow {
            workspace: permission.workspace(),
            key: row.key,
            id,
            name: row.name,
            state: row.state,
            visibility: row.visibility,
            requests_per_minute: row.requests_per_minute,
            creator: row.creator,
            is_creator_removed: row.is_creator_removed,
            url: format!("{}{TRIGGER_PATH_PREFIX}{token}", self.public_url),
            secret: secret.map(|secret| secret.encode()),
            draft: Definition {
                trigger: row.trigger,
                body_type: row.body_type,
                endpoint_ids: row.endpoint_ids,
            },
            published_version: row.published_version,
            created_at: row.created_at,
            keyring,
        })
    }
}
