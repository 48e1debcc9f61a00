//! Workflow runs and their steps.

use async_graphql::{Context, Enum, ID, Object};

use super::delivery::Delivery;
use super::page::define_page;
use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::deliveries::DeliveryRef;
use crate::endpoints::EndpointRef;
use crate::error::{Error, Result};
use crate::ids::RunId;
use crate::workflows;

/// The status of a run.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "workflows::RunStatus")]
pub enum RunStatus {
    /// The run is stored, and its body has not been validated yet.
    Queued,
    /// The steps are being delivered.
    Running,
    /// Every step was delivered.
    Succeeded,
    /// The run failed. Its `error` field has the reason.
    Failed,
}

pub struct Run(pub workflows::Run);

/// One execution of a workflow, started by one request.
#[Object]
impl Run {
    /// The run id, with the prefix `run_`.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// The status of the run.
    async fn status(&self) -> RunStatus {
        self.0.status.into()
    }

    /// A human-readable reason for the failure. Null unless the run failed.
    async fn error(&self) -> Option<&str> {
        self.0.error.as_deref()
    }

    /// The body of the trigger request, as JSON text.
    async fn trigger_body(&self, context: &Context<'_>) -> Result<String> {
        context.reserve_bytes(self.0.body_size)?;
        let body = context.load(self.0.body).await?;
        body.ok_or(Error::NotFound("Run"))
    }

    /// The number of the workflow's published version at the time that the run was accepted.
    async fn version(&self) -> i32 {
        self.0.version
    }

    /// The `Idempotency-Key` header of the trigger request, if any.
    async fn idempotency_key(&self) -> Option<&str> {
        self.0.idempotency_key.as_deref()
    }

    /// When the run was stored.
    async fn accepted_at(&self) -> Date {
        Date(self.0.accepted_at)
    }

    /// When the run succeeded or failed.
    async fn finished_at(&self) -> Option<Date> {
        self.0.finished_at.map(Date)
    }

    /// One step for each endpoint of the run's version. Empty while the run is queued, and if it
    /// failed before its steps started.
    async fn steps(&self) -> Vec<RunStep<'_>> {
        let mut steps = Vec::new();
        for (index, step) in self.0.steps.iter().enumerate() {
            steps.push(RunStep {
                run_id: self.0.id,
                index,
                step,
            });
        }
        steps
    }
}

define_page! {
    /// A page of runs.
    name: RunPage,
    item: Run,
    source: workflows::Run,
    convert: Run,
}

struct RunStep<'a> {
    run_id: RunId,
    index: usize,
    step: &'a workflows::Step,
}

/// A run's delivery to one endpoint.
#[Object]
impl RunStep<'_> {
    /// An opaque id.
    async fn id(&self) -> ID {
        ID(format!("{}:{}", self.run_id, self.index))
    }

    /// The id of the endpoint.
    async fn endpoint_id(&self) -> ID {
        self.step.endpoint_id.into()
    }

    /// Whether the endpoint has responded with a 2xx status.
    async fn succeeded(&self) -> bool {
        self.step.has_succeeded
    }

    /// The step's delivery. Null if the endpoint was deleted, the event has expired, or the caller
    /// lacks permission to read `webhookEndpoints`.
    async fn delivery(&self, context: &Context<'_>) -> Nullable<Delivery> {
        self.find_delivery(context).await.transpose()
    }
}

impl RunStep<'_> {
    async fn find_delivery(&self, context: &Context<'_>) -> Result<Option<Delivery>> {
        // A member can read a run but not its deliveries, so a missing permission is not an error.
        let workspace = self.step.endpoint.workspace;
        let Ok(permission) = context.caller().require_workspace_read(workspace) else {
            return Ok(None);
        };
        let reference = DeliveryRef {
            endpoint: EndpointRef::new(permission, self.step.endpoint.key),
            seq: self.step.event_seq,
        };
        let delivery = context.load(reference).await?;
        Ok(delivery.map(Delivery))
    }
}
