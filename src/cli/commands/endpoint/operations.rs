//! Lists, creates, updates and deletes endpoints, and rotates their signing secrets.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::fields::{EndpointFieldArgs, build_endpoint_selection, list_clearable_fields};
use super::pins::{PinChangeArgs, parse_pin};
use crate::cli::client::{Client, Field, ListQuery};
use crate::cli::output::{self, Output, format_value};
use crate::duration::parse_seconds;

const TABLE_COLUMNS: &[&str] = &["id", "url", "description", "enabled", "eventTypes"];

const DELETE_ENDPOINT: &str = "
    mutation($id: ID!) {
        deleteWebhookEndpoint(endpointId: $id)
    }";

pub async fn list_endpoints(
    client: &Client,
    workspace_id: Option<&str>,
    output: Output,
) -> Result<()> {
    let path = [Field::new("webhookEndpoints")];
    let query = ListQuery::for_workspace(workspace_id, &path, &build_endpoint_selection());
    let endpoints = client.fetch_list(&query).await?;
    output.print_list(endpoints, TABLE_COLUMNS)
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// URL that deliveries are posted to
    #[arg(value_name = "URL")]
    endpoint_url: String,

    /// Existing signing secret (whsec_…) to use [default: a generated secret]
    #[arg(long)]
    secret: Option<String>,

    /// Receive only this version of an event type. Repeat the flag for several types
    #[arg(long = "pin", value_name = "TYPE=VERSION", value_parser = parse_pin)]
    pins: Option<Vec<Value>>,

    #[command(flatten)]
    fields: EndpointFieldArgs,
}

impl CreateArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let input = self.fields.build_input(&[
            ("url", json!(self.endpoint_url)),
            ("secret", json!(self.secret)),
            ("eventVersions", json!(self.pins)),
        ])?;
        let selection = format!(
            "endpoint {{ {} }} signingSecret",
            build_endpoint_selection()
        );
        let created = client
            .execute_mutation("createWebhookEndpoint", input.into(), &selection)
            .await?;

        let id = format_value(&created["endpoint"]["id"]);
        let secret = format_value(&created["signingSecret"]);
        eprintln!("Store the signing secret now: it is not shown again.");
        output.print_result(&created, &format!("{id} {secret}"))
    }
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// Endpoint id
    id: String,

    /// New endpoint URL
    #[arg(long = "to", value_name = "URL")]
    new_url: Option<String>,

    /// Pause deliveries. Events are queued until the endpoint is resumed
    #[arg(long, conflicts_with = "resume")]
    pause: bool,

    /// Resume deliveries, including the queued ones
    #[arg(long)]
    resume: bool,

    /// Reset a field to its default. Repeat the flag, or separate fields with commas
    #[arg(
        long = "clear",
        value_name = "FIELD",
        value_delimiter = ',',
        value_parser = list_clearable_fields()
    )]
    cleared_fields: Vec<String>,

    #[command(flatten)]
    pin_changes: PinChangeArgs,

    #[command(flatten)]
    fields: EndpointFieldArgs,
}

impl UpdateArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let enabled = if self.pause || self.resume {
            Some(self.resume)
        } else {
            None
        };
        let mut input = self.fields.build_input(&[
            ("endpointId", json!(self.id)),
            ("url", json!(self.new_url)),
            ("enabled", json!(enabled)),
            (
                "eventVersions",
                self.pin_changes.build_pins(client, &self.id).await?,
            ),
        ])?;
        for field in &self.cleared_fields {
            ensure!(
                !input.contains_key(field),
                "{field} cannot be both set and cleared"
            );
            input.insert(field.clone(), Value::Null);
        }

        let selection = build_endpoint_selection();
        let endpoint = client
            .execute_mutation("updateWebhookEndpoint", input.into(), &selection)
            .await?;
        output.print_result(&endpoint, &format!("Updated {}", self.id))
    }
}

#[derive(clap::Args)]
pub struct RotateArgs {
    /// Endpoint id
    id: String,

    /// Grace period in which previous secrets also sign requests, such as 0s or 1h [default: 24h]
    #[arg(long = "grace", value_name = "DURATION", value_parser = parse_seconds)]
    grace_period_seconds: Option<u64>,
}

impl RotateArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let input = json!({
            "endpointId": self.id,
            "gracePeriodSeconds": self.grace_period_seconds,
        });
        let rotated = client
            .execute_mutation("rotateWebhookEndpointSecret", input, "signingSecret")
            .await?;
        output.print_result(&rotated, &format_value(&rotated["signingSecret"]))
    }
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    /// Endpoint id
    id: String,

    /// Skip the confirmation prompt
    #[arg(long = "yes", short = 'y')]
    skip_confirmation: bool,
}

impl DeleteArgs {
    /// Prompts for confirmation. It is separate from [`Self::run`], so that a temporary token
    /// cannot expire during the prompt.
    pub fn confirm_deletion(&self) -> Result<()> {
        if self.skip_confirmation {
            return Ok(());
        }
        let warning = "This deletes the endpoint and its pending deliveries.";
        output::confirm_deletion(warning, &self.id)
    }

    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        let result = client
            .execute_operation(DELETE_ENDPOINT, json!({ "id": self.id }))
            .await?;
        output.print_result(&result, &format!("Deleted {}", self.id))
    }
}
