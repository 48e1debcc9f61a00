//! `hookyard token`: creates, lists and revokes workspace tokens and service tokens.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::client::{Client, ConnectionArgs, Field, ListQuery};
use crate::cli::output::{Output, format_value};
use crate::duration::{DurationError, parse_duration};

const EXAMPLES: &str = "\
Examples:
  hookyard token create acme --user 1042 --role admin --expires-in 90d
  hookyard token create-service backend --scope publish";

/// The largest `expiresInSeconds` that a GraphQL `Int` can represent.
const MAX_LIFETIME: Duration = Duration::from_secs(i32::MAX as u64);

const SERVICE_TOKEN_FIELDS: &[&str] = &["id", "name", "scopes", "createdAt", "expiresAt"];
const WORKSPACE_TOKEN_FIELDS: &[&str] =
    &["id", "userId", "role", "access", "createdAt", "expiresAt"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TokenArgs {
    #[command(subcommand)]
    command: TokenCommand,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum TokenCommand {
    /// Create a token for a workspace user and print it
    Create(WorkspaceTokenArgs),
    /// Create a service token for one of your backend services and print it
    CreateService(ServiceTokenArgs),
    /// List a workspace's tokens, or the service tokens
    List {
        /// Workspace id. If omitted, the service tokens are listed
        workspace_id: Option<String>,
    },
    /// Revoke a token
    Revoke {
        /// Token id, which starts with tok_
        id: String,
    },
}

#[derive(clap::Args)]
struct WorkspaceTokenArgs {
    /// Workspace id
    workspace_id: String,

    /// The user's id in your application
    #[arg(long = "user")]
    user_id: String,

    /// The user's role. Only admin can manage endpoints
    #[arg(long, value_parser = ["admin", "member"], ignore_case = true)]
    role: String,

    /// Deny write access and access to secrets
    #[arg(long)]
    read_only: bool,

    #[command(flatten)]
    expiry: ExpiryArgs,
}

#[derive(clap::Args)]
struct ServiceTokenArgs {
    /// Name of the service that uses the token
    name: String,

    /// Scope to grant. Repeat the flag, or separate scopes with commas
    #[arg(
        long = "scope",
        value_name = "SCOPE",
        required = true,
        value_delimiter = ',',
        value_parser = ["publish", "provision", "catalog", "observe"],
        ignore_case = true
    )]
    scopes: Vec<String>,

    #[command(flatten)]
    expiry: ExpiryArgs,
}

#[derive(clap::Args)]
struct ExpiryArgs {
    /// Token lifetime, such as 12h or 90d [default: no expiry]
    #[arg(long, value_name = "DURATION", value_parser = parse_lifetime_seconds)]
    expires_in: Option<u64>,
}

impl TokenArgs {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.build_operator_client()?;
        let output = self.output;
        match self.command {
            TokenCommand::Create(arguments) => {
                create_token(
                    &client,
                    "createWorkspaceToken",
                    arguments.build_input(),
                    output,
                )
                .await
            }
            TokenCommand::CreateService(arguments) => {
                create_token(
                    &client,
                    "createServiceToken",
                    arguments.build_input(),
                    output,
                )
                .await
            }
            TokenCommand::List { workspace_id } => match workspace_id {
                Some(workspace_id) => list_workspace_tokens(&client, &workspace_id, output).await,
                None => list_service_tokens(&client, output).await,
            },
            TokenCommand::Revoke { id } => {
                let result = client.revoke_token(&id).await?;
                output.print_result(&result, &format!("Revoked {id}"))
            }
        }
    }
}

impl WorkspaceTokenArgs {
    fn build_input(&self) -> Value {
        let access = if self.read_only {
            "READ_ONLY"
        } else {
            "READ_WRITE"
        };
        json!({
            "workspaceId": self.workspace_id,
            "userId": self.user_id,
            "role": self.role.to_uppercase(),
            "access": access,
            "expiresInSeconds": self.expiry.expires_in,
        })
    }
}

impl ServiceTokenArgs {
    fn build_input(&self) -> Value {
        let scopes: Vec<String> = self
            .scopes
            .iter()
            .map(|scope| scope.to_uppercase())
            .collect();
        json!({
            "name": self.name,
            "scopes": scopes,
            "expiresInSeconds": self.expiry.expires_in,
        })
    }
}

/// Executes `mutation` and prints the new token. Its id goes to stderr, so that `$(…)` captures
/// only the token.
async fn create_token(client: &Client, mutation: &str, input: Value, output: Output) -> Result<()> {
    let issued = client.execute_mutation(mutation, input, "id token").await?;
    let token_id = format_value(&issued["id"]);
    eprintln!("Created {token_id}. Store the token now: it is not shown again.");
    output.print_result(&issued, &format_value(&issued["token"]))
}

async fn list_workspace_tokens(client: &Client, workspace_id: &str, output: Output) -> Result<()> {
    let selection = WORKSPACE_TOKEN_FIELDS.join(" ");
    let query = ListQuery::for_workspace(Some(workspace_id), &[Field::new("tokens")], &selection);
    let tokens = client.fetch_list(&query).await?;
    output.print_list(tokens, WORKSPACE_TOKEN_FIELDS)
}

async fn list_service_tokens(client: &Client, output: Output) -> Result<()> {
    let query =
        ListQuery::for_operator(Field::new("serviceTokens"), &SERVICE_TOKEN_FIELDS.join(" "));
    let tokens = client.fetch_list(&query).await?;
    output.print_list(tokens, SERVICE_TOKEN_FIELDS)
}

fn parse_lifetime_seconds(text: &str) -> Result<u64, DurationError> {
    Ok(parse_duration(text, MAX_LIFETIME)?.as_secs())
}
