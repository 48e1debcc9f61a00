//! `hookyard catalog`: syncs the server's event types with definition files or an OpenAPI document.

mod changes;
mod export;
mod pins;
mod registered;
mod source;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use self::pins::PinsArgs;
use self::registered::fetch_registered_definitions;
use self::source::SourceArgs;
use crate::catalog::Definition;
use crate::cli::client::ConnectionArgs;
use crate::cli::output::Output;

const EXAMPLES: &str = "\
Examples:
  hookyard catalog check events/
  hookyard catalog check events/ --base ../main/events/
  hookyard catalog apply events/
  hookyard catalog apply openapi.yaml --rename 'order/paid=order.paid'
  hookyard catalog apply events/ --pin-existing-endpoints
  hookyard catalog pins order.paid
  hookyard catalog export --format openapi openapi.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CatalogArgs {
    #[command(subcommand)]
    command: CatalogCommand,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum CatalogCommand {
    /// Write the server's catalog to PATH. Requires no token
    Export {
        /// Output directory, which is created if it does not exist. With --format openapi, it can
        /// also be a .json file
        path: PathBuf,
        /// Output format
        #[arg(long, value_enum, default_value_t = ExportFormat::Definitions)]
        format: ExportFormat,
        /// Overwrite or delete the files that differ from the server's catalog
        #[arg(long)]
        force: bool,
    },
    /// List the differences between PATH and the server's catalog, and exit with 1 if any would
    /// break receivers. Requires no token
    Check {
        /// Directory of event type definitions, or an OpenAPI document
        path: PathBuf,
        /// Compare with this directory or document, and not with a server
        #[arg(long, value_name = "PATH")]
        base: Option<PathBuf>,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// Register the event types in PATH in one transaction. Requires the operator token or the
    /// CATALOG scope
    Apply {
        /// Directory of event type definitions, or an OpenAPI document
        path: PathBuf,
        /// Delete the event types and versions that are not in PATH
        #[arg(long)]
        prune: bool,
        /// Apply changes even if they would break receivers
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// Count the endpoints that pin each version, or list those that pin one. Requires the operator
    /// token or the OBSERVE scope
    Pins(PinsArgs),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExportFormat {
    /// One JSON file for each version of each event type
    Definitions,
    /// One OpenAPI 3.1 document, the same as /openapi.json
    Openapi,
}

impl CatalogArgs {
    pub async fn run(self) -> Result<()> {
        let output = self.output;
        match self.command {
            CatalogCommand::Export {
                path,
                format: ExportFormat::Definitions,
                force,
            } => {
                let client = self.connection.build_anonymous_client()?;
                let registered = fetch_registered_definitions(&client).await?;
                let paths = export::export_definitions(&registered, &path, force)?;
                let text = format!("Wrote {} files to {}", paths.len(), path.display());
                output.print_result(&json!(paths), &text)
            }
            CatalogCommand::Export {
                path,
                format: ExportFormat::Openapi,
                force,
            } => {
                let client = self.connection.build_anonymous_client()?;
                let document = client.get_json("openapi.json").await?;
                let path = export::export_openapi(&document, &path, force)?;
                output.print_result(&json!([path]), &format!("Wrote {}", path.display()))
            }
            CatalogCommand::Check { path, base, source } => {
                let desired = source.load_definitions(&path).await?;
                let registered = if let Some(base) = base {
                    source.load_base_definitions(&base).await?
                } else {
                    let client = self.connection.build_anonymous_client()?;
                    fetch_registered_definitions(&client).await?
                };
                changes::check_changes(registered, desired, output).await
            }
            CatalogCommand::Apply {
                path,
                prune,
                force,
                source,
            } => {
                let definitions = serialize_definitions(source.load_definitions(&path).await?)?;
                let client = self.connection.build_operator_client()?;
                let input = json!({ "definitions": definitions, "prune": prune, "force": force });
                changes::apply_changes(&client, input, output).await
            }
            CatalogCommand::Pins(arguments) => {
                let client = self.connection.build_operator_client()?;
                arguments.run(&client, output).await
            }
        }
    }
}

/// Serializes each definition as a string, which takes a tenth of an object's memory on the server.
fn serialize_definitions(definitions: Vec<Definition>) -> serde_json::Result<Vec<String>> {
    definitions
        .into_iter()
        .map(|definition| serde_json::to_string(&definition))
        .collect()
}
