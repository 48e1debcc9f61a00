//! The object types, enums and scalars of the schema, with their field resolvers.
//!
//! Most object types wrap the service type of the same name. An input or payload type that only
//! mutations use is defined next to them, in `mutations`.
//!
//! Every entity has an `id` that is stable, and unique within its type across all workspaces,
//! because clients such as Apollo Client use it as the key of their normalized cache.

mod attempt;
mod audit;
mod delivery;
mod delivery_settings;
mod endpoint;
mod endpoint_health;
mod event;
mod event_type;
mod event_version;
mod me;
mod page;
mod run;
mod scalars;
mod token;
mod workflow;
mod workflow_version;
mod workspace;

pub use self::delivery::Delivery;
pub use self::delivery_settings::{CreateDeliverySettingsInput, UpdateDeliverySettingsInput};
pub use self::endpoint::{ReceiverAuthKind, WebhookEndpoint};
pub use self::event_type::WebhookEventType;
pub use self::event_version::{EventVersionInput, convert_pins};
pub use self::me::{Me, Operator, WorkspaceUser};
pub use self::run::Run;
pub use self::scalars::{Date, Json, RAW_JSON_KEY};
pub use self::token::{ServiceScope, TokenAccess, WorkspaceRole};
pub use self::workflow::{Workflow, WorkflowState, WorkflowVisibility};
pub use self::workflow_version::WorkflowTrigger;
pub use self::workspace::Workspace;
