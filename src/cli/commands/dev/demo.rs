//! Prepares the demo workspace, its credentials and an example event.

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::auth::{Access, NewWorkspaceToken, Principal, Role};
use crate::crypto::SigningSecret;
use crate::data_directory::{self, DEMO_TOKEN_FILE};
use crate::error::Error;
use crate::server::ReadyServer;

pub const WORKSPACE_ID: &str = "demo";
const WORKSPACE_NAME: &str = "Demo";
const USER_ID: &str = "demo";
const SIGNING_SECRET_FILE: &str = "demo-secret";

/// The payload fields that the server adds to an event whose type has an envelope.
const ENVELOPE_FIELDS: [&str; 3] = ["event", "version", "workspaceId"];

/// The values in the startup banner.
///
/// The token and the secret are stored in the data directory, so that commands copied from the
/// banner still work after a restart.
pub struct Demo {
    /// The token of the workspace's administrator.
    pub token: SecretString,
    pub portal_link: SecretString,
    pub signing_secret: SecretString,
    /// A request body for `POST /events`. `None` if no event type has an example.
    pub example_event: Option<Value>,
}

impl Demo {
    pub async fn prepare(server: &ReadyServer<'_>) -> Result<Self> {
        let token = get_or_create_token(server).await?;
        let portal_link = create_portal_link(server, &token)
            .await
            .map_err(Error::into_cause)?;
        Ok(Self {
            token,
            portal_link,
            signing_secret: get_or_create_signing_secret(server)?,
            example_event: build_example_event(server).await?,
        })
    }
}

/// Returns the stored token if it is still valid. Otherwise creates and stores a new one.
async fn get_or_create_token(server: &ReadyServer<'_>) -> Result<SecretString> {
    if let Some(directory) = server.data_directory
        && let Some(token) = data_directory::read_secret(directory.path(), DEMO_TOKEN_FILE)?
        && is_workspace_token(server, &token).await
    {
        return Ok(token);
    }

    let token = create_workspace_and_token(server)
        .await
        .map_err(Error::into_cause)?;
    if let Some(directory) = server.data_directory {
        directory.write(DEMO_TOKEN_FILE, token.expose_secret())?;
    }
    Ok(token)
}

async fn is_workspace_token(server: &ReadyServer<'_>, token: &SecretString) -> bool {
    let authenticator = &server.app.authenticator;
    let principal = authenticator
        .authenticate(Some(token.expose_secret()))
        .await;
    matches!(principal, Ok(Principal::User(_)))
}

/// Creates the demo workspace if it does not exist, and returns a new administrator token for it.
async fn create_workspace_and_token(server: &ReadyServer<'_>) -> Result<SecretString, Error> {
    let app = server.app;
    let permission = Principal::Operator.require_workspace_provision()?;
    let workspace = app
        .workspaces
        .create(&permission, Some(WORKSPACE_ID.into()), WORKSPACE_NAME)
        .await?;
    let new_token = NewWorkspaceToken {
        workspace_id: workspace.id,
        user_id: USER_ID.into(),
        role: Role::Admin,
        access: Access::ReadWrite,
        expires_in_seconds: None,
    };
    let issued = app
        .tokens
        .issue_workspace_token(&permission, new_token)
        .await?;
    Ok(issued.token)
}

async fn create_portal_link(
    server: &ReadyServer<'_>,
    token: &SecretString,
) -> Result<SecretString, Error> {
    let app = server.app;
    let principal = app
        .authenticator
        .authenticate(Some(token.expose_secret()))
        .await?;
    let permission = principal.require_workspace_member()?;
    app.sessions.create_link(&permission, &app.public_url).await
}

fn get_or_create_signing_secret(server: &ReadyServer<'_>) -> Result<SecretString> {
    let generate_secret = || Ok(SigningSecret::generate().encode());
    match server.data_directory {
        Some(directory) => directory.get_or_create_secret(SIGNING_SECRET_FILE, generate_secret),
        None => generate_secret(),
    }
}

/// Builds an event from the first example in the catalog. Opt-in event types are skipped, because
/// the demo endpoint does not subscribe to them.
async fn build_example_event(server: &ReadyServer<'_>) -> Result<Option<Value>> {
    let catalog = server
        .app
        .catalog
        .snapshot()
        .await
        .map_err(Error::into_cause)?;
    for event_type in catalog.types() {
        if event_type.opt_in {
            continue;
        }
        let Some(example) = event_type.current.examples.first() else {
            continue;
        };

        let mut payload: Value = serde_json::from_str(example)?;
        if event_type.envelope
            && let Some(fields) = payload.as_object_mut()
        {
            fields.retain(|name, _| !ENVELOPE_FIELDS.contains(&name.as_str()));
        }
        return Ok(Some(json!({
            "workspaceId": WORKSPACE_ID,
            "eventType": event_type.name,
            "payload": payload,
        })));
    }
    Ok(None)
}
