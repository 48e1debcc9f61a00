//! The mutations that manage workflows and start their runs.

use async_graphql::{Context, ID, Object};

use super::workflow_inputs::{CreateWorkflowInput, UpdateWorkflowInput};
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::{Run, Workflow};
use crate::crypto::keyring::DEFAULT_GRACE_SECONDS;
use crate::error::Result;

#[derive(Default)]
pub struct WorkflowMutation;

#[Object]
impl WorkflowMutation {
    /// Creates a workflow, with its trigger URL and secret. Requires a read-write workspace token.
    async fn create_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The workflow to create.")] input: CreateWorkflowInput,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let new_workflow = input.into_new_workflow()?;
        let workflows = &context.app().workflows;
        let workflow = workflows.create(&permission, new_workflow).await?;
        Ok(Workflow(workflow))
    }

    /// Updates the given fields of a workflow. Requires a read-write token of the workflow's
    /// creator or of an administrator.
    async fn update_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The workflow id, and at least one field to update.")]
        input: UpdateWorkflowInput,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let id = input.workflow_id.clone();
        let patch = input.into_patch()?;
        let workflows = &context.app().workflows;
        let workflow = workflows.update(&permission, &id, patch).await?;
        Ok(Workflow(workflow))
    }

    /// Publishes the draft as the version that new runs use. The state is unchanged. Requires a
    /// read-write token of the workflow's creator or of an administrator.
    async fn publish_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        let workflow = workflows.publish(&permission, &workflow_id).await?;
        Ok(Workflow(workflow))
    }

    /// Copies a version into the draft, so that it can be published again. Requires a read-write
    /// token of the workflow's creator or of an administrator.
    async fn restore_workflow_version(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
        #[graphql(desc = "The version number.")] version: i32,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        let workflow = workflows
            .restore_version(&permission, &workflow_id, version)
            .await?;
        Ok(Workflow(workflow))
    }

    /// Replaces a workflow's secret. Requires a read-write token of the workflow's creator or of an
    /// administrator.
    async fn rotate_workflow_secret(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
        #[graphql(
            desc = "The maximum time for which previous secrets stay valid, from 0 to 604800.",
            default_with = "Some(DEFAULT_GRACE_SECONDS)"
        )]
        grace_period_seconds: Option<i32>,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        let workflow = workflows
            .rotate_secret(&permission, &workflow_id, grace_period_seconds)
            .await?;
        Ok(Workflow(workflow))
    }

    /// Deletes a workflow, with its versions and runs. Requires a read-write token of the
    /// workflow's creator or of an administrator.
    async fn delete_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        workflows.delete(&permission, &workflow_id).await?;
        Ok(true)
    }

    /// Makes the caller the workflow's creator, on whose behalf runs are executed. Requires a
    /// read-write administrator token.
    async fn take_over_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
    ) -> Result<Workflow> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        let workflow = workflows.take_over(&permission, &workflow_id).await?;
        Ok(Workflow(workflow))
    }

    /// Starts a run of the published version, regardless of the trigger and state. Requires a
    /// read-write token of the workflow's creator or of an administrator.
    async fn run_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
        #[graphql(desc = "The body, as JSON text. Defaults to `{}`.")] body: Option<String>,
    ) -> Result<Run> {
        let permission = context.caller().require_workflow_write()?;
        let body = body.unwrap_or_else(|| "{}".to_owned());
        let workflows = &context.app().workflows;
        let run = workflows
            .start_manual_run(&permission, &workflow_id, body)
            .await?;
        Ok(Run(run))
    }

    /// Starts a new run of the published version with the body of an earlier run. Requires a
    /// read-write token of the workflow's creator or of an administrator.
    async fn rerun_workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] workflow_id: ID,
        #[graphql(desc = "The id of the earlier run.")] run_id: ID,
    ) -> Result<Run> {
        let permission = context.caller().require_workflow_write()?;
        let workflows = &context.app().workflows;
        let run = workflows.rerun(&permission, &workflow_id, &run_id).await?;
        Ok(Run(run))
    }
}
