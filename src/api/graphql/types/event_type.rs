//! The event types of the catalog, and their versions.

use std::sync::Arc;

use async_graphql::{ID, Object};

use super::scalars::Json;
use crate::catalog::{EventType, Version};

pub struct WebhookEventType(pub Arc<EventType>);

/// An event type, at its current version.
#[Object]
impl WebhookEventType {
    /// The same value as `name`.
    async fn id(&self) -> ID {
        ID(self.0.name.clone())
    }

    /// The name to use in an endpoint's `eventTypes`.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// Describes when this event is sent.
    async fn description(&self) -> &str {
        &self.0.current.description
    }

    /// The current version, which is used when a publisher specifies none.
    async fn version(&self) -> &str {
        &self.0.current.version
    }

    /// The task status that the event reports, or "" if the event does not concern a task.
    async fn status(&self) -> &str {
        &self.0.current.status
    }

    /// The task types that emit the event.
    async fn task_types(&self) -> &[String] {
        &self.0.current.task_types
    }

    /// The Draft 7 JSON Schema that every payload is validated against.
    async fn payload_schema(&self) -> Json {
        resolve_payload_schema(&self.0.current)
    }

    /// Example payloads that match the schema.
    async fn examples(&self) -> Vec<Json> {
        resolve_examples(&self.0.current)
    }

    /// Whether Hookyard adds `id`, `event`, `version` and `workspaceId` to a payload that lacks
    /// them.
    async fn envelope(&self) -> bool {
        self.0.envelope
    }

    /// Whether only endpoints that subscribe to this exact name receive the event.
    async fn opt_in(&self) -> bool {
        self.0.opt_in
    }

    /// Whether the type is deprecated. A deprecated type can still be published and subscribed to.
    async fn deprecated(&self) -> bool {
        self.0.deprecated
    }

    /// All versions, including the current one, oldest first.
    async fn versions(&self) -> Vec<WebhookEventVersion<'_>> {
        let type_name = &self.0.name;
        let versions = self.0.versions.iter();
        versions
            .map(|version| WebhookEventVersion { type_name, version })
            .collect()
    }
}

struct WebhookEventVersion<'a> {
    type_name: &'a str,
    version: &'a Version,
}

/// One version of an event type.
#[Object]
impl WebhookEventVersion<'_> {
    /// An opaque id.
    async fn id(&self) -> ID {
        ID(format!("{}@{}", self.type_name, self.version.version))
    }

    /// The value that a publisher passes as `version`.
    async fn version(&self) -> &str {
        &self.version.version
    }

    /// The Draft 7 JSON Schema of this version's payloads.
    async fn payload_schema(&self) -> Json {
        resolve_payload_schema(self.version)
    }

    /// Describes when this event is sent.
    async fn description(&self) -> &str {
        &self.version.description
    }

    /// The task status that the event reports, or "" if the event does not concern a task.
    async fn status(&self) -> &str {
        &self.version.status
    }

    /// The task types that emit the event.
    async fn task_types(&self) -> &[String] {
        &self.version.task_types
    }

    /// Example payloads that match this version's schema.
    async fn examples(&self) -> Vec<Json> {
        resolve_examples(self.version)
    }
}

fn resolve_payload_schema(version: &Version) -> Json {
    Json(version.schema.as_json_text().to_owned())
}

fn resolve_examples(version: &Version) -> Vec<Json> {
    version.examples.iter().cloned().map(Json).collect()
}
