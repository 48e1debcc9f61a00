//! Sends one delivery again.

use tracing::instrument;

use super::Redelivery;
use crate::audit::Action;
use crate::auth::WorkspaceAdmin;
use crate::deliveries::{self, Delivery, DeliveryRef, NOT_FOUND};
use crate::endpoints::{self, Endpoint};
use crate::error::Result;
use crate::events;
use crate::ids::EventId;

impl Redelivery {
    /// Makes an existing delivery pending again, whatever its status.
    #[instrument(name = "redelivery.resend", level = "debug", skip_all)]
    pub async fn resend(
        &self,
        permission: &WorkspaceAdmin,
        endpoint: &Endpoint,
        event_id: &str,
    ) -> Result<Delivery> {
        let event_id = EventId::parse(event_id).ok_or(NOT_FOUND)?;

        let mut transaction = self.database.begin_indexed().await?;
        let event = events::find_key(&mut transaction, permission.workspace(), event_id)
            .await?
            .ok_or(NOT_FOUND)?;
        let reference = DeliveryRef::new(permission.to_read(), endpoint.key().key, event.seq);
        // An event that was never queued for this endpoint cannot be resent to it.
        deliveries::get_delivery(&mut transaction, reference).await?;

        let action = Action::DeliveryResent;
        let detail = event_id.to_string();
        endpoints::record_change(&mut transaction, permission, action, endpoint.id, &detail)
            .await?;
        self.deliveries
            .enqueue_first_and_commit(transaction, reference)
            .await
    }
}
