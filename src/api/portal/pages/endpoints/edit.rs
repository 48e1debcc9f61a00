//! The pages that create and edit an endpoint.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Path;

use super::form_values::{AUTH_KINDS, build_edit_form, read_new_endpoint, read_patch};
use super::secrets::redirect_with_secret;
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::paths::build_endpoint_path;
use crate::api::portal::response::{HandlerResult, redirect_with_message, render_form_page};
use crate::auth::WorkspaceAdmin;
use crate::endpoints::Endpoint;
use crate::error::Result;

/// The fields outside the "Advanced" section. The empty name stands for the whole form.
const BASIC_FIELDS: [&str; 4] = ["", "url", "description", "eventTypes"];

#[derive(Template)]
#[template(path = "endpoint_form.html")]
struct EndpointFormTemplate<'a> {
    form: &'a Form,
    /// `None` when creating an endpoint.
    endpoint: Option<&'a Endpoint>,
    /// The description of each selectable event type and wildcard, by name.
    event_type_options: BTreeMap<String, String>,
}

impl EndpointFormTemplate<'_> {
    fn has_error_in_advanced_section(&self) -> bool {
        let error = self.form.error.as_ref();
        error.is_some_and(|error| !BASIC_FIELDS.contains(&error.field))
    }
}

pub async fn create_endpoint(mut context: RequestContext) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    context.prepare_creation_form()?;
    if context.form.is_submitted {
        let result = match read_new_endpoint(&context.form) {
            Ok(input) => context.app.endpoints.create(&permission, input).await,
            Err(error) => Err(error),
        };
        match result {
            Ok((endpoint, secret)) => {
                return Ok(redirect_with_secret(
                    &endpoint,
                    "The endpoint was added.",
                    &secret,
                ));
            }
            Err(error) => context.form.set_error(&error),
        }
    }
    render_form(&context, "Add an endpoint", None).await
}

pub async fn edit_endpoint(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    if context.form.is_submitted {
        match save_changes(&context, &permission, &endpoint).await {
            Ok(message) => {
                return Ok(redirect_with_message(
                    build_endpoint_path(endpoint.id),
                    message,
                ));
            }
            Err(error) => context.form.set_error(&error),
        }
    } else {
        context.form = build_edit_form(&endpoint);
    }
    render_form(&context, "Edit the endpoint", Some(&endpoint)).await
}

/// Applies the submitted changes, and returns the confirmation message.
async fn save_changes(
    context: &RequestContext,
    permission: &WorkspaceAdmin,
    endpoint: &Endpoint,
) -> Result<&'static str> {
    let patch = read_patch(&context.form, endpoint)?;
    if patch.is_empty() {
        return Ok("Nothing was changed.");
    }
    let id = endpoint.id.to_string();
    context.app.endpoints.update(permission, &id, patch).await?;
    Ok("The endpoint was saved.")
}

async fn render_form(
    context: &RequestContext,
    title: &str,
    endpoint: Option<&Endpoint>,
) -> HandlerResult {
    let template = EndpointFormTemplate {
        form: &context.form,
        endpoint,
        event_type_options: load_event_type_options(context).await?,
    };
    render_form_page(title, &context.form, &template)
}

async fn load_event_type_options(context: &RequestContext) -> Result<BTreeMap<String, String>> {
    let catalog = context.app.catalog.snapshot().await?;
    let workspace = context.require_workspace_read()?.workspace();

    let mut options = BTreeMap::new();
    // A selected event type stays in the list even if the catalog no longer has it.
    for name in context.form.get_all("eventTypes") {
        options.insert(name, String::new());
    }
    for event_type in catalog.types_for_workspace(workspace) {
        for selector in &event_type.selectors {
            if let Some(prefix) = selector.strip_suffix(".*") {
                let description =
                    format!("Every {prefix} event, including any that are added later.");
                options.insert(format!("{prefix}.*"), description);
            }
        }
        let mut description = event_type.current.description.clone();
        if event_type.opt_in {
            description.push_str(" Sent only if selected by name.");
        }
        if event_type.deprecated {
            description.push_str(" Deprecated.");
        }
        options.insert(event_type.name.clone(), description);
    }
    Ok(options)
}
