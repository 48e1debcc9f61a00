//! The audit log.

use askama::Template;

use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::paths::{build_endpoint_path, build_workflow_path};
use crate::api::portal::response::{HandlerResult, render_page};
use crate::audit::{ActorKind, AuditEntry};
use crate::ids::{EndpointId, WorkflowId};
use crate::pagination::Page;

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditLogTemplate<'a> {
    form: &'a Form,
    rows: Page<AuditEntry>,
}

pub async fn list_audit_entries(context: RequestContext) -> HandlerResult {
    let permission = context.require_workspace_read()?;
    let form = &context.form;
    let workspaces = &context.app.workspaces;
    let rows = workspaces
        .list_audit_entries(&permission, form.to_page_request())
        .await?;
    render_page("Audit log", &AuditLogTemplate { form, rows })
}

/// Formats the action as words: `EndpointCreated` becomes "Endpoint created".
fn format_action(entry: &AuditEntry) -> String {
    let mut label = String::new();
    for letter in format!("{:?}", entry.action).chars() {
        if letter.is_uppercase() && !label.is_empty() {
            label.push(' ');
            label.extend(letter.to_lowercase());
        } else {
            label.push(letter);
        }
    }
    label
}

fn format_actor(entry: &AuditEntry) -> String {
    let name = entry.actor.name.as_deref().unwrap_or_default();
    match entry.actor.kind {
        ActorKind::User => name.into(),
        ActorKind::Service => format!("{name} (service)"),
        ActorKind::Operator => "Operator".into(),
        ActorKind::System => "System".into(),
    }
}

/// Returns the path of the entry's subject, if it is an endpoint or a workflow.
fn build_subject_path(entry: &AuditEntry) -> Option<String> {
    if let Some(id) = EndpointId::parse(&entry.subject) {
        return Some(build_endpoint_path(id));
    }
    WorkflowId::parse(&entry.subject).map(build_workflow_path)
}
