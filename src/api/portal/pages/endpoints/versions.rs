//! The versions that an endpoint receives: listing, comparing, testing and pinning them.

use askama::Template;
use axum::extract::Path;

use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::pages::deliveries::load_delivery_path;
use crate::api::portal::paths::build_endpoint_path;
use crate::api::portal::response::{
    HandlerResult, PortalResponse, redirect_with_message, render_form_page, render_page,
};
use crate::api::portal::schema_differences::{FieldDifference, compare_fields};
use crate::api::portal::schema_fields::build_field_table;
use crate::catalog::{EventType, Pins, Snapshot, Version};
use crate::endpoints::{Endpoint, EndpointPatch, EventVersion, PinChange};
use crate::error::{Error, Result};

const VERSION_NOT_FOUND: Error = Error::NotFound("Version");

#[derive(Template)]
#[template(path = "versions.html")]
struct VersionListTemplate<'a> {
    endpoint: &'a Endpoint,
    rows: Vec<VersionRow<'a>>,
}

/// The version of one event type that an endpoint receives.
pub struct VersionRow<'a> {
    pub event_type: &'a EventType,
    pinned_version: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "version.html")]
struct VersionTemplate<'a> {
    form: &'a Form,
    endpoint: &'a Endpoint,
    row: VersionRow<'a>,
    /// The version that the page compares with the one that the endpoint receives.
    selected: &'a Version,
    differences: Vec<FieldDifference>,
    is_truncated: bool,
}

impl<'a> VersionRow<'a> {
    fn new(event_type: &'a EventType, pins: &'a Pins) -> Self {
        Self {
            event_type,
            pinned_version: pins.get_version(event_type),
        }
    }

    pub fn get_received_version(&self) -> &'a str {
        self.pinned_version
            .unwrap_or(&self.event_type.current.version)
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned_version.is_some()
    }

    pub fn is_current(&self) -> bool {
        self.get_received_version() == self.event_type.current.version
    }
}

/// Returns a row for each type that the endpoint subscribes to or pins, in catalog order.
pub fn list_version_rows<'a>(catalog: &'a Snapshot, pins: &'a Pins) -> Vec<VersionRow<'a>> {
    catalog
        .types()
        .iter()
        .map(|event_type| VersionRow::new(event_type, pins))
        .filter(|row| row.is_pinned() || pins.is_subscribed(row.event_type))
        .collect()
}

pub async fn list_versions(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let endpoint = context.load_endpoint(&id).await?;
    let catalog = context.app.catalog.snapshot().await?;
    let pins = endpoint.to_pins();
    let mut rows = list_version_rows(&catalog, &pins);
    rows.sort_by_key(VersionRow::is_current);
    let template = VersionListTemplate {
        endpoint: &endpoint,
        rows,
    };
    render_page("Event versions", &template)
}

/// Shows how a version differs from the one that the endpoint receives, and tests or pins it.
pub async fn edit_version(
    mut context: RequestContext,
    Path((id, name)): Path<(String, String)>,
) -> HandlerResult {
    let endpoint = context.load_endpoint(&id).await?;
    let catalog = context.app.catalog.snapshot().await?;
    let event_type = catalog.get(&name).ok_or(Error::NotFound("Event type"))?;
    let selected = match context.form.get_non_blank("version") {
        Some(version) => event_type.find_version(&version).ok_or(VERSION_NOT_FOUND)?,
        None => &event_type.current,
    };
    if context.form.is_submitted {
        match run_action(&context, &endpoint, event_type, &selected.version).await {
            Ok(response) => return Ok(response),
            Err(error) => context.form.set_error(&error),
        }
    }

    let pins = endpoint.to_pins();
    let row = VersionRow::new(event_type, &pins);
    let received = event_type.find_version(row.get_received_version());
    let old_fields = build_field_table(&received.unwrap_or(selected).schema.parse_json()?);
    let new_fields = build_field_table(&selected.schema.parse_json()?);
    let template = VersionTemplate {
        form: &context.form,
        endpoint: &endpoint,
        row,
        selected,
        differences: compare_fields(&old_fields, &new_fields),
        is_truncated: old_fields.is_truncated() || new_fields.is_truncated(),
    };
    render_form_page(&format!("Versions of {name}"), &context.form, &template)
}

/// Performs the action of the button that was pressed.
async fn run_action(
    context: &RequestContext,
    endpoint: &Endpoint,
    event_type: &EventType,
    version: &str,
) -> Result<PortalResponse> {
    let permission = context.principal.require_workspace_admin()?;
    let name = &event_type.name;
    let (change, message) = match context.form.get("action") {
        "test" => {
            let events = &context.app.events;
            let delivery = events
                .send_test(&permission, endpoint, name, Some(version))
                .await?;
            let path = load_delivery_path(context, &delivery).await?;
            return Ok(redirect_with_message(path, "The test event was queued."));
        }
        "pin" => {
            let pin = EventVersion {
                event_type: name.clone(),
                version: version.to_owned(),
            };
            let message = format!("The endpoint now pins version {version} of {name}.");
            (PinChange::Pin(pin), message)
        }
        "unpin" => {
            let message = format!("The endpoint now follows the current version of {name}.");
            (PinChange::Unpin(name.clone()), message)
        }
        _ => {
            return Err(Error::invalid_input(
                "action",
                "action must be test, pin or unpin",
            ));
        }
    };

    let patch = EndpointPatch {
        pins: Some(change),
        ..EndpointPatch::default()
    };
    let id = endpoint.id.to_string();
    context
        .app
        .endpoints
        .update(&permission, &id, patch)
        .await?;
    let list_path = format!("{}/versions", build_endpoint_path(endpoint.id));
    Ok(redirect_with_message(list_path, &message))
}
