//! The pages that create and edit a workflow.

use askama::Template;
use axum::extract::Path;

use super::form_values::{build_edit_form, read_new_workflow, read_patch};
use super::steps::{Step, load_steps};
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting::get_endpoint_name;
use crate::api::portal::paths::build_workflow_path;
use crate::api::portal::response::{HandlerResult, redirect_with_message, render_form_page};
use crate::auth::WorkflowWrite;
use crate::endpoints;
use crate::error::{Error, Result};
use crate::pagination::{MAX_LIMIT, PageRequest};
use crate::workflows::{DEFAULT_REQUESTS_PER_MINUTE, Workflow};

/// Limits the endpoint lookups that one submitted form can cause.
const MAX_SELECTED_STEPS: usize = 2 * MAX_LIMIT as usize;

#[derive(Template)]
#[template(path = "workflow_form.html")]
struct WorkflowFormTemplate<'a> {
    form: &'a Form,
    /// `None` when creating a workflow.
    workflow: Option<&'a Workflow>,
    is_admin: bool,
    /// The selected endpoints, followed by the newest other ones.
    step_options: Vec<Step>,
    has_more_endpoints: bool,
}

pub async fn create_workflow(mut context: RequestContext) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    context.prepare_creation_form()?;
    if context.form.is_submitted {
        let result = match read_new_workflow(&context.form) {
            Ok(input) => context.app.workflows.create(&permission, input).await,
            Err(error) => Err(error),
        };
        match result {
            Ok(workflow) => {
                let path = build_workflow_path(workflow.id);
                return Ok(redirect_with_message(path, "The workflow was added."));
            }
            Err(error) => context.form.set_error(&convert_missing_endpoint(error)),
        }
    }
    render_form(&context, "Add a workflow", None).await
}

pub async fn edit_workflow(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.load_workflow(&id).await?;
    if context.form.is_submitted {
        match save_changes(&context, &permission, &id).await {
            Ok(message) => {
                return Ok(redirect_with_message(
                    build_workflow_path(workflow.id),
                    message,
                ));
            }
            Err(error) => context.form.set_error(&convert_missing_endpoint(error)),
        }
    } else {
        context.form = build_edit_form(&workflow);
    }
    render_form(&context, "Edit the workflow", Some(&workflow)).await
}

/// Applies the submitted changes, and returns the confirmation message.
async fn save_changes(
    context: &RequestContext,
    permission: &WorkflowWrite,
    id: &str,
) -> Result<&'static str> {
    let patch = read_patch(&context.form)?;
    if patch.is_empty() {
        return Ok("Nothing was changed.");
    }
    context.app.workflows.update(permission, id, patch).await?;
    Ok("The workflow was saved.")
}

async fn render_form(
    context: &RequestContext,
    title: &str,
    workflow: Option<&Workflow>,
) -> HandlerResult {
    let form = &context.form;
    let mut selected_ids = form.get_all("endpointIds");
    selected_ids.truncate(MAX_SELECTED_STEPS);
    let mut step_options = load_steps(context, selected_ids).await?;

    let permission = context.require_workspace_read().ok();
    let mut has_more_endpoints = false;
    if let Some(permission) = &permission {
        let page = PageRequest {
            limit: Some(MAX_LIMIT),
            iterator: None,
        };
        let newest_endpoints = context.app.endpoints.list(permission, page).await?;
        has_more_endpoints = newest_endpoints.iterator.is_some();
        for endpoint in &newest_endpoints.items {
            let endpoint_id = endpoint.id.to_string();
            if !form.contains("endpointIds", &endpoint_id) {
                step_options.push(Step {
                    endpoint_id,
                    endpoint_name: Some(get_endpoint_name(endpoint).into()),
                });
            }
        }
    }

    let template = WorkflowFormTemplate {
        form,
        workflow,
        is_admin: permission.is_some(),
        step_options,
        has_more_endpoints,
    };
    render_form_page(title, form, &template)
}

/// Converts [`endpoints::NOT_FOUND`] to an error on the `endpointIds` field.
fn convert_missing_endpoint(error: Error) -> Error {
    match (&error, &endpoints::NOT_FOUND) {
        (Error::NotFound(kind), Error::NotFound(endpoint_kind)) if kind == endpoint_kind => {
            Error::invalid_input(
                "endpointIds",
                "One of these endpoints does not exist. Deselect it",
            )
        }
        _ => error,
    }
}
