//! The inputs that create and update a workflow, and their conversions to the service's types.

use async_graphql::{Enum, ID, InputObject, MaybeUndefined};

use crate::api::graphql::nullable::map_null_to_default;
use crate::api::graphql::types::{WorkflowState, WorkflowTrigger, WorkflowVisibility};
use crate::error::Result;
use crate::workflows::{
    self, BodyType, DEFAULT_REQUESTS_PER_MINUTE, DeclaredField, DeclaredType, NewWorkflow,
    WorkflowPatch,
};

const DEFAULT_TRIGGER: WorkflowTrigger = WorkflowTrigger::Webhook;
const DEFAULT_VISIBILITY: WorkflowVisibility = WorkflowVisibility::Private;

/// The fields of a new workflow. A null field has its default value.
#[derive(InputObject)]
pub struct CreateWorkflowInput {
    /// The display name.
    name: String,
    /// How runs are started.
    #[graphql(default_with = "Some(DEFAULT_TRIGGER)")]
    trigger: Option<WorkflowTrigger>,
    /// The type that each request body is validated against. If omitted, any body is accepted.
    body_type: Option<BodyTypeInput>,
    /// The steps: up to 50 endpoints to deliver each body to. Only an administrator can add one.
    endpoint_ids: Option<Vec<ID>>,
    /// Who can read the workflow.
    #[graphql(default_with = "Some(DEFAULT_VISIBILITY)")]
    visibility: Option<WorkflowVisibility>,
    /// The rate limit of the trigger URL, in requests per minute on each server.
    #[graphql(default_with = "Some(DEFAULT_REQUESTS_PER_MINUTE)")]
    requests_per_minute: Option<i32>,
}

impl CreateWorkflowInput {
    /// Applies the defaults, and validates the body type.
    pub fn into_new_workflow(self) -> Result<NewWorkflow> {
        Ok(NewWorkflow {
            name: self.name,
            trigger: self.trigger.unwrap_or(DEFAULT_TRIGGER).into(),
            body_type: self.body_type.map(validate_body_type).transpose()?,
            endpoint_ids: convert_ids(self.endpoint_ids.unwrap_or_default()),
            visibility: self.visibility.unwrap_or(DEFAULT_VISIBILITY).into(),
            requests_per_minute: self
                .requests_per_minute
                .unwrap_or(DEFAULT_REQUESTS_PER_MINUTE),
        })
    }
}

/// A partial update of a workflow. `trigger`, `bodyType` and `endpointIds` update the draft. The
/// other fields take effect immediately.
#[derive(InputObject)]
pub struct UpdateWorkflowInput {
    /// The id of the workflow to update.
    pub workflow_id: ID,
    /// The new display name. Null leaves it unchanged.
    name: Option<String>,
    /// The new trigger. Null leaves it unchanged.
    trigger: Option<WorkflowTrigger>,
    /// The new body type. Null accepts any body.
    body_type: MaybeUndefined<BodyTypeInput>,
    /// The endpoints of the new steps. Null removes all steps. Only an administrator can add one.
    endpoint_ids: MaybeUndefined<Vec<ID>>,
    /// Who can read the workflow. Null leaves it unchanged.
    visibility: Option<WorkflowVisibility>,
    /// The rate limit, in requests per minute on each server. Null leaves it unchanged.
    requests_per_minute: Option<i32>,
    /// Whether the trigger URL accepts requests. Null leaves it unchanged.
    state: Option<WorkflowState>,
}

impl UpdateWorkflowInput {
    /// Builds the patch, and validates the body type.
    pub fn into_patch(self) -> Result<WorkflowPatch> {
        let body_type = match self.body_type {
            MaybeUndefined::Undefined => None,
            MaybeUndefined::Null => Some(None),
            MaybeUndefined::Value(input) => Some(Some(validate_body_type(input)?)),
        };
        Ok(WorkflowPatch {
            name: self.name,
            trigger: self.trigger.map(Into::into),
            body_type,
            endpoint_ids: map_null_to_default(self.endpoint_ids).map(convert_ids),
            visibility: self.visibility.map(Into::into),
            requests_per_minute: self.requests_per_minute,
            state: self.state.map(Into::into),
        })
    }
}

/// The kind of a value in a request body.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "workflows::BodyKind")]
enum BodyKind {
    /// A string.
    Text,
    /// A JSON number. A numeric string is not accepted.
    Number,
    /// True or false.
    Boolean,
    /// An ISO 8601 date string, with an optional time and offset.
    Date,
    /// One of the strings in `options`.
    Enum,
    /// An object that has all of `fields`. Additional fields are allowed.
    Object,
    /// An array whose elements have the type `items`.
    List,
    /// Any value, including null.
    Unknown,
}

/// The type of a request body, or of a value in it.
#[derive(InputObject)]
struct BodyTypeInput {
    /// The kind of value.
    kind: BodyKind,
    /// For `ENUM`: the allowed strings.
    options: Option<Vec<String>>,
    /// For `OBJECT`: the required fields.
    fields: Option<Vec<BodyFieldInput>>,
    /// For `LIST`: the type of each element.
    items: Option<Box<BodyTypeInput>>,
}

impl From<BodyTypeInput> for DeclaredType {
    fn from(input: BodyTypeInput) -> Self {
        let fields = input
            .fields
            .map(|fields| fields.into_iter().map(DeclaredField::from).collect());
        Self {
            kind: input.kind.into(),
            options: input.options,
            fields,
            items: input.items.map(|items| Box::new(Self::from(*items))),
        }
    }
}

/// A required field of an object.
#[derive(InputObject)]
struct BodyFieldInput {
    /// The name of the field.
    name: String,
    /// The type of the field.
    #[graphql(name = "type")]
    declared_type: BodyTypeInput,
}

impl From<BodyFieldInput> for DeclaredField {
    fn from(input: BodyFieldInput) -> Self {
        Self {
            name: input.name,
            declared_type: input.declared_type.into(),
        }
    }
}

fn validate_body_type(input: BodyTypeInput) -> Result<BodyType> {
    DeclaredType::from(input).validate()
}

fn convert_ids(ids: Vec<ID>) -> Vec<String> {
    ids.into_iter().map(String::from).collect()
}
