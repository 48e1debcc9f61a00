//! Public ids, which clients see, and internal keys, which join rows and are never reused.

use std::fmt;

use uuid::Uuid;

/// Declares a public id type that is displayed as a prefix and a UUID without hyphens.
macro_rules! prefixed_id {
    ($name:ident, $prefix:literal) => {
        #[doc = concat!("A public id with the prefix `", $prefix, "`.")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub Uuid);

        impl $name {
            /// Generates a time-ordered id, so that inserts append to an index.
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }

            /// Parses the displayed form. Returns `None` for any other text.
            pub fn parse(text: &str) -> Option<Self> {
                let uuid: uuid::fmt::Simple = text.strip_prefix($prefix)?.parse().ok()?;
                Some(Self(uuid.into_uuid()))
            }
        }

        impl From<Uuid> for $name {
            fn from(uuid: Uuid) -> Self {
                Self(uuid)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, concat!($prefix, "{}"), self.0.simple())
            }
        }
    };
}

prefixed_id!(EndpointId, "ep_");
prefixed_id!(EventId, "msg_");
prefixed_id!(RunId, "run_");
prefixed_id!(TokenId, "tok_");
prefixed_id!(WorkflowId, "wf_");

/// The primary key of a workspace.
pub type WorkspaceKey = i64;

/// A row's `xmin`, which Postgres changes on every update of the row.
pub type RowVersion = i64;

/// The public id of the workspace that receives system events.
pub const OPERATOR_WORKSPACE_ID: &str = "@operator";

/// The key of `@operator`, which the first migration inserts.
pub const OPERATOR_WORKSPACE_KEY: WorkspaceKey = 1;

/// The primary key of an endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EndpointKey {
    pub workspace: WorkspaceKey,
    pub key: i64,
}

impl EndpointKey {
    pub fn new(workspace: WorkspaceKey, key: i64) -> Self {
        Self { workspace, key }
    }
}

/// The primary key of an event. `seq` increases in the order of publishing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventKey {
    pub workspace: WorkspaceKey,
    pub seq: i64,
}

impl EventKey {
    pub fn new(workspace: WorkspaceKey, seq: i64) -> Self {
        Self { workspace, seq }
    }
}
