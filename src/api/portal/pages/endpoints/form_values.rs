//! Converts an endpoint to and from form fields.

use std::collections::BTreeSet;

use crate::api::portal::choice::{Choice, find_choice};
use crate::api::portal::delivery_settings::{read_settings, write_settings};
use crate::api::portal::form::{Form, keep_if_changed};
use crate::endpoints::{
    AuthKind, DeliverySettingsPatch, Endpoint, EndpointPatch, Header, NewEndpoint, ReceiverAuth,
};
use crate::error::{Error, Result};

pub const AUTH_KINDS: [Choice<AuthKind>; 2] = [
    Choice::new("bearer", "Authorization: Bearer", AuthKind::Bearer),
    Choice::new("apiKey", "X-API-Key", AuthKind::ApiKey),
];

/// Builds a form with the endpoint's values, except its write-only credential and headers.
pub fn build_edit_form(endpoint: &Endpoint) -> Form {
    let mut form = Form::default();
    form.set("url", &endpoint.url);
    form.set("description", &endpoint.description);
    if let Some(event_types) = &endpoint.event_types {
        form.set("events", "picked");
        form.set_all("eventTypes", event_types);
    }
    if let Some(channels) = &endpoint.channels {
        form.set("channels", channels.join("\n"));
    }
    write_settings(&mut form, &endpoint.settings);
    for choice in AUTH_KINDS {
        if endpoint.receiver_auth_kind == Some(choice.data) {
            form.set("authKind", choice.value);
        }
    }
    form.save_initial_values();
    form
}

pub fn read_new_endpoint(form: &Form) -> Result<NewEndpoint> {
    let receiver_auth = read_receiver_auth(form)?;
    let has_selected_events = form.contains("events", "picked");
    let channels = form.get_lines("channels");
    Ok(NewEndpoint {
        url: form.get("url").trim().into(),
        description: form.get("description").into(),
        event_types: has_selected_events.then(|| form.get_all("eventTypes")),
        pins: Vec::new(),
        secret: form.get_non_blank("secret"),
        settings: read_settings(form)?,
        channels: (!channels.is_empty()).then_some(channels),
        receiver_auth,
        headers: read_headers(form)?,
    })
}

/// Returns a patch of the fields that the user edited.
///
/// A blank credential or headers field keeps the stored value, because the form cannot show it.
pub fn read_patch(form: &Form, endpoint: &Endpoint) -> Result<EndpointPatch> {
    let initial_form = form.get_initial_values();
    let new = read_new_endpoint(form)?;
    let old = read_new_endpoint(&initial_form)?;

    let changes_event_types =
        to_set(new.event_types.as_deref()) != to_set(old.event_types.as_deref());
    let changes_auth = read_auth_kind(form) != read_auth_kind(&initial_form)
        || form.get_non_blank("receiverAuth").is_some();
    let mut channels = keep_if_changed(new.channels, &old.channels);
    if let Some(Some(channels)) = &mut channels {
        restore_channel_whitespace(channels, endpoint);
    }
    Ok(EndpointPatch {
        url: keep_if_changed(new.url, &old.url),
        description: keep_if_changed(new.description, &old.description),
        enabled: None,
        pins: None,
        event_types: changes_event_types.then_some(new.event_types),
        settings: DeliverySettingsPatch::between(&old.settings, &new.settings),
        channels,
        receiver_auth: changes_auth.then_some(new.receiver_auth),
        headers: build_headers_patch(form, new.headers, endpoint)?,
    })
}

fn to_set(names: Option<&[String]>) -> Option<BTreeSet<&String>> {
    names.map(BTreeSet::from_iter)
}

/// Undoes the trimming of lines for stored channels, which would otherwise be renamed.
fn restore_channel_whitespace(channels: &mut [String], endpoint: &Endpoint) {
    let stored_channels = endpoint.channels.as_deref().unwrap_or_default();
    for channel in channels {
        if let Some(stored) = stored_channels
            .iter()
            .find(|stored| stored.trim() == channel)
        {
            channel.clone_from(stored);
        }
    }
}

/// Returns the replacement headers, if any. Dropping a stored header requires `clearHeaders`.
fn build_headers_patch(
    form: &Form,
    headers: Vec<Header>,
    endpoint: &Endpoint,
) -> Result<Option<Vec<Header>>> {
    if form.contains("clearHeaders", "true") {
        return Ok(Some(headers));
    }
    if headers.is_empty() {
        return Ok(None);
    }
    for stored_name in &endpoint.header_names {
        let is_resubmitted = headers
            .iter()
            .any(|header| header.name.eq_ignore_ascii_case(stored_name));
        if !is_resubmitted {
            return Err(Error::invalid_input(
                "headers",
                "These replace the stored headers. Enter those again, or select \
                 “Remove the stored headers”",
            ));
        }
    }
    Ok(Some(headers))
}

fn read_auth_kind(form: &Form) -> Option<AuthKind> {
    find_choice(&AUTH_KINDS, form.get("authKind")).map(|choice| choice.data)
}

fn read_receiver_auth(form: &Form) -> Result<Option<ReceiverAuth>> {
    let credential = form.get_non_blank("receiverAuth");
    match read_auth_kind(form) {
        Some(kind) => Ok(Some(ReceiverAuth {
            kind,
            credential: credential.unwrap_or_default(),
        })),
        None if credential.is_some() => Err(Error::invalid_input(
            "receiverAuth",
            "Select an authentication method, or leave the credential blank",
        )),
        None => Ok(None),
    }
}

fn read_headers(form: &Form) -> Result<Vec<Header>> {
    let mut headers = Vec::new();
    for line in form.get_lines("headers") {
        let Some((name, value)) = line.split_once(':') else {
            return Err(Error::invalid_input(
                "headers",
                "Write each header as Name: value",
            ));
        };
        headers.push(Header {
            name: name.trim().into(),
            value: value.into(),
        });
    }
    Ok(headers)
}
