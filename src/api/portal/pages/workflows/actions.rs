//! Publishing, pausing, restoring and deleting a workflow, and rotating its secret.

use axum::extract::Path;

use crate::api::portal::confirmation::Confirmation;
use crate::api::portal::context::RequestContext;
use crate::api::portal::paths::build_workflow_path;
use crate::api::portal::response::{HandlerResult, PortalResponse, redirect_with_message};
use crate::workflows::{State, Workflow, WorkflowPatch};

pub async fn publish_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflows = &context.app.workflows;
    let (workflow, is_activated) = workflows.publish_and_activate(&permission, &id).await?;
    let message = if is_activated {
        "The workflow was published, and is live."
    } else {
        "The draft was published. New runs use it."
    };
    Ok(redirect_to_workflow(&workflow, message))
}

pub async fn resume_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    set_state(&context, &id, State::Live, "The workflow is live.").await
}

pub async fn pause_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let message = "The workflow was paused. Its trigger URL rejects requests until you resume it.";
    set_state(&context, &id, State::Paused, message).await
}

async fn set_state(
    context: &RequestContext,
    id: &str,
    state: State,
    message: &str,
) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let patch = WorkflowPatch {
        state: Some(state),
        ..WorkflowPatch::default()
    };
    let workflow = context.app.workflows.update(&permission, id, patch).await?;
    Ok(redirect_to_workflow(&workflow, message))
}

pub async fn take_over_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.app.workflows.take_over(&permission, &id).await?;
    Ok(redirect_to_workflow(&workflow, "You now own the workflow."))
}

pub async fn restore_version(
    context: RequestContext,
    Path((id, version)): Path<(String, i32)>,
) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.load_workflow(&id).await?;
    if context.form.is_submitted {
        let workflows = &context.app.workflows;
        workflows.restore_version(&permission, &id, version).await?;
        let message = "The version was copied into the draft. Publish it to use it.";
        return Ok(redirect_to_workflow(&workflow, message));
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &build_workflow_path(workflow.id),
        resource_name: &workflow.name,
        action: &format!("restore/{version}"),
        title: &format!("Restore version {version}"),
        warning: "This replaces the draft. Unpublished changes are lost.",
        has_grace_period: false,
    };
    confirmation.render_page()
}

pub async fn rotate_secret(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.load_workflow(&id).await?;
    if context.form.is_submitted {
        let grace_seconds = context.form.parse_integer("gracePeriodSeconds")?;
        let workflows = &context.app.workflows;
        match workflows
            .rotate_secret(&permission, &id, grace_seconds)
            .await
        {
            Ok(_) => {
                let message = "The secret was rotated. Give the new one to the sender.";
                return Ok(redirect_to_workflow(&workflow, message));
            }
            Err(error) => context.form.set_error(&error),
        }
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &build_workflow_path(workflow.id),
        resource_name: &workflow.name,
        action: "rotate",
        title: "Rotate the secret",
        warning: "During the grace period, the trigger URL accepts both secrets, so that you can \
                  update the sender.",
        has_grace_period: true,
    };
    confirmation.render_page()
}

pub async fn delete_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.load_workflow(&id).await?;
    if context.form.is_submitted {
        context.app.workflows.delete(&permission, &id).await?;
        return Ok(redirect_with_message(
            "workflows",
            "The workflow was deleted.",
        ));
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &build_workflow_path(workflow.id),
        resource_name: &workflow.name,
        action: "delete",
        title: "Delete the workflow",
        warning: "Its trigger URL stops working, and its runs are also deleted. \
                  This cannot be undone.",
        has_grace_period: false,
    };
    confirmation.render_page()
}

fn redirect_to_workflow(workflow: &Workflow, message: &str) -> PortalResponse {
    redirect_with_message(build_workflow_path(workflow.id), message)
}
