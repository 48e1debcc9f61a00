//! `hookyard endpoint`: manages a workspace's endpoints and their deliveries.

mod deliveries;
mod delivery_settings;
mod fields;
mod operations;
mod pins;

use anyhow::Result;

use self::deliveries::{ListDeliveriesArgs, ReplayArgs, TestArgs};
use self::operations::{CreateArgs, DeleteArgs, RotateArgs, UpdateArgs};
use crate::cli::GLOBAL_OPTIONS_HEADING;
use crate::cli::client::{Client, ConnectionArgs, suggest_workspace_flag};
use crate::cli::output::Output;

const EXAMPLES: &str = "\
Examples:
  hookyard endpoint create https://acme.example/hooks --event 'task.*'
  hookyard endpoint list --workspace acme
  hookyard endpoint update ep_… --pause
  hookyard endpoint test ep_… --event task.completed --event-version 2
  hookyard endpoint update ep_… --pin task.completed=2
  hookyard endpoint deliveries ep_… --status failed --limit 20
  hookyard endpoint replay ep_… --since 2h";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct EndpointArgs {
    #[command(subcommand)]
    command: EndpointCommand,
    /// Workspace id. Required with the operator token or a service token
    #[arg(long = "workspace", short = 'w', global = true, value_name = "ID")]
    #[arg(help_heading = GLOBAL_OPTIONS_HEADING)]
    workspace_id: Option<String>,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum EndpointCommand {
    /// List endpoints, newest first
    List,
    /// Create an endpoint, and print its id and signing secret
    Create(CreateArgs),
    /// Update an endpoint. Fields without a flag are unchanged
    Update(UpdateArgs),
    /// Rotate an endpoint's signing secret, and print the new secret
    Rotate(RotateArgs),
    /// Delete an endpoint and its pending deliveries
    Delete(DeleteArgs),
    /// List an endpoint's deliveries, newest first
    Deliveries(ListDeliveriesArgs),
    /// Resend an endpoint's failed deliveries in a time range
    Replay(ReplayArgs),
    /// Send an event type's example to an endpoint once, and print the event's id
    Test(TestArgs),
}

impl EndpointArgs {
    pub async fn run(self) -> Result<()> {
        let workspace_id = self.workspace_id.as_deref();
        let client = self.connection.build_workspace_client(workspace_id)?;
        if let EndpointCommand::Delete(arguments) = &self.command {
            arguments.confirm_deletion()?;
        }

        // Mutations require a workspace token. Queries also accept the OBSERVE scope.
        match workspace_id {
            Some(workspace_id) if self.command.is_mutation() => {
                let operation = async |admin_client: &Client| {
                    self.command.run(admin_client, None, self.output).await
                };
                client.run_as_workspace_admin(workspace_id, operation).await
            }
            Some(_) => self.command.run(&client, workspace_id, self.output).await,
            None => {
                let result = self.command.run(&client, None, self.output).await;
                result.map_err(suggest_workspace_flag)
            }
        }
    }
}

impl EndpointCommand {
    fn is_mutation(&self) -> bool {
        !matches!(self, Self::List | Self::Deliveries(_))
    }

    /// Runs the command. `workspace_id` is `None` if `client` has a workspace token.
    async fn run(&self, client: &Client, workspace_id: Option<&str>, output: Output) -> Result<()> {
        match self {
            Self::List => operations::list_endpoints(client, workspace_id, output).await,
            Self::Create(arguments) => arguments.run(client, output).await,
            Self::Update(arguments) => arguments.run(client, output).await,
            Self::Rotate(arguments) => arguments.run(client, output).await,
            Self::Delete(arguments) => arguments.run(client, output).await,
            Self::Deliveries(arguments) => arguments.run(client, workspace_id, output).await,
            Self::Test(arguments) => arguments.run(client, output).await,
            Self::Replay(arguments) => arguments.run(client, output).await,
        }
    }
}
