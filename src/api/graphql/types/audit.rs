//! The entries of a workspace's audit log.

use async_graphql::{Context, Enum, ID, Object};

use super::page::define_page;
use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::audit;

/// Distinguishes the encrypted key in an entry's id from a pagination cursor.
const ID_ASSOCIATED_DATA: &[u8] = b"audit entry id";

/// The action that an audit entry records.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "audit::Action")]
enum AuditAction {
    /// An endpoint was created.
    EndpointCreated,
    /// An endpoint was updated.
    EndpointUpdated,
    /// Hookyard disabled an endpoint.
    EndpointDisabled,
    /// An endpoint was deleted.
    EndpointDeleted,
    /// The secret of an endpoint or a workflow was rotated.
    SecretRotated,
    /// The previous secrets of an endpoint were expired.
    PreviousSecretsExpired,
    /// One delivery was resent.
    DeliveryResent,
    /// The events in a time range were replayed.
    DeliveriesReplayed,
    /// A token was created.
    TokenCreated,
    /// A token was revoked.
    TokenRevoked,
    /// All tokens of a user were revoked.
    UserRemoved,
    /// A workspace was deleted.
    WorkspaceDeleted,
    /// A version of an event type was added or revised.
    EventTypeRegistered,
    /// A version of an event type was deleted.
    EventTypeDeleted,
    /// A workflow was created.
    WorkflowCreated,
    /// A workflow or its draft was updated.
    WorkflowUpdated,
    /// A workflow's draft was published as a version.
    WorkflowPublished,
    /// A version was copied into a workflow's draft.
    WorkflowRestored,
    /// An administrator became a workflow's creator.
    WorkflowTakenOver,
    /// A workflow was deleted.
    WorkflowDeleted,
    /// A run was started manually, or rerun.
    RunStarted,
}

/// The kind of principal that performed an action.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "audit::ActorKind")]
enum AuditActorKind {
    /// A caller with a workspace token.
    User,
    /// A caller with a service token.
    Service,
    /// A caller with the operator token.
    Operator,
    /// Hookyard itself.
    System,
}

pub struct AuditEntry(audit::AuditEntry);

/// The record of one change, written in the same transaction as the change.
#[Object]
impl AuditEntry {
    /// An opaque id.
    async fn id(&self, context: &Context<'_>) -> ID {
        // The key is encrypted because it would reveal the volume of other workspaces.
        let cipher = &context.app().vault.cursors;
        let key_bytes = self.0.key.to_be_bytes();
        let encrypted_key = cipher.encrypt_deterministic(&key_bytes, ID_ASSOCIATED_DATA);
        ID(hex::encode(encrypted_key))
    }

    /// When the change was made.
    async fn at(&self) -> Date {
        Date(self.0.at)
    }

    /// The action that was performed.
    async fn action(&self) -> AuditAction {
        self.0.action.into()
    }

    /// The id of the affected endpoint, workflow, token, user, workspace or event type.
    async fn subject_id(&self) -> ID {
        ID(self.0.subject.clone())
    }

    /// Human-readable details, without secrets or URL query strings. May be empty.
    async fn detail(&self) -> &str {
        &self.0.detail
    }

    /// The kind of principal that performed the action.
    async fn actor_kind(&self) -> AuditActorKind {
        self.0.actor.kind.into()
    }

    /// The id of the user, or the name of the service token.
    async fn actor_name(&self) -> Option<&str> {
        self.0.actor.name.as_deref()
    }

    /// The id of the workspace token or service token that was used.
    async fn actor_token_id(&self) -> Option<ID> {
        self.0.actor.token.map(Into::into)
    }
}

define_page! {
    /// A page of audit log entries.
    name: AuditEntryPage,
    item: AuditEntry,
    source: audit::AuditEntry,
    convert: AuditEntry,
}
