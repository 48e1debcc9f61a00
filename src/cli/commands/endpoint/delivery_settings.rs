//! The endpoint's delivery settings: their flags, GraphQL input fields and GraphQL selection.
//!
//! A new setting changes no other file of the command line.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::duration::{DurationError, parse_retry_schedule_seconds, parse_seconds};

/// The settings' fields on `WebhookEndpoint`.
pub const SELECTION: &str = "
    timeoutSeconds
    retrySchedule
    maxConcurrency
    maxPerSecond
    ordered
    bodySignature";

/// The settings that `--clear` can reset.
pub const CLEARABLE_FIELDS: &[&str] = &[
    "timeoutSeconds",
    "retrySchedule",
    "maxConcurrency",
    "maxPerSecond",
    "bodySignature",
];

#[derive(clap::Args)]
pub struct DeliverySettingsArgs {
    /// Timeout of each attempt, such as 10s
    #[arg(long = "timeout", value_name = "DURATION", value_parser = parse_seconds)]
    timeout_seconds: Option<u64>,

    /// Delays between attempts, such as 1m,5m,30m. An empty value disables retries
    #[arg(long, value_name = "DURATIONS", value_parser = check_retry_schedule_syntax)]
    retry_schedule: Option<String>,

    /// Maximum number of concurrent attempts
    #[arg(long, value_name = "NUMBER")]
    max_concurrency: Option<i32>,

    /// Maximum number of attempts started per second
    #[arg(long, value_name = "NUMBER")]
    max_per_second: Option<i32>,

    /// Deliver one event at a time, in the order of publishing
    #[arg(
        long,
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true"
    )]
    ordered: Option<bool>,

    /// Add a signature of only the request body, in the X-<Brand>-Signature header
    #[arg(
        long,
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true"
    )]
    body_signature: Option<bool>,
}

impl DeliverySettingsArgs {
    /// Returns the settings' GraphQL input fields, with null for each omitted flag.
    pub fn list_input_fields(&self) -> Result<Vec<(&'static str, Value)>> {
        let retry_schedule = self
            .retry_schedule
            .as_deref()
            .map(parse_retry_schedule_seconds)
            .transpose()
            .context("invalid delay in --retry-schedule")?;
        Ok(vec![
            ("timeoutSeconds", json!(self.timeout_seconds)),
            ("retrySchedule", json!(retry_schedule)),
            ("maxConcurrency", json!(self.max_concurrency)),
            ("maxPerSecond", json!(self.max_per_second)),
            ("ordered", json!(self.ordered)),
            ("bodySignature", json!(self.body_signature)),
        ])
    }
}

/// Rejects a malformed schedule as a usage error. A delay that is out of range fails later, with
/// exit code 1 like every other setting that is out of range.
fn check_retry_schedule_syntax(text: &str) -> Result<String, DurationError> {
    match parse_retry_schedule_seconds(text) {
        Ok(_) | Err(DurationError::OutOfRange { .. }) => Ok(text.to_owned()),
        Err(error) => Err(error),
    }
}
