//! Showing a workflow's run, and starting one manually.

use askama::Template;
use axum::extract::Path;

use super::steps::{Step, load_steps};
use crate::api::portal::badge::Badge;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::response::{
    HandlerResult, PortalResponse, redirect_with_message, render_form_page, render_page,
};
use crate::database::collect_column;
use crate::deliveries::EventRef;
use crate::error::{Error, Result};
use crate::ids::EventId;
use crate::workflows::{Run, Workflow};

#[derive(Template)]
#[template(path = "run.html")]
struct RunTemplate<'a> {
    workflow: &'a Workflow,
    run: &'a Run,
    can_edit: bool,
    step_rows: Vec<StepRow>,
    body: String,
}

struct StepRow {
    step: Step,
    has_succeeded: bool,
    /// `None` if the event has expired, or if the user may not read events.
    event_id: Option<EventId>,
}

#[derive(Template)]
#[template(path = "run_form.html")]
struct RunFormTemplate<'a> {
    form: &'a Form,
    workflow: &'a Workflow,
}

pub async fn show_run(
    context: RequestContext,
    Path((workflow_id, run_id)): Path<(String, String)>,
) -> HandlerResult {
    let workflow = context.load_workflow(&workflow_id).await?;
    let service = &context.app.workflows;
    let run = service
        .find_run(&workflow, &run_id)
        .await?
        .ok_or(Error::NotFound("Run"))?;
    let bodies = service.load_run_bodies(&[run.body]).await?;
    let template = RunTemplate {
        workflow: &workflow,
        run: &run,
        can_edit: context.can_edit_workflow(&workflow),
        step_rows: load_step_rows(&context, &run).await?,
        body: bodies.into_values().collect(),
    };
    render_page(&format!("Run of {}", workflow.name), &template)
}

async fn load_step_rows(context: &RequestContext, run: &Run) -> Result<Vec<StepRow>> {
    // One reference for each step, or none if the user may not read events.
    let event_refs = match context.require_workspace_read() {
        Ok(permission) => {
            collect_column(&run.steps, |step| EventRef::new(permission, step.event_seq))
        }
        Err(_) => Vec::new(),
    };
    let events = context.app.events.load(&event_refs).await?;
    let endpoint_ids = collect_column(&run.steps, |step| step.endpoint_id.to_string());
    let steps = load_steps(context, endpoint_ids).await?;

    let mut rows = Vec::new();
    for (index, step) in steps.into_iter().enumerate() {
        let event = event_refs
            .get(index)
            .and_then(|reference| events.get(reference));
        rows.push(StepRow {
            step,
            has_succeeded: run.steps[index].has_succeeded,
            event_id: event.map(|event| event.id),
        });
    }
    Ok(rows)
}

pub async fn start_run(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workflow_write()?;
    let workflow = context.load_workflow(&id).await?;
    if context.form.is_submitted {
        let body = context.form.get("body").into();
        let service = &context.app.workflows;
        match service.start_manual_run(&permission, &id, body).await {
            Ok(run) => return Ok(redirect_to_new_run(&workflow, &run)),
            Err(error) => context.form.set_error(&error),
        }
    }
    let template = RunFormTemplate {
        form: &context.form,
        workflow: &workflow,
    };
    render_form_page("Run manually", &context.form, &template)
}

/// Starts a new run with the body of an earlier one.
pub async fn repeat_run(
    context: RequestContext,
    Path((workflow_id, run_id)): Path<(String, String)>,
) -> HandlerResult {
    let workflow = context.load_workflow(&workflow_id).await?;
    let permission = context.principal.require_workflow_write()?;
    let service = &context.app.workflows;
    let run = service.rerun(&permission, &workflow_id, &run_id).await?;
    Ok(redirect_to_new_run(&workflow, &run))
}

fn redirect_to_new_run(workflow: &Workflow, run: &Run) -> PortalResponse {
    let path = format!("workflows/{}/runs/{}", workflow.id, run.id);
    redirect_with_message(path, "A new run was started.")
}
