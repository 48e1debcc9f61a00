//! Sends stored events again: one delivery (`resend`), or a time range (`replay`).

mod replay;
mod resend;
mod store;

use std::sync::Arc;

pub use self::replay::{ReplayJob, ReplayRequest};
use crate::catalog::Catalog;
use crate::database::Database;
use crate::deliveries::Deliveries;
use crate::notifier::Notifier;

/// The service that resends and replays deliveries.
pub struct Redelivery {
    pub database: Database,
    pub catalog: Arc<Catalog>,
    pub deliveries: Arc<Deliveries>,
    pub notifier: Notifier,
}
