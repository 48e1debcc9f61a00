//! The reference pages for event types. They require no session.

use std::sync::Arc;

use askama::Template;
use axum::extract::Path;

use crate::api::portal::context::RequestContext;
use crate::api::portal::formatting;
use crate::api::portal::response::{HandlerResult, render_page};
use crate::api::portal::schema_fields::{FieldTable, build_field_table};
use crate::catalog::{EventType, Version};
use crate::error::{Error, Result};

#[derive(Template)]
#[template(path = "catalog.html")]
struct CatalogTemplate {
    event_types: Vec<Arc<EventType>>,
}

#[derive(Template)]
#[template(path = "event_type.html")]
struct EventTypeTemplate<'a> {
    event_type: &'a EventType,
    version: &'a Version,
    fields: FieldTable,
}

pub async fn list_event_types(context: RequestContext) -> HandlerResult {
    let event_types = load_visible_event_types(&context).await?;
    render_page("Event catalog", &CatalogTemplate { event_types })
}

pub async fn show_event_type(context: RequestContext, Path(name): Path<String>) -> HandlerResult {
    let event_types = load_visible_event_types(&context).await?;
    let event_type = event_types
        .iter()
        .find(|event_type| event_type.name == name)
        .ok_or(Error::NotFound("Event type"))?;
    let version = match context.form.get_non_blank("version") {
        Some(version) => event_type
            .find_version(&version)
            .ok_or(Error::NotFound("Version"))?,
        None => &event_type.current,
    };
    let schema = version.schema.parse_json()?;
    let template = EventTypeTemplate {
        event_type,
        version,
        fields: build_field_table(&schema),
    };
    render_page(&name, &template)
}

/// Returns the workspace's event types for an administrator, and the public catalog otherwise.
async fn load_visible_event_types(context: &RequestContext) -> Result<Vec<Arc<EventType>>> {
    let catalog = context.app.catalog.snapshot().await?;
    let Ok(permission) = context.require_workspace_read() else {
        return Ok(catalog.types().to_vec());
    };
    Ok(catalog
        .types_for_workspace(permission.workspace())
        .cloned()
        .collect())
}
