//! The list of the workflows that are visible to the user.

use askama::Template;

use crate::api::portal::badge::Badge;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::pagination::Page;
use crate::workflows::Workflow;

#[derive(Template)]
#[template(path = "workflows.html")]
struct WorkflowListTemplate<'a> {
    form: &'a Form,
    can_create: bool,
    rows: Page<Workflow>,
}

pub async fn list_workflows(context: RequestContext) -> HandlerResult {
    let permission = context
        .principal
        .require_workspace_member()?
        .to_workflow_read();
    let page = context.form.to_page_request();
    let template = WorkflowListTemplate {
        form: &context.form,
        can_create: context.principal.require_workflow_write().is_ok(),
        rows: context.app.workflows.list(&permission, page).await?,
    };
    render_page("Workflows", &template)
}
