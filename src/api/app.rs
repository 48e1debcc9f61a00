//! The services that the client interfaces call.

use std::sync::Arc;

use super::memory::MemoryBudget;
use crate::auth::{Authenticator, Sessions, Tokens};
use crate::catalog::Catalog;
use crate::compute::ComputePool;
use crate::crypto::Vault;
use crate::database::DatabaseMonitor;
use crate::deliveries::Deliveries;
use crate::endpoints::Endpoints;
use crate::events::Events;
use crate::redelivery::Redelivery;
use crate::workflows::Workflows;
use crate::workspaces::Workspaces;

/// The state that all request handlers share.
pub struct App {
    /// The base of portal links and trigger URLs, without a trailing slash.
    pub public_url: String,
    pub compute: Arc<ComputePool>,
    pub memory: MemoryBudget,
    pub database_monitor: Arc<DatabaseMonitor>,
    pub vault: Arc<Vault>,
    pub authenticator: Arc<Authenticator>,
    pub tokens: Tokens,
    pub sessions: Sessions,
    pub workspaces: Workspaces,
    pub catalog: Arc<Catalog>,
    pub endpoints: Endpoints,
    pub deliveries: Arc<Deliveries>,
    pub events: Events,
    pub redelivery: Arc<Redelivery>,
    pub workflows: Arc<Workflows>,
}
