//! Changes a stored endpoint with optimistic concurrency control.
//!
//! Reading the row and then writing it if it is unchanged takes two round trips, where a
//! transaction that locks it takes five.

use super::endpoint::EndpointRecord;
use super::store::endpoints as store;
use super::{Endpoint, Endpoints, NOT_FOUND};
use crate::audit::{Action, NewEntry};
use crate::auth::WorkspaceAdmin;
use crate::error::Result;
use crate::ids::EndpointId;

impl Endpoints {
    /// Applies `change`, which returns the action and the detail of its audit entry. It runs again
    /// after a concurrent write, so concurrent changes of different fields all apply.
    pub(super) async fn edit(
        &self,
        permission: &WorkspaceAdmin,
        id: &str,
        change: impl Fn(&mut EndpointRecord) -> Result<(Action, String)>,
    ) -> Result<Endpoint> {
        let id = EndpointId::parse(id).ok_or(NOT_FOUND)?;
        loop {
            let mut connection = self.database.pool().acquire().await?;
            let mut record = store::find_record(&mut *connection, permission.workspace(), id)
                .await?
                .ok_or(NOT_FOUND)?;
            let old_generation = record.health_generation;
            let (action, detail) = change(&mut record)?;
            let audit_entry = NewEntry {
                actor: &permission.actor(),
                action,
                detail: &detail,
            };

            let updated = if record.health_generation == old_generation {
                store::update_if_unchanged(&mut connection, record, &audit_entry).await?
            } else {
                drop(connection);
                let mut transaction = self.database.begin_indexed().await?;
                let updated =
                    store::update_if_unchanged(&mut transaction, record, &audit_entry).await?;
                if let Some(endpoint) = &updated {
                    (self.on_health_reset)(&mut transaction, endpoint.key()).await?;
                }
                transaction.commit().await?;
                updated
            };
            if let Some(endpoint) = updated {
                self.notifier.record_endpoint_change();
                return Ok(endpoint);
            }
        }
    }
}
