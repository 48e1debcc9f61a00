//! The page of one workflow: its trigger URL, definition, versions and runs.

use askama::Template;
use axum::extract::Path;
use secrecy::ExposeSecret;

use super::steps::{Step, load_steps};
use crate::api::portal::badge::Badge;
use crate::api::portal::choice::{Choice, find_choice};
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::api::portal::{body_shape, formatting};
use crate::database::collect_column;
use crate::ids::EndpointId;
use crate::pagination::{Page, PageRequest};
use crate::workflows::{Run, RunStatus, State, Trigger, Version, Visibility, Workflow};

const MAX_DISPLAYED_VERSIONS: i32 = 10;
const STATUS_FILTERS: [Choice<RunStatus>; 4] = [
    Choice::new("succeeded", "Succeeded", RunStatus::Succeeded),
    Choice::new("failed", "Failed", RunStatus::Failed),
    Choice::new("running", "Running", RunStatus::Running),
    Choice::new("queued", "Queued", RunStatus::Queued),
];

#[derive(Template)]
#[template(path = "workflow.html")]
struct WorkflowTemplate<'a> {
    form: &'a Form,
    workflow: &'a Workflow,
    can_edit: bool,
    is_admin: bool,
    steps: Vec<Step>,
    /// Newest first.
    versions: Vec<Version>,
    rows: Page<Run>,
}

impl WorkflowTemplate<'_> {
    fn is_draft_published(&self) -> bool {
        let latest_version = self.versions.first();
        latest_version.is_some_and(|version| version.definition == self.workflow.draft)
    }
}

pub async fn show_workflow(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let workflow = context.load_workflow(&id).await?;
    let service = &context.app.workflows;
    let form = &context.form;

    let endpoint_ids = collect_column(&workflow.draft.endpoint_ids, |id| {
        EndpointId(*id).to_string()
    });
    let steps = load_steps(&context, endpoint_ids).await?;
    let version_page = PageRequest {
        limit: Some(MAX_DISPLAYED_VERSIONS),
        iterator: None,
    };
    let versions = service.list_versions(&workflow, version_page).await?;
    let status = find_choice(&STATUS_FILTERS, form.get("status")).map(|choice| choice.data);
    let runs = service
        .list_runs(&workflow, status, form.to_page_request())
        .await?;

    let template = WorkflowTemplate {
        form,
        workflow: &workflow,
        can_edit: context.can_edit_workflow(&workflow),
        is_admin: context.principal.require_workspace_admin().is_ok(),
        steps,
        versions: versions.items,
        rows: runs,
    };
    render_page(&workflow.name, &template)
}
