//! Formats the startup banner: URLs, tokens, and three commands that end in a verified delivery.

use std::env;

use anyhow::{Context, Result};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::demo::{Demo, WORKSPACE_ID};
use crate::cli::commands::listen::DEFAULT_PORT;
use crate::server::ReadyServer;

/// On one line, because it is printed inside a shell command.
const CREATE_ENDPOINT: &str = "\
    mutation($input: CreateWebhookEndpointInput!) { \
        createWebhookEndpoint(input: $input) { endpoint { id url } } \
    }";

pub fn format_banner(server: &ReadyServer<'_>, demo: &Demo) -> Result<String> {
    let public_url = &server.app.public_url;
    let portal_link = demo.portal_link.expose_secret();
    let operator_token = server.operator_token.expose_secret();
    let workspace_token = demo.token.expose_secret();
    let data_location = match server.data_directory {
        Some(directory) => directory.path().display().to_string(),
        None => "DATABASE_URL".to_owned(),
    };
    let listen_command = format_listen_command(demo)?;
    let create_endpoint_command = format_create_endpoint_command(server, demo);
    let publish_command = format_publish_command(server, demo);

    Ok(format!(
        "
Hookyard is running. Ctrl-C stops it.

  Portal           {portal_link}
                   (single use; `hookyard portal` prints a new link)
  GraphiQL         {public_url}/graphql
  Data             {data_location}
  Operator token   {operator_token}
  Workspace token  {workspace_token}  (administrator of \"{WORKSPACE_ID}\")

Paste these into another terminal.

1. Start a receiver that verifies signatures:

{listen_command}

2. As the workspace's administrator, add it as an endpoint:

{create_endpoint_command}

3. As the operator, publish an event. The receiver verifies and prints it:

{publish_command}

"
    ))
}

fn format_listen_command(demo: &Demo) -> Result<String> {
    let executable = env::current_exe().context("cannot determine the executable's path")?;
    let program = quote_for_shell(&executable.to_string_lossy());
    let secret = demo.signing_secret.expose_secret();
    Ok(format!("{program} listen --secret {secret} &"))
}

fn format_create_endpoint_command(server: &ReadyServer<'_>, demo: &Demo) -> String {
    let input = json!({
        "url": format!("http://127.0.0.1:{DEFAULT_PORT}/"),
        "secret": demo.signing_secret.expose_secret(),
    });
    let body = json!({ "query": CREATE_ENDPOINT, "variables": { "input": input } });
    let url = format!("{}/graphql", server.app.public_url);
    format_curl_command(&url, &demo.token, &body)
}

fn format_publish_command(server: &ReadyServer<'_>, demo: &Demo) -> String {
    let Some(event) = &demo.example_event else {
        return "(No event type has an example. Post your own event to /events.)".to_owned();
    };
    let url = format!("{}/events", server.app.public_url);
    format_curl_command(&url, server.operator_token, event)
}

fn format_curl_command(url: &str, token: &SecretString, body: &Value) -> String {
    let authorization = format!("Authorization: Bearer {}", token.expose_secret());
    let lines = [
        format!(r"curl -sS -w '\n' {}", quote_for_shell(url)),
        format!("  -H {}", quote_for_shell(&authorization)),
        "  -H 'Content-Type: application/json'".to_owned(),
        format!("  -d {}", quote_for_shell(&body.to_string())),
    ];
    lines.join(" \\\n")
}

/// Quotes `text` as one POSIX shell word, unless it has no special characters.
fn quote_for_shell(text: &str) -> String {
    let is_literal = |byte: u8| byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte);
    if text.bytes().all(is_literal) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
