//! `hookyard workspace`: creates, lists and deletes workspaces, and removes their users.

use anyhow::Result;
use serde_json::json;

use crate::cli::client::{Client, ConnectionArgs, Field, ListQuery};
use crate::cli::output::{self, Output};

const EXAMPLES: &str = "\
Examples:
  hookyard workspace create acme --name 'Acme Inc'
  hookyard workspace list --json";

const WORKSPACE_FIELDS: &[&str] = &["id", "name", "createdAt"];

const DELETE_WORKSPACE: &str = "
    mutation($id: ID!) {
        deleteWorkspace(workspaceId: $id)
    }";

const REMOVE_WORKSPACE_USER: &str = "
    mutation($workspaceId: ID!, $userId: String!) {
        removeWorkspaceUser(workspaceId: $workspaceId, userId: $userId)
    }";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct WorkspaceArgs {
    #[command(subcommand)]
    command: WorkspaceCommand,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum WorkspaceCommand {
    /// Create a workspace and print its id. If the id exists, that workspace is returned
    Create {
        /// Workspace id, such as the customer's id in your application [default: a new UUID]
        #[arg(required_unless_present = "name")]
        id: Option<String>,
        /// Display name [default: the id]
        #[arg(long)]
        name: Option<String>,
    },
    /// List workspaces, newest first
    List,
    /// Delete a workspace with its tokens, endpoints and events
    Delete {
        /// Workspace id
        id: String,
        /// Skip the confirmation prompt
        #[arg(long = "yes", short = 'y')]
        skip_confirmation: bool,
    },
    /// Revoke all tokens of one user in a workspace
    RemoveUser {
        /// Workspace id
        workspace_id: String,
        /// User id that the tokens were created for
        user_id: String,
    },
}

impl WorkspaceArgs {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.build_operator_client()?;
        let output = self.output;
        match self.command {
            WorkspaceCommand::Create { id, name } => {
                create_workspace(&client, id.as_deref(), name.as_deref(), output).await
            }
            WorkspaceCommand::List => list_workspaces(&client, output).await,
            WorkspaceCommand::Delete {
                id,
                skip_confirmation,
            } => {
                if !skip_confirmation {
                    let warning =
                        "This permanently deletes the workspace, its endpoints and its events.";
                    output::confirm_deletion(warning, &id)?;
                }
                delete_workspace(&client, &id, output).await
            }
            WorkspaceCommand::RemoveUser {
                workspace_id,
                user_id,
            } => remove_user(&client, &workspace_id, &user_id, output).await,
        }
    }
}

async fn create_workspace(
    client: &Client,
    id: Option<&str>,
    name: Option<&str>,
    output: Output,
) -> Result<()> {
    let input = json!({ "id": id, "name": name.or(id) });
    let selection = WORKSPACE_FIELDS.join(" ");
    let workspace = client
        .execute_mutation("createWorkspace", input, &selection)
        .await?;
    output.print_result(&workspace, workspace["id"].as_str().unwrap_or_default())
}

async fn list_workspaces(client: &Client, output: Output) -> Result<()> {
    let query = ListQuery::for_operator(Field::new("workspaces"), &WORKSPACE_FIELDS.join(" "));
    let workspaces = client.fetch_list(&query).await?;
    output.print_list(workspaces, WORKSPACE_FIELDS)
}

async fn delete_workspace(client: &Client, id: &str, output: Output) -> Result<()> {
    let result = client
        .execute_operation(DELETE_WORKSPACE, json!({ "id": id }))
        .await?;
    output.print_result(&result, &format!("Deleted {id}"))
}

async fn remove_user(
    client: &Client,
    workspace_id: &str,
    user_id: &str,
    output: Output,
) -> Result<()> {
    let variables = json!({ "workspaceId": workspace_id, "userId": user_id });
    let had_tokens = client
        .execute_operation(REMOVE_WORKSPACE_USER, variables)
        .await?;
    let text = if had_tokens == true {
        format!("Revoked the tokens of {user_id}")
    } else {
        format!("{user_id} had no token")
    };
    output.print_result(&had_tokens, &text)
}
