//! The status of one delivery.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use tracing::instrument;

use super::store::status::{self as store, StoredDelivery};
use super::waiting_reason::{EndpointState, EntryProgress};
use super::{Deliveries, WaitingReason};
use crate::auth::WorkspaceRead;
use crate::database::Transaction;
use crate::endpoints::EndpointRef;
use crate::error::{Error, Result};
use crate::ids::{EndpointId, EventKey};

pub const NOT_FOUND: Error = Error::NotFound("Delivery");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DeliveryStatus {
    Pending,
    Succeeded,
    Failed,
}

/// The current state of one event's delivery to one endpoint.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub reference: DeliveryRef,
    pub endpoint_id: EndpointId,
    pub status: DeliveryStatus,
    /// Set while the status is `Pending`.
    pub waiting_reason: Option<WaitingReason>,
    pub next_attempt_at: Option<DateTime<Utc>>,
}

/// A delivery's key, together with the permission to read it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeliveryRef {
    pub endpoint: EndpointRef,
    /// The event's sequence number.
    pub seq: i64,
}

/// An event's key, together with the permission to read the event and its deliveries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventRef {
    permission: WorkspaceRead,
    seq: i64,
}

impl DeliveryRef {
    /// Refers to a delivery in the workspace of `permission`.
    pub fn new(permission: WorkspaceRead, endpoint_key: i64, seq: i64) -> Self {
        Self {
            endpoint: EndpointRef::new(permission, endpoint_key),
            seq,
        }
    }

    pub fn event(self) -> EventRef {
        EventRef::new(self.endpoint.permission(), self.seq)
    }
}

impl EventRef {
    /// Refers to the event with `seq` in the workspace of `permission`.
    pub fn new(permission: WorkspaceRead, seq: i64) -> Self {
        Self { permission, seq }
    }

    pub fn permission(self) -> WorkspaceRead {
        self.permission
    }

    pub fn key(self) -> EventKey {
        EventKey::new(self.permission.workspace(), self.seq)
    }
}

impl Deliveries {
    /// Loads those of the deliveries that exist.
    #[instrument(name = "deliveries.load", level = "debug", skip_all)]
    pub async fn load(&self, references: &[DeliveryRef]) -> Result<HashMap<DeliveryRef, Delivery>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        load_deliveries(&mut transaction, references).await
    }
}

/// Loads one delivery, which must exist.
pub async fn get_delivery(
    transaction: &mut Transaction,
    reference: DeliveryRef,
) -> Result<Delivery> {
    let mut deliveries = load_deliveries(transaction, &[reference]).await?;
    deliveries.remove(&reference).ok_or(NOT_FOUND)
}

/// Loads those of the deliveries that exist, and whose endpoint exists.
pub(super) async fn load_deliveries(
    transaction: &mut Transaction,
    references: &[DeliveryRef],
) -> Result<HashMap<DeliveryRef, Delivery>> {
    let get_endpoint = |reference: &DeliveryRef| reference.endpoint.key();
    let endpoints = references.iter().map(get_endpoint).collect();
    let states = store::load_endpoint_states(transaction, &endpoints).await?;
    let mut references = references.to_vec();
    references.retain(|reference| states.contains_key(&get_endpoint(reference)));
    let rows = store::load_rows(transaction, &references).await?;

    let ordered_endpoints: HashSet<_> = rows
        .iter()
        .filter(|row| row.due_at.is_some())
        .map(|row| get_endpoint(&row.reference))
        .filter(|endpoint| states[endpoint].is_ordered)
        .collect();
    let oldest_seqs =
        store::find_oldest_seqs(transaction, &Vec::from_iter(ordered_endpoints)).await?;

    let mut deliveries = HashMap::new();
    for row in &rows {
        let endpoint = get_endpoint(&row.reference);
        let delivery = build_delivery(row, &states[&endpoint], oldest_seqs.get(&endpoint).copied());
        deliveries.insert(row.reference, delivery);
    }
    Ok(deliveries)
}

/// `oldest_seq` is that of the endpoint's oldest entry, if the endpoint is ordered.
fn build_delivery(
    row: &StoredDelivery,
    state: &EndpointState,
    oldest_seq: Option<i64>,
) -> Delivery {
    let waiting_reason = row.due_at.map(|due_at| {
        let progress = if oldest_seq.is_some_and(|seq| seq < row.reference.seq) {
            EntryProgress::BehindEarlierEvent
        } else if due_at > state.loaded_at {
            EntryProgress::AwaitingRetry
        } else {
            EntryProgress::Due
        };
        state.get_waiting_reason(progress)
    });
    let next_attempt_at = match waiting_reason {
        None | Some(WaitingReason::EndpointDisabled | WaitingReason::EarlierEvent) => None,
        Some(_) => row.due_at.max(state.probe_at).max(state.throttled_until),
    };
    Delivery {
        reference: row.reference,
        endpoint_id: state.id,
        status: row.status,
        waiting_reason,
        next_attempt_at,
    }
}
