//! The subcommands. Doc comments on clap's variants and fields are the `--help` text.

mod catalog;
mod database;
mod dev;
mod endpoint;
mod listen;
mod portal;
mod publish;
mod schema;
mod token;
mod workspace;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::output;
use crate::config::Config;
use crate::server::{self, Mode};
use crate::telemetry::logging::{self, LogFormat};

const SERVE_EXAMPLES: &str = "\
Example:
  hookyard serve --data-dir /var/lib/hookyard --catalog /etc/hookyard/catalog";

const COMPLETIONS_EXAMPLES: &str = "\
Example:
  source <(hookyard completions bash)";

/// A self-hosted webhook service: one binary and Postgres.
#[derive(clap::Parser)]
#[command(name = "hookyard", version, max_term_width = 110)]
pub enum Command {
    /// Run the server: the API, the portal and the delivery worker
    #[command(after_help = SERVE_EXAMPLES)]
    Serve(Config),
    /// Run a local development server with a demo workspace. Requires no configuration
    Dev(Config),
    /// Manage workspaces
    Workspace(workspace::WorkspaceArgs),
    /// Manage workspace tokens and service tokens
    Token(token::TokenArgs),
    /// Manage a workspace's endpoints, and list or replay their deliveries
    Endpoint(Box<endpoint::EndpointArgs>),
    /// Sync the event type catalog with a directory
    Catalog(catalog::CatalogArgs),
    /// Publish events from a JSON Lines file
    Publish(publish::PublishArgs),
    /// Print a single-use sign-in link for the portal
    Portal(portal::PortalArgs),
    /// Run a local receiver that verifies and prints webhooks
    Listen(listen::ListenArgs),
    /// Print the GraphQL schema, or compare a file with it
    #[command(subcommand, after_help = schema::EXAMPLES)]
    Schema(schema::SchemaCommand),
    /// Upgrade the database, or distribute it over a Citus cluster
    #[command(subcommand, after_help = database::EXAMPLES)]
    Database(database::DatabaseCommand),
    /// Print a shell completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// Shell to generate the script for
        shell: Shell,
    },
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Serve(config) => {
                init_logging(&config, LogFormat::Json);
                Box::pin(server::run(config, Mode::Serve, async |_| Ok(()))).await
            }
            Self::Dev(config) => {
                init_logging(&config, LogFormat::Text);
                dev::run(config).await
            }
            Self::Workspace(arguments) => arguments.run().await,
            Self::Token(arguments) => arguments.run().await,
            Self::Endpoint(arguments) => arguments.run().await,
            Self::Catalog(arguments) => arguments.run().await,
            Self::Publish(arguments) => arguments.run().await,
            Self::Portal(arguments) => arguments.run().await,
            Self::Listen(arguments) => arguments.run().await,
            Self::Schema(command) => command.run().await,
            Self::Database(command) => command.run().await,
            Self::Completions { shell } => print_completions(shell),
        }
    }
}

fn init_logging(config: &Config, default_format: LogFormat) {
    let format = config.log_format.unwrap_or(default_format);
    logging::init(config.log_level, format);
}

fn print_completions(shell: Shell) -> Result<()> {
    // The script is buffered because `generate` panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "hookyard", &mut script);
    output::print(String::from_utf8(script)?)
}
