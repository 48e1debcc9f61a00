//! Replaying a time range of events to an endpoint, and showing the progress.

use askama::Template;
use axum::extract::Path;
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};

use crate::api::portal::choice::{Choice, find_choice};
use crate::api::portal::context::RequestContext;
use crate::api::portal::form::Form;
use crate::api::portal::formatting;
use crate::api::portal::response::{HandlerResult, redirect_to, render_form_page, render_page};
use crate::deliveries::BacklogQuery;
use crate::endpoints::Endpoint;
use crate::error::{Error, Result};
use crate::redelivery::ReplayRequest;

/// The format of an `<input type="datetime-local">`.
const DATETIME_INPUT_FORMAT: &str = "%Y-%m-%dT%H:%M";
const PRESET_RANGES: [Choice<TimeDelta>; 3] = [
    Choice::new("hour", "The last hour", TimeDelta::hours(1)),
    Choice::new("", "The last 24 hours", TimeDelta::hours(24)),
    Choice::new("week", "The last 7 days", TimeDelta::days(7)),
];

#[derive(Template)]
#[template(path = "replay.html")]
struct ReplayFormTemplate<'a> {
    form: &'a Form,
    endpoint: &'a Endpoint,
}

#[derive(Template)]
#[template(path = "replay_progress.html")]
struct ReplayProgressTemplate<'a> {
    endpoint: &'a Endpoint,
    /// The number of deliveries that the initial request queued.
    queued_count: i64,
    /// Whether the initial request queued every matching event.
    is_fully_queued: bool,
    /// The progress of queueing the remaining events, from 0 to 1. `None` when that has finished.
    queueing_progress: Option<f64>,
    backlog: i64,
}

pub async fn start_replay(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    if context.form.is_submitted {
        let redelivery = &context.app.redelivery;
        let result = match read_replay_request(&context.form) {
            Ok(request) => redelivery.replay(&permission, &endpoint, request).await,
            Err(error) => Err(error),
        };
        match result {
            Ok(replay) => {
                return Ok(redirect_to(format!(
                    "endpoints/{}/replay/progress?queued={}&all={}",
                    endpoint.id, replay.queued_count, replay.is_done
                )));
            }
            Err(error) => context.form.set_error(&error),
        }
    }
    let template = ReplayFormTemplate {
        form: &context.form,
        endpoint: &endpoint,
    };
    render_form_page("Replay events", &context.form, &template)
}

pub async fn show_progress(context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let endpoint = context.load_endpoint(&id).await?;
    let reference = endpoint.to_ref(&context.principal)?;
    let queueing_progress = context
        .app
        .redelivery
        .get_replay_progress(reference)
        .await?;
    let query = BacklogQuery(reference);
    let backlogs = context.app.deliveries.count_backlogs(&[query]).await?;
    let queued_count: u32 = context.form.parse_integer("queued")?.unwrap_or_default();
    let template = ReplayProgressTemplate {
        endpoint: &endpoint,
        queued_count: queued_count.into(),
        is_fully_queued: context.form.contains("all", "true"),
        queueing_progress,
        backlog: backlogs[&query],
    };
    render_page("Replay", &template)
}

fn read_replay_request(form: &Form) -> Result<ReplayRequest> {
    let only_failed = !form.contains("which", "all");
    if let Some(range) = find_choice(&PRESET_RANGES, form.get("span")) {
        return Ok(ReplayRequest {
            since: Utc::now() - range.data,
            until: None,
            only_failed,
        });
    }
    let Some(since) = read_timestamp(form, "since")? else {
        return Err(Error::invalid_input("since", "Enter a start date and time"));
    };
    Ok(ReplayRequest {
        since,
        until: read_timestamp(form, "until")?,
        only_failed,
    })
}

/// Parses a field as a UTC timestamp. Returns `None` if it is blank.
fn read_timestamp(form: &Form, field: &'static str) -> Result<Option<DateTime<Utc>>> {
    let Some(text) = form.get_non_blank(field) else {
        return Ok(None);
    };
    let timestamp = NaiveDateTime::parse_from_str(&text, DATETIME_INPUT_FORMAT)
        .map_err(|_| Error::invalid_input(field, "Enter a valid date and time"))?;
    Ok(Some(timestamp.and_utc()))
}
