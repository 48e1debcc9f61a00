//! The audit log: who changed which endpoint, token, event type or workflow.
//!
//! A change that belongs to no workspace is recorded in `@operator`.

mod store;

use std::fmt::Display;

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

pub use self::store::{delete_expired, list_entries, purge_workspace};
use crate::error::Result;
use crate::ids::{TokenId, WorkspaceKey};

/// The kind of change. The variant names are stored, so renaming one requires a migration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Action {
    EndpointCreated,
    EndpointUpdated,
    EndpointDisabled,
    EndpointDeleted,
    SecretRotated,
    PreviousSecretsExpired,
    DeliveryResent,
    DeliveriesReplayed,
    TokenCreated,
    TokenRevoked,
    UserRemoved,
    WorkspaceDeleted,
    EventTypeRegistered,
    EventTypeDeleted,
    WorkflowCreated,
    WorkflowUpdated,
    WorkflowPublished,
    WorkflowRestored,
    WorkflowTakenOver,
    WorkflowDeleted,
    RunStarted,
}

/// The kind of principal that made a change. `System` is Hookyard itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ActorKind {
    User,
    Service,
    Operator,
    System,
}

/// Who made a change.
pub struct Actor {
    pub kind: ActorKind,
    /// The user's id, or the service token's name.
    pub name: Option<String>,
    pub token: Option<TokenId>,
}

/// One recorded change.
pub struct AuditEntry {
    pub key: i64,
    pub at: DateTime<Utc>,
    pub actor: Actor,
    pub action: Action,
    /// The public id or name of the changed resource.
    pub subject: String,
    pub detail: String,
}

/// The arguments for the SQL function `record_audit`, for a statement that audits its own change.
pub struct NewEntry<'a> {
    pub actor: &'a Actor,
    pub action: Action,
    /// It must not contain a secret.
    pub detail: &'a str,
}

impl Actor {
    pub const SYSTEM: Self = Self::unnamed(ActorKind::System);
    pub const OPERATOR: Self = Self::unnamed(ActorKind::Operator);

    const fn unnamed(kind: ActorKind) -> Self {
        Self {
            kind,
            name: None,
            token: None,
        }
    }

    /// Records a change by this actor. Pass the transaction that makes the change, so that both
    /// commit or neither does. `detail` must not contain a secret.
    pub async fn record(
        &self,
        connection: &mut PgConnection,
        workspace: WorkspaceKey,
        action: Action,
        subject: impl Display,
        detail: &str,
    ) -> Result<()> {
        let subject = subject.to_string();
        store::insert_entry(connection, workspace, self, action, &subject, detail).await
    }
}
