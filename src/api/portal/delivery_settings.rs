//! Converts an endpoint's [`DeliverySettings`] to and from form fields.
//!
//! `templates/delivery_settings.html` renders the fields.

use std::time::Duration;

use super::form::Form;
use crate::duration::parse_retry_schedule_seconds;
use crate::endpoints::DeliverySettings;
use crate::error::{Error, Result};

/// The value of `retrySchedule` that disables retries. A blank value selects the default schedule.
const NO_RETRIES: &str = "none";

pub fn read_settings(form: &Form) -> Result<DeliverySettings> {
    Ok(DeliverySettings {
        timeout_seconds: form.parse_integer("timeoutSeconds")?,
        retry_schedule: read_retry_schedule(form)?,
        max_concurrency: form.parse_integer("maxConcurrency")?,
        max_per_second: form.parse_integer("maxPerSecond")?,
        ordered: form.contains("ordered", "true"),
        body_signature: form.get("bodySignature").parse().ok(),
    })
}

pub fn write_settings(form: &mut Form, settings: &DeliverySettings) {
    let retry_schedule = settings
        .retry_schedule
        .as_deref()
        .map(format_retry_schedule);
    form.set_all("timeoutSeconds", settings.timeout_seconds);
    form.set_all("retrySchedule", retry_schedule);
    form.set_all("maxConcurrency", settings.max_concurrency);
    form.set_all("maxPerSecond", settings.max_per_second);
    form.set("ordered", settings.ordered);
    form.set_all("bodySignature", settings.body_signature);
}

/// Returns the label that replaces a setting's API name in error messages.
pub fn get_field_label(api_name: &str) -> Option<&'static str> {
    match api_name {
        "timeoutSeconds" => Some("the timeout"),
        "retrySchedule" => Some("the retry schedule"),
        "maxConcurrency" => Some("the concurrency limit"),
        "maxPerSecond" => Some("the rate limit"),
        _ => None,
    }
}

fn read_retry_schedule(form: &Form) -> Result<Option<Vec<i32>>> {
    let Some(text) = form.get_non_blank("retrySchedule") else {
        return Ok(None);
    };
    if text.eq_ignore_ascii_case(NO_RETRIES) {
        return Ok(Some(Vec::new()));
    }
    parse_retry_schedule_seconds(&text)
        .map(Some)
        .map_err(|error| Error::invalid_input("retrySchedule", error.to_string()))
}

fn format_retry_schedule(delays_in_seconds: &[i32]) -> String {
    if delays_in_seconds.is_empty() {
        return NO_RETRIES.to_owned();
    }
    let mut delays = Vec::new();
    for &seconds in delays_in_seconds {
        let delay = Duration::from_secs(seconds as u64);
        delays.push(humantime::format_duration(delay).to_string());
    }
    delays.join(", ")
}
