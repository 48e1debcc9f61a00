//! Converts a workflow to and from form fields.

use crate::api::portal::body_shape::{format_body_type, parse_body_type};
use crate::api::portal::form::{Form, keep_if_changed};
use crate::error::{Error, Result};
use crate::ids::EndpointId;
use crate::workflows::{
    DEFAULT_REQUESTS_PER_MINUTE, NewWorkflow, Trigger, Visibility, Workflow, WorkflowPatch,
};

/// Builds a form with the values of the workflow and its draft.
pub fn build_edit_form(workflow: &Workflow) -> Form {
    let draft = &workflow.draft;
    let endpoint_ids = draft.endpoint_ids.iter().copied().map(EndpointId);
    let mut form = Form::default();
    form.set("name", &workflow.name);
    form.set("public", workflow.visibility == Visibility::Public);
    form.set("manual", draft.trigger == Trigger::Manual);
    form.set("requestsPerMinute", workflow.requests_per_minute);
    form.set_all("bodyType", draft.body_type.as_deref().map(format_body_type));
    form.set_all("endpointIds", endpoint_ids);
    form.save_initial_values();
    form
}

pub fn read_new_workflow(form: &Form) -> Result<NewWorkflow> {
    let endpoint_ids = read_endpoint_ids(form)?;
    let body_type = match form.get_non_blank("bodyType") {
        Some(shape_json) => Some(parse_body_type(&shape_json)?),
        None => None,
    };
    let trigger = if form.contains("manual", "true") {
        Trigger::Manual
    } else {
        Trigger::Webhook
    };
    let visibility = if form.contains("public", "true") {
        Visibility::Public
    } else {
        Visibility::Private
    };
    let requests_per_minute = form.parse_integer("requestsPerMinute")?;
    Ok(NewWorkflow {
        name: form.get("name").into(),
        trigger,
        body_type,
        endpoint_ids,
        visibility,
        requests_per_minute: requests_per_minute.unwrap_or(DEFAULT_REQUESTS_PER_MINUTE),
    })
}

/// Returns a patch of the fields that the user edited.
pub fn read_patch(form: &Form) -> Result<WorkflowPatch> {
    let new = read_new_workflow(form)?;
    let old = read_new_workflow(&form.get_initial_values())?;
    Ok(WorkflowPatch {
        name: keep_if_changed(new.name, &old.name),
        trigger: keep_if_changed(new.trigger, &old.trigger),
        body_type: keep_if_changed(new.body_type, &old.body_type),
        endpoint_ids: keep_if_changed(new.endpoint_ids, &old.endpoint_ids),
        visibility: keep_if_changed(new.visibility, &old.visibility),
        requests_per_minute: keep_if_changed(new.requests_per_minute, &old.requests_per_minute),
        state: None,
    })
}

/// Returns the ids of the selected checkboxes, followed by those typed into `moreEndpointIds`.
fn read_endpoint_ids(form: &Form) -> Result<Vec<String>> {
    let mut ids = form.get_all("endpointIds");
    for id in form.get_lines("moreEndpointIds") {
        if EndpointId::parse(&id).is_none() {
            return Err(Error::invalid_input(
                "moreEndpointIds",
                "Each line must be an endpoint ID, which starts with ep_",
            ));
        }
        ids.push(id);
    }
    Ok(ids)
}
