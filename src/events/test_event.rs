//! Sends an event type's example to one endpoint.

use serde_json::Value;
use tracing::instrument;

use super::envelope::Envelope;
use super::{EventRecord, Events, Origin, insert_internal_events};
use crate::auth::WorkspaceAdmin;
use crate::catalog::{EventType, Version};
use crate::deliveries::{Delivery, DeliveryRef};
use crate::endpoints::Endpoint;
use crate::error::{Error, Result};
use crate::ids::EventId;
use crate::text::truncate;

impl Events {
    /// Queues the first example of the type `name`, whether or not the endpoint subscribes to it.
    /// `version` defaults to the one that the endpoint receives.
    #[instrument(name = "events.send_test", level = "debug", skip_all)]
    pub async fn send_test(
        &self,
        permission: &WorkspaceAdmin,
        endpoint: &Endpoint,
        name: &str,
        version: Option<&str>,
    ) -> Result<Delivery> {
        let workspace = permission.workspace();
        let catalog = self.catalog.snapshot().await?;
        let event_type = catalog
            .types_for_workspace(workspace)
            .find(|event_type| event_type.name == name)
            .ok_or_else(|| build_type_error(name, "is not in the catalog"))?;
        let pins = endpoint.to_pins();
        let version = match version.or(pins.get_version(event_type)) {
            Some(version) => get_version(event_type, version)?,
            None => &event_type.current,
        };
        let payload = build_payload(event_type, version, permission.workspace_id())?;

        let endpoint_key = endpoint.key().key;
        let event = EventRecord {
            workspace,
            id: EventId::generate(),
            event_type: name,
            version: &version.version,
            payload: payload.as_bytes(),
            other_payloads: None,
            origin: Origin::Test,
            endpoint_keys: &[endpoint_key],
        };
        let mut transaction = self.database.begin_indexed().await?;
        let inserted = insert_internal_events(&mut transaction, &[event]).await?;
        let reference = DeliveryRef::new(permission.to_read(), endpoint_key, inserted.seqs[0]);
        self.deliveries
            .enqueue_first_and_commit(transaction, reference)
            .await
    }
}

fn get_version<'a>(event_type: &'a EventType, version: &str) -> Result<&'a Version> {
    let Some(found) = event_type.find_version(version) else {
        let message = format!(
            "{} has no version \"{}\". Its versions are {}",
            event_type.name,
            truncate(version),
            event_type.format_versions()
        );
        return Err(Error::invalid_input("version", message));
    };
    Ok(found)
}

/// Returns the version's first example, with an envelope for `workspace_id`.
fn build_payload(event_type: &EventType, version: &Version, workspace_id: &str) -> Result<String> {
    let Some(example) = version.examples.first() else {
        let reason = format!("has no example to send in version {}", version.version);
        return Err(build_type_error(&event_type.name, &reason));
    };
    let mut payload: Value = serde_json::from_str(example).map_err(Error::internal)?;
    if event_type.envelope
        && let Some(fields) = payload.as_object_mut()
    {
        let envelope = Envelope {
            event: &event_type.name,
            version: &version.version,
            workspace_id,
            idempotency_key: None,
        };
        envelope.overwrite(fields);
    }
    Ok(payload.to_string())
}

fn build_type_error(name: &str, reason: &str) -> Error {
    let message = format!("The event type \"{}\" {reason}", truncate(name));
    Error::invalid_input("eventType", message)
}
