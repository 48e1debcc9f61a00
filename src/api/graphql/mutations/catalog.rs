//! The mutations that register and delete event types.

use async_graphql::{Context, Enum, InputObject, Object, SimpleObject};
use serde::de::DeserializeOwned;

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::{Json, WebhookEventType};
use crate::catalog::{Definition, Prune, plan};
use crate::error::{Error, Result};
use crate::json::deserialize_strictly;
use crate::text;

#[derive(Default)]
pub struct CatalogMutation;

#[Object]
impl CatalogMutation {
    /// Adds or revises a version of an event type, unless the change would break receivers.
    /// Requires the `CATALOG` scope.
    async fn register_event_type(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The version to register.")] input: RegisterEventTypeInput,
    ) -> Result<WebhookEventType> {
        let permission = context.caller().require_catalog_write()?;
        let force = input.force.unwrap_or_default();
        let definition = input.into_definition()?;
        let catalog = &context.app().catalog;
        let event_type = catalog.register(&permission, definition, force).await?;
        Ok(WebhookEventType(event_type))
    }

    /// Deletes an event type and all its versions, unless an endpoint subscribes to it by name or
    /// it has held events. Requires the `CATALOG` scope.
    async fn delete_event_type(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The name of the event type.")] name: String,
    ) -> Result<bool> {
        let permission = context.caller().require_catalog_write()?;
        context.app().catalog.delete(&permission, name).await?;
        Ok(true)
    }

    /// Registers all definitions atomically, and returns the changes. Requires the `CATALOG` scope.
    async fn apply_catalog(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The definitions to register.")] input: ApplyCatalogInput,
    ) -> Result<Vec<CatalogChange>> {
        let permission = context.caller().require_catalog_write()?;
        let mut definitions = Vec::new();
        for json in input.definitions {
            definitions.push(unquote_definition(json)?);
        }
        let prune = if input.prune.unwrap_or_default() {
            Prune::AllUnlisted
        } else {
            Prune::Nothing
        };
        let force = input.force.unwrap_or_default();

        let catalog = &context.app().catalog;
        let changes = catalog
            .apply(&permission, definitions, prune, force)
            .await?;
        Ok(changes.into_iter().map(CatalogChange::from).collect())
    }
}

/// The definition of one version of an event type.
#[derive(InputObject)]
struct RegisterEventTypeInput {
    /// Dot-separated segments of `A-Z a-z 0-9 _ -`, such as `order.paid`.
    name: String,
    /// The version, such as `1` or `2027-01-31`. An existing name and version revises that version.
    version: String,
    /// Describes when this event is sent.
    description: String,
    /// The Draft 7 JSON Schema that every payload is validated against.
    payload_schema: Json,
    /// The task status that the event reports, if any.
    status: Option<String>,
    /// The task types that emit the event, if any.
    task_types: Option<Vec<String>>,
    /// Example payloads that match the schema. `sendTestEvent` sends the first.
    examples: Option<Vec<Json>>,
    /// Whether Hookyard adds `id`, `event`, `version` and `workspaceId` to payloads. Unchanged if
    /// omitted.
    envelope: Option<bool>,
    /// Whether only endpoints that subscribe to this exact name receive the event. Unchanged if
    /// omitted.
    opt_in: Option<bool>,
    /// Whether the type is deprecated. Unchanged if omitted.
    deprecated: Option<bool>,
    /// If true, this becomes the current version, which is used when a publisher specifies none.
    current: Option<bool>,
    /// If true and this becomes the current version, each subscribed endpoint that has no pin is
    /// pinned to the version that was current. The change then breaks no receiver.
    pin_existing_endpoints: Option<bool>,
    /// If true, a revision is applied even if it would break receivers.
    force: Option<bool>,
}

impl RegisterEventTypeInput {
    fn into_definition(self) -> Result<Definition> {
        let payload_schema = parse_json("payloadSchema", &self.payload_schema)?;
        let mut examples = Vec::new();
        for example in self.examples.unwrap_or_default() {
            examples.push(parse_json("examples", &example)?);
        }
        Ok(Definition {
            name: self.name,
            version: self.version,
            description: self.description,
            payload_schema,
            status: self.status,
            task_types: self.task_types,
            examples: Some(examples),
            envelope: self.envelope,
            opt_in: self.opt_in,
            deprecated: self.deprecated,
            current: self.current,
            pin_existing_endpoints: self.pin_existing_endpoints,
        })
    }
}

/// Event type definitions to register together.
#[derive(InputObject)]
struct ApplyCatalogInput {
    /// Objects with the fields of `RegisterEventTypeInput` except `force`, in catalog order. Each
    /// may be a string that contains the object as JSON, which a large catalog requires.
    definitions: Vec<Json>,
    /// If true, every type and version that is not in `definitions` is deleted.
    prune: Option<bool>,
    /// If true, revisions are applied even if they would break receivers.
    force: Option<bool>,
}

/// The kind of change to a version.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "plan::ChangeKind")]
enum CatalogChangeKind {
    /// The version was added.
    Added,
    /// The version existed with a different definition, and was updated.
    Revised,
    /// The version was deleted by `prune`.
    Deleted,
}

/// A change to one version of an event type.
#[derive(SimpleObject)]
struct CatalogChange {
    /// The name of the event type.
    name: String,
    /// The version that changed.
    version: String,
    /// The kind of change.
    kind: CatalogChangeKind,
    /// A human-readable, one-line summary of the change.
    summary: String,
    /// The incompatibilities that may break receivers. Empty unless `force` was required.
    breaks: Vec<String>,
}

impl From<plan::Change> for CatalogChange {
    fn from(change: plan::Change) -> Self {
        Self {
            summary: change.to_string(),
            name: change.name,
            version: change.version,
            kind: change.kind.into(),
            breaks: change.incompatibilities,
        }
    }
}

/// Returns the JSON text of a definition, which is an object or a string that contains one.
fn unquote_definition(json: Json) -> Result<String> {
    if json.0.starts_with('"') {
        return parse_json("definitions", &json);
    }
    Ok(json.0)
}

/// Deserializes the value of the input field `field`.
fn parse_json<T: DeserializeOwned>(field: &'static str, json: &Json) -> Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(&json.0);
    deserialize_strictly(&mut deserializer).map_err(|error| {
        let message = format!("{field}: {error}");
        Error::invalid_input(field, text::truncate(&message))
    })
}
