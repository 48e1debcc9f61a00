//! Workflows.

use async_graphql::{Context, Enum, ID, Object};
use secrecy::ExposeSecret;

use super::page::define_page;
use super::run::{Run, RunPage, RunStatus};
use super::scalars::{Date, Json};
use super::workflow_version::{
    WorkflowTrigger, WorkflowVersion, WorkflowVersionPage, list_endpoint_ids,
};
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::error::Result;
use crate::pagination::{DEFAULT_LIMIT, PageRequest};
use crate::workflows;

/// Whether a workflow's trigger URL accepts requests.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "workflows::State")]
pub enum WorkflowState {
    /// The workflow is not live yet. The trigger URL responds with status 404.
    Draft,
    /// The trigger URL accepts requests, provided that a version is published.
    Live,
    /// The trigger URL responds with status 404. Runs that were already accepted continue.
    Paused,
}

/// Who can read a workflow, including its secret and its runs.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "workflows::Visibility")]
pub enum WorkflowVisibility {
    /// The workflow's creator and the administrators.
    Private,
    /// Every user of the workspace.
    Public,
}

pub struct Workflow(pub workflows::Workflow);

/// A private trigger URL that accepts JSON, and the steps that each request to it starts.
#[Object]
impl Workflow {
    /// The workflow id, with the prefix `wf_`.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// The display name.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether the trigger URL accepts requests.
    async fn state(&self) -> WorkflowState {
        self.0.state.into()
    }

    /// Who can read the workflow.
    async fn visibility(&self) -> WorkflowVisibility {
        self.0.visibility.into()
    }

    /// The rate limit of the trigger URL, in requests per minute on each server.
    async fn requests_per_minute(&self) -> i32 {
        self.0.requests_per_minute
    }

    /// The id of the user on whose behalf runs are executed.
    async fn creator_id(&self) -> &str {
        &self.0.creator
    }

    /// Whether the creator was removed. If so, runs fail until an administrator calls
    /// `takeOverWorkflow`.
    async fn creator_removed(&self) -> bool {
        self.0.is_creator_removed
    }

    /// The trigger URL, which accepts POST requests. It never changes.
    async fn url(&self) -> &str {
        &self.0.url
    }

    /// The value for the `X-Webhook-Secret` header. Null unless the caller has a read-write
    /// workspace token.
    async fn secret(&self) -> Option<&str> {
        self.0.secret.as_ref().map(ExposeSecret::expose_secret)
    }

    /// The draft's trigger.
    async fn trigger(&self) -> WorkflowTrigger {
        self.0.draft.trigger.into()
    }

    /// The draft's body type, in the format of `BodyTypeInput`. Null means that any body is
    /// accepted.
    async fn body_type(&self) -> Option<Json> {
        self.0.draft.body_type.clone().map(Json)
    }

    /// The endpoint id of each of the draft's steps.
    async fn endpoint_ids(&self) -> Vec<ID> {
        list_endpoint_ids(&self.0.draft)
    }

    /// When the workflow was created.
    async fn created_at(&self) -> Date {
        Date(self.0.created_at)
    }

    /// The number of the version that new runs use. Null until the workflow is first published.
    async fn published_version(&self) -> Option<i32> {
        self.0.published_version
    }

    /// The version with the given number, or null if there is none.
    async fn version(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The version number.")] number: i32,
    ) -> Nullable<WorkflowVersion> {
        let workflows = &context.app().workflows;
        let query = workflows.find_version(&self.0, number);
        let result = context.run_query(query).await.transpose()?;
        Some(result.map(WorkflowVersion::from))
    }

    /// All published versions.
    async fn versions(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WorkflowVersionPage> {
        let page_request = PageRequest { limit, iterator };
        let workflows = &context.app().workflows;
        let query = workflows.list_versions(&self.0, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The run with the given id, or null if the workflow has no such retained run.
    async fn run(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the run.")] id: ID,
    ) -> Nullable<Run> {
        let workflows = &context.app().workflows;
        let query = workflows.find_run(&self.0, &id);
        let result = context.run_query(query).await.transpose()?;
        Some(result.map(Run))
    }

    /// The retained runs.
    async fn runs(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Filters by status.")] status: Option<RunStatus>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<RunPage> {
        let status = status.map(Into::into);
        let page_request = PageRequest { limit, iterator };
        let workflows = &context.app().workflows;
        let query = workflows.list_runs(&self.0, status, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }
}

define_page! {
    /// A page of workflows.
    name: WorkflowPage,
    item: Workflow,
    source: workflows::Workflow,
    convert: Workflow,
}
