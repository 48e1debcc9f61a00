//! Creates, updates and deletes workflows.

use std::collections::HashSet;

use secrecy::ExposeSecret;
use sqlx::PgConnection;
use tracing::instrument;
use uuid::Uuid;

use super::store::workflows::{self as store, NewWorkflowRow};
use super::{BodyType, Definition, NOT_FOUND, State, Trigger, Visibility, Workflow, Workflows};
use crate::audit::Action;
use crate::auth::WorkflowWrite;
use crate::crypto::SigningSecret;
use crate::crypto::keyring::{Keyring, Rotation};
use crate::crypto::token::{generate_token, hash_token};
use crate::endpoints;
use crate::error::{Error, Result};
use crate::ids::{EndpointId, WorkflowId};
use crate::validation::validate_label;
use crate::workspaces::quota::{self, Resource};
use crate::workspaces::{PurgeTarget, purge_queue};

pub const DEFAULT_REQUESTS_PER_MINUTE: i32 = 60;
const MAX_STEPS: usize = 50;
const TRIGGER_TOKEN_PREFIX: &str = "whk_";

/// The input of [`Workflows::create`].
pub struct NewWorkflow {
    pub name: String,
    pub trigger: Trigger,
    pub body_type: Option<BodyType>,
    /// The endpoint of each step.
    pub endpoint_ids: Vec<String>,
    pub visibility: Visibility,
    pub requests_per_minute: i32,
}

/// A change to a workflow. `None` leaves a field unchanged, and `Some(None)` resets it.
#[derive(Default)]
pub struct WorkflowPatch {
    pub name: Option<String>,
    pub trigger: Option<Trigger>,
    pub body_type: Option<Option<BodyType>>,
    pub endpoint_ids: Option<Vec<String>>,
    pub visibility: Option<Visibility>,
    pub requests_per_minute: Option<i32>,
    pub state: Option<State>,
}

impl Workflows {
    /// Creates an unpublished workflow, with a new trigger URL and secret.
    #[instrument(name = "workflows.create", level = "debug", skip_all)]
    pub async fn create(&self, permission: &WorkflowWrite, input: NewWorkflow) -> Result<Workflow> {
        validate_settings(&input.name, input.requests_per_minute)?;
        let id = WorkflowId::generate();
        let token = generate_token(TRIGGER_TOKEN_PREFIX);
        let token = token.expose_secret();
        let token_cipher = &self.vault.trigger_tokens;
        let row = NewWorkflowRow {
            workspace: permission.workspace(),
            id,
            name: &input.name,
            visibility: input.visibility,
            requests_per_minute: input.requests_per_minute,
            creator: permission.user_id(),
            trigger_token_hash: hash_token(token),
            encrypted_trigger_token: token_cipher.encrypt(token.as_bytes(), id.0.as_bytes()),
            keyring: Keyring::new(&self.vault, id.0, &SigningSecret::generate()),
        };

        let mut transaction = self.database.begin_indexed().await?;
        let draft = Definition {
            trigger: input.trigger,
            body_type: input.body_type.as_ref().map(BodyType::to_json),
            endpoint_ids: parse_steps(&mut transaction, permission, &input.endpoint_ids).await?,
        };
        quota::acquire(&mut transaction, row.workspace, Resource::Workflow).await?;
        store::insert(&mut transaction, &row).await?;
        let mut edit = self.lock_for_edit(transaction, permission, id).await?;
        edit.save_draft(&draft).await?;
        edit.commit(Action::WorkflowCreated, &input.name).await
    }

    /// Applies `patch`. The trigger, body type and steps change in the draft only.
    #[instrument(name = "workflows.update", level = "debug", skip_all)]
    pub async fn update(
        &self,
        permission: &WorkflowWrite,
        id: &str,
        patch: WorkflowPatch,
    ) -> Result<Workflow> {
        let mut edit = self.begin_edit(permission, id).await?;
        if patch.is_empty() {
            let message = "At least one workflow field must be updated";
            return Err(Error::invalid_input("input", message));
        }
        let detail = format!("Set {}", patch.describe_fields().join(", "));

        let current = &edit.workflow;
        let settings = store::Settings {
            name: patch.name.as_ref().unwrap_or(&current.name),
            state: patch.state.unwrap_or(current.state),
            visibility: patch.visibility.unwrap_or(current.visibility),
            requests_per_minute: patch
                .requests_per_minute
                .unwrap_or(current.requests_per_minute),
        };
        validate_settings(settings.name, settings.requests_per_minute)?;
        store::update_settings(&mut edit.transaction, current.id, &settings).await?;

        let mut draft = current.draft.clone();
        if let Some(trigger) = patch.trigger {
            draft.trigger = trigger;
        }
        if let Some(body_type) = &patch.body_type {
            draft.body_type = body_type.as_ref().map(BodyType::to_json);
        }
        if let Some(ids) = &patch.endpoint_ids {
            draft.endpoint_ids = parse_steps(&mut edit.transaction, permission, ids).await?;
        }
        edit.save_draft(&draft).await?;
        edit.commit(Action::WorkflowUpdated, &detail).await
    }

    /// Generates a new secret. Previous secrets are also accepted until the grace period ends.
    #[instrument(name = "workflows.rotate_secret", level = "debug", skip_all)]
    pub async fn rotate_secret(
        &self,
        permission: &WorkflowWrite,
        id: &str,
        grace_seconds: Option<i32>,
    ) -> Result<Workflow> {
        let rotation = Rotation::new(grace_seconds, None)?;
        let mut edit = self.begin_edit(permission, id).await?;
        let keyring = &mut edit.workflow.keyring;
        keyring.rotate(&self.vault, &rotation, edit.now)?;
        store::update_keyring(&mut edit.transaction, keyring).await?;
        edit.commit(Action::SecretRotated, &rotation.describe())
            .await
    }

    /// Makes the user, who must be an administrator, the workflow's creator.
    #[instrument(name = "workflows.take_over", level = "debug", skip_all)]
    pub async fn take_over(&self, permission: &WorkflowWrite, id: &str) -> Result<Workflow> {
        permission.require_workspace_admin()?;
        let mut edit = self.begin_edit(permission, id).await?;
        let detail = format!("From {}", edit.workflow.creator);
        store::update_creator(
            &mut edit.transaction,
            edit.workflow.id,
            permission.user_id(),
        )
        .await?;
        edit.commit(Action::WorkflowTakenOver, &detail).await
    }

    /// Deletes a workflow. Its runs are purged in the background, and queued steps are delivered.
    #[instrument(name = "workflows.delete", level = "debug", skip_all)]
    pub async fn delete(&self, permission: &WorkflowWrite, id: &str) -> Result<()> {
        let id = WorkflowId::parse(id).ok_or(NOT_FOUND)?;
        let workspace = permission.workspace();

        let mut transaction = self.database.begin_indexed().await?;
        quota::release(&mut transaction, workspace, Resource::Workflow).await?;
        let mut edit = self.lock_for_edit(transaction, permission, id).await?;
        store::delete(&mut edit.transaction, id).await?;
        let purge_target = PurgeTarget::Workflow(edit.workflow.key);
        purge_queue::schedule(&mut edit.transaction, workspace, purge_target).await?;
        let name = edit.workflow.name.clone();
        edit.record(Action::WorkflowDeleted, &name).await?;
        edit.transaction.commit().await?;
        Ok(())
    }
}

impl WorkflowPatch {
    pub fn is_empty(&self) -> bool {
        self.describe_fields().is_empty()
    }

    /// Describes each field that the patch sets, for the audit log.
    fn describe_fields(&self) -> Vec<String> {
        let mut descriptions = Vec::new();
        for (name, is_set) in [
            ("name", self.name.is_some()),
            ("trigger", self.trigger.is_some()),
            ("bodyType", self.body_type.is_some()),
            ("endpointIds", self.endpoint_ids.is_some()),
            ("requestsPerMinute", self.requests_per_minute.is_some()),
        ] {
            if is_set {
                descriptions.push(name.to_owned());
            }
        }
        if let Some(visibility) = self.visibility {
            descriptions.push(format!("visibility to {visibility:?}").to_lowercase());
        }
        if let Some(state) = self.state {
            descriptions.push(format!("state to {state:?}").to_lowercase());
        }
        descriptions
    }
}

fn validate_settings(name: &str, requests_per_minute: i32) -> Result<()> {
    if requests_per_minute < 1 {
        let message = "requestsPerMinute must be at least 1";
        return Err(Error::invalid_input("requestsPerMinute", message));
    }
    validate_label("name", name)
}

/// Parses the steps' endpoint ids, without duplicates.
///
/// Existence is checked only for an administrator, so that other users cannot probe for endpoints.
/// They cannot add a step anyway.
async fn parse_steps(
    connection: &mut PgConnection,
    permission: &WorkflowWrite,
    endpoint_ids: &[String],
) -> Result<Vec<Uuid>> {
    let mut seen = HashSet::new();
    let mut uuids = Vec::new();
    for id in endpoint_ids {
        // Ids are hexadecimal, so two that differ only in letter case name the same endpoint.
        if seen.insert(id.to_ascii_lowercase()) {
            // A malformed id becomes one that no endpoint has.
            uuids.push(EndpointId::parse(id).map_or(Uuid::nil(), |id| id.0));
        }
    }
    if uuids.len() > MAX_STEPS {
        let message = format!("endpointIds must have at most {MAX_STEPS} entries");
        return Err(Error::invalid_input("endpointIds", message));
    }
    if permission.is_admin()
        && endpoints::count_existing(connection, permission.workspace(), &uuids).await?
            < uuids.len()
    {
        return Err(endpoints::NOT_FOUND);
    }
    Ok(uuids)
}
