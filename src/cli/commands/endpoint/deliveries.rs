//! Lists and replays an endpoint's deliveries, and sends it test events.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::cli::client::{Client, Field, ListQuery};
use crate::cli::output::{Output, format_value};
use crate::duration::{DurationError, parse_duration};
use crate::text::format_timestamp;

const DELIVERY_SELECTION: &str = "
    event { id eventType publishedAt }
    version
    status
    waitingReason
    nextAttemptAt
    attempts { startedAt durationMs responseStatus cause }";

const SEND_TEST_EVENT: &str = "
    mutation($id: ID!, $eventType: String!, $version: String) {
        sendTestEvent(endpointId: $id, eventType: $eventType, version: $version) {
            event { id eventType }
            version
        }
    }";

/// The keys of the rows that [`build_table_row`] returns.
const TABLE_COLUMNS: &[&str] = &[
    "event",
    "eventType",
    "publishedAt",
    "status",
    "attempts",
    "detail",
];

#[derive(clap::Args)]
pub struct ListDeliveriesArgs {
    /// Endpoint id
    id: String,

    /// Filter by delivery status
    #[arg(long, value_parser = ["pending", "succeeded", "failed"], ignore_case = true)]
    status: Option<String>,

    /// Filter by event type
    #[arg(long = "event", value_name = "TYPE")]
    event_type: Option<String>,

    /// Maximum number of deliveries to list
    #[arg(long, value_name = "NUMBER", default_value_t = 1000)]
    limit: usize,
}

impl ListDeliveriesArgs {
    pub async fn run(
        &self,
        client: &Client,
        workspace_id: Option<&str>,
        output: Output,
    ) -> Result<()> {
        let deliveries = client.fetch_list(&self.build_query(workspace_id)).await?;
        let limit = self.limit;
        if deliveries.len() == limit {
            eprintln!("Showing the newest {limit} deliveries. Increase --limit to list more.");
        }
        output.print_list_with(deliveries, TABLE_COLUMNS, build_table_row)
    }

    fn build_query(&self, workspace_id: Option<&str>) -> ListQuery {
        let endpoint = Field::new("webhookEndpoint").with_string_argument("id", Some(&self.id));
        let mut deliveries =
            Field::new("deliveries").with_string_argument("eventType", self.event_type.as_deref());
        if let Some(status) = &self.status {
            deliveries = deliveries.with_raw_argument("status", &status.to_uppercase());
        }
        ListQuery::for_workspace(workspace_id, &[endpoint, deliveries], DELIVERY_SELECTION)
            .with_max_items(self.limit)
    }
}

/// Flattens `delivery`. `detail` is why its last attempt failed, or else why it is waiting.
fn build_table_row(delivery: &Value) -> Value {
    let event = &delivery["event"];
    let attempts = delivery["attempts"]
        .as_array()
        .map_or_default(Vec::as_slice);
    let detail = match attempts.last() {
        Some(attempt) if !attempt["cause"].is_null() => &attempt["cause"],
        _ => &delivery["waitingReason"],
    };
    json!({
        "event": event["id"],
        "eventType": event["eventType"],
        "publishedAt": event["publishedAt"],
        "status": delivery["status"],
        "attempts": attempts.len(),
        "detail": detail,
    })
}

#[derive(clap::Args)]
pub struct ReplayArgs {
    /// Endpoint id
    id: String,

    /// Replay events published at or after this time: a timestamp such as 2027-01-31T09:30:00Z, or
    /// a duration before now such as 2h
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: DateTime<Utc>,

    /// Replay events published before this time, in the format of --since [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<DateTime<Utc>>,

    /// Replay every event that the endpoint subscribes to, not only failed deliveries
    #[arg(long)]
    all: bool,
}

impl ReplayArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let input = json!({
            "endpointId": self.id,
            "since": format_timestamp(self.since),
            "until": self.until.map(format_timestamp),
            "onlyFailed": !self.all,
        });
        let progress = client
            .execute_mutation("replayDeliveries", input, "queued done")
            .await?;

        let queued_count = &progress["queued"];
        let text = if progress["done"] == true {
            format!("Deliveries queued: {queued_count}")
        } else {
            format!(
                "Deliveries queued: {queued_count} so far. The replay continues in the background"
            )
        };
        output.print_result(&progress, &text)
    }
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// Endpoint id
    id: String,

    /// Event type whose example is sent
    #[arg(long = "event", value_name = "TYPE")]
    event_type: String,

    /// Version to send [default: the one that the endpoint receives]
    #[arg(long, value_name = "VERSION")]
    event_version: Option<String>,
}

impl TestArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let variables = json!({
            "id": self.id,
            "eventType": self.event_type,
            "version": self.event_version,
        });
        let delivery = client.execute_operation(SEND_TEST_EVENT, variables).await?;
        output.print_result(&delivery, &format_value(&delivery["event"]["id"]))
    }
}

/// Parses an RFC 3339 timestamp, or a duration before the current time.
fn parse_time(text: &str) -> Result<DateTime<Utc>, &'static str> {
    if let Ok(timestamp) = text.parse() {
        return Ok(timestamp);
    }
    parse_relative_time(text)
        .ok_or("expected a timestamp such as 2027-01-31T09:30:00Z, or a duration such as 2h")
}

fn parse_relative_time(text: &str) -> Option<DateTime<Utc>> {
    let age = match parse_duration(text, Duration::MAX) {
        Ok(age) => age,
        // With no maximum, only zero is out of range.
        Err(DurationError::OutOfRange { .. }) => Duration::ZERO,
        Err(_) => return None,
    };
    Utc::now().checked_sub_signed(TimeDelta::from_std(age).ok()?)
}
