//! `hookyard catalog pins`: shows which versions endpoints pin.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::cli::client::{Client, Field, ListQuery};
use crate::cli::output::Output;

const USAGE_QUERY: &str = "
    query($name: String) {
        me {
            ... on Operator {
                versionUsage(eventType: $name) { eventType version current pinnedEndpointCount }
            }
        }
    }";
const USAGE_COLUMNS: &[&str] = &["eventType", "version", "current", "pinnedEndpointCount"];
const ENDPOINT_COLUMNS: &[&str] = &["workspaceId", "id", "url", "enabled"];

#[derive(clap::Args)]
pub struct PinsArgs {
    /// Show only this event type
    #[arg(value_name = "TYPE")]
    event_type: Option<String>,

    /// List the endpoints that pin this version, newest first
    #[arg(value_name = "VERSION")]
    pinned_version: Option<String>,

    /// Maximum number of endpoints to list
    #[arg(long, value_name = "NUMBER", default_value_t = 1000)]
    limit: usize,
}

impl PinsArgs {
    pub async fn run(&self, client: &Client, output: Output) -> Result<()> {
        if self.pinned_version.is_some() {
            self.list_endpoints(client, output).await
        } else {
            self.list_counts(client, output).await
        }
    }

    async fn list_counts(&self, client: &Client, output: Output) -> Result<()> {
        let variables = json!({ "name": self.event_type });
        let me = client.execute_operation(USAGE_QUERY, variables).await?;
        let versions = me["versionUsage"]
            .as_array()
            .context("Permission denied: requires the operator token or the OBSERVE scope")?;
        if let Some(name) = &self.event_type {
            ensure!(!versions.is_empty(), "{name} is not in the catalog");
        }
        output.print_list(versions.clone(), USAGE_COLUMNS)
    }

    async fn list_endpoints(&self, client: &Client, output: Output) -> Result<()> {
        let list = Field::new("pinnedEndpoints")
            .with_string_argument("eventType", self.event_type.as_deref())
            .with_string_argument("version", self.pinned_version.as_deref());
        let limit = self.limit;
        let query = ListQuery::for_operator(list, &ENDPOINT_COLUMNS.join(" "));
        let endpoints = client.fetch_list(&query.with_max_items(limit)).await?;
        if endpoints.len() == limit {
            eprintln!("Showing the newest {limit} endpoints. Increase --limit to list more.");
        }
        output.print_list(endpoints, ENDPOINT_COLUMNS)
    }
}
