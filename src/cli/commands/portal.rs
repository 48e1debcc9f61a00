//! `hookyard portal`: prints a sign-in link for the portal.

use anyhow::Result;
use serde_json::json;

use crate::auth::SESSION_LIFETIME;
use crate::cli::GLOBAL_OPTIONS_HEADING;
use crate::cli::client::{ConnectionArgs, suggest_workspace_flag};
use crate::cli::output::{Output, format_value};

const EXAMPLES: &str = "\
Example:
  hookyard portal --workspace acme";

const CREATE_PORTAL_LINK: &str = "
    mutation {
        createPortalLink { url }
    }";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PortalArgs {
    /// Workspace to open as an administrator. Requires the operator token or the PROVISION scope
    #[arg(long = "workspace", short = 'w', value_name = "ID")]
    #[arg(help_heading = GLOBAL_OPTIONS_HEADING)]
    workspace_id: Option<String>,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

impl PortalArgs {
    pub async fn run(self) -> Result<()> {
        let workspace_id = self.workspace_id.as_deref();
        let mut client = self.connection.build_workspace_client(workspace_id)?;
        if let Some(workspace_id) = workspace_id {
            // The token is not revoked, because that would also end the portal session.
            let admin = client
                .create_temporary_admin(workspace_id, SESSION_LIFETIME)
                .await?;
            client = admin.client;
        }
        let link = client
            .execute_operation(CREATE_PORTAL_LINK, json!({}))
            .await
            .map_err(|error| match workspace_id {
                Some(_) => error,
                None => suggest_workspace_flag(error),
            })?;
        self.output.print_result(&link, &format_value(&link["url"]))
    }
}
