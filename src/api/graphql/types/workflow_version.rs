//! The published versions of a workflow, and the parts that a version shares with the draft.

use async_graphql::{Enum, ID, SimpleObject};

use super::page::define_page;
use super::scalars::{Date, Json};
use crate::ids::EndpointId;
use crate::workflows::{self, Definition};

/// How a workflow's runs are started.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "workflows::Trigger")]
pub enum WorkflowTrigger {
    /// By a POST request to the trigger URL.
    Webhook,
    /// Only by `runWorkflow`. The trigger URL responds with status 404.
    Manual,
}

/// A snapshot of a workflow's draft, taken when it was published.
#[derive(SimpleObject)]
pub struct WorkflowVersion {
    /// An opaque id.
    id: ID,
    /// The version number, starting at 1.
    number: i32,
    /// How runs are started.
    trigger: WorkflowTrigger,
    /// The body type, in the format of `BodyTypeInput`. Null means that any body is accepted.
    body_type: Option<Json>,
    /// The endpoint id of each step.
    endpoint_ids: Vec<ID>,
    /// The id of the user who published the version.
    published_by: String,
    /// When the version was published.
    published_at: Date,
}

impl From<workflows::Version> for WorkflowVersion {
    fn from(version: workflows::Version) -> Self {
        Self {
            id: ID(format!("{}:{}", version.workflow_id, version.number)),
            number: version.number,
            trigger: version.definition.trigger.into(),
            endpoint_ids: list_endpoint_ids(&version.definition),
            body_type: version.definition.body_type.map(Json),
            published_by: version.published_by,
            published_at: Date(version.published_at),
        }
    }
}

define_page! {
    /// A page of workflow versions.
    name: WorkflowVersionPage,
    item: WorkflowVersion,
    source: workflows::Version,
    convert: WorkflowVersion::from,
}

/// Returns the public id of each step's endpoint.
pub fn list_endpoint_ids(definition: &Definition) -> Vec<ID> {
    definition
        .endpoint_ids
        .iter()
        .map(|uuid| EndpointId(*uuid).into())
        .collect()
}
