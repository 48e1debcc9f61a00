//! `hookyard database`: changes the database directly, without a server.

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::PgConnectOptions;
use tracing::level_filters::LevelFilter;

use crate::cli::output;
use crate::database::{self, parse_database_url};
use crate::telemetry::logging::{self, LogFormat};

pub const EXAMPLES: &str = "\
Examples:
  hookyard database migrate
  hookyard database distribute --partitions 16";

#[derive(clap::Subcommand)]
pub enum DatabaseCommand {
    /// Upgrade the database to this version and exit. A server also does this when it starts
    Migrate(ConnectionArgs),
    /// Spread events, deliveries and runs over the workers of a Citus cluster. Stop all servers first
    Distribute {
        #[command(flatten)]
        connection: ConnectionArgs,
        /// Number of partitions, which is the most workers that can be used. Changing it takes a
        /// dump and a restore
        #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(2..=64))]
        partitions: u16,
    },
}

#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// URL of Postgres, or of the Citus coordinator
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: SecretString,
}

impl DatabaseCommand {
    pub async fn run(self) -> Result<()> {
        logging::init(LevelFilter::INFO, LogFormat::Text);
        match self {
            Self::Migrate(connection) => {
                database::migrate(&connection.parse()?).await?;
                output::print_line("The database is up to date.")
            }
            Self::Distribute {
                connection,
                partitions,
            } => {
                let worker_count = database::distribute(&connection.parse()?, partitions).await?;
                output::print_line(format!(
                    "The database is distributed. Partitions: {partitions}. Workers: {worker_count}."
                ))
            }
        }
    }
}

impl ConnectionArgs {
    fn parse(&self) -> Result<PgConnectOptions> {
        parse_database_url(self.database_url.expose_secret())
    }
}
