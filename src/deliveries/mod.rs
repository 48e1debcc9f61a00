//! Deliveries: the queue, the attempt log and statistics.
//!
//! A delivery is one event for one endpoint. It is a row in `queue` until its final outcome is
//! recorded, and then a row in `deliveries`.
//!
//! The query methods take a slice of inputs and run a fixed number of statements, so that a page of
//! results costs no query for each row.

mod attempts;
mod backlog;
mod delivery;
mod endpoint_backlog;
mod failure;
mod lists;
mod message;
mod prefetch;
pub mod queue;
mod statistics;
mod store;
mod waiting_reason;

use std::sync::Arc;

pub use self::attempts::{Attempt, AttemptsQuery, NewAttempt};
pub use self::backlog::Backlog;
use self::backlog::BacklogCache;
pub use self::delivery::{
    Delivery, DeliveryRef, DeliveryStatus, EventRef, NOT_FOUND, get_delivery,
};
pub use self::endpoint_backlog::BacklogQuery;
use self::endpoint_backlog::EndpointBacklogCache;
pub use self::failure::{Failure, FailureKind};
pub use self::lists::{EndpointDeliveriesQuery, EventDeliveriesQuery, validate_event_type_filter};
pub use self::message::{EventMessages, Message, VersionKind};
pub use self::prefetch::PrefetchedDelivery;
pub use self::statistics::{
    EndpointStatistics, MAX_COUNTED_BACKLOG, StatisticsBuffer, StatisticsQuery, StatisticsScope,
    TimeBucket,
};
pub use self::store::cleanup;
pub use self::store::status::load_rows;
pub use self::waiting_reason::WaitingReason;
use crate::crypto::Vault;
use crate::database::Database;
use crate::notifier::Notifier;

/// The service that queries deliveries.
pub struct Deliveries {
    database: Database,
    vault: Arc<Vault>,
    notifier: Notifier,
    backlog_cache: BacklogCache,
    endpoint_backlog_cache: EndpointBacklogCache,
}

impl Deliveries {
    pub fn new(database: Database, vault: Arc<Vault>, notifier: Notifier) -> Self {
        Self {
            database,
            vault,
            notifier,
            backlog_cache: BacklogCache::default(),
            endpoint_backlog_cache: EndpointBacklogCache::default(),
        }
    }
}
