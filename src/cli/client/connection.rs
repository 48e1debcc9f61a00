//! Resolves the server's URL and the token from flags, the environment or a local data directory.

use std::path::PathBuf;

use anyhow::{Context, Result};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::Client;
use crate::cli::GLOBAL_OPTIONS_HEADING;
use crate::config::parse_http_url;
use crate::data_directory::{self, DEMO_TOKEN_FILE, OPERATOR_TOKEN_FILE, URL_FILE};

const DEFAULT_URL: &str = "http://127.0.0.1:8080";

/// The flags of every command that calls a running server.
#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// Server URL [default: the URL stored in the data directory, or http://127.0.0.1:8080]
    #[arg(long, env = "HOOKYARD_URL", global = true, value_parser = parse_http_url)]
    #[arg(help_heading = GLOBAL_OPTIONS_HEADING)]
    url: Option<Url>,

    /// Bearer token [default: the token stored in the data directory]
    #[arg(long, env = "HOOKYARD_TOKEN", hide_env_values = true, global = true)]
    #[arg(help_heading = GLOBAL_OPTIONS_HEADING)]
    token: Option<SecretString>,

    /// Data directory of a local server [default: the data directory of `hookyard dev`]
    #[arg(
        long,
        env = "HOOKYARD_DATA_DIR",
        global = true,
        value_name = "DIRECTORY"
    )]
    #[arg(help_heading = GLOBAL_OPTIONS_HEADING)]
    data_dir: Option<PathBuf>,
}

impl ConnectionArgs {
    /// Builds a client that sends no token.
    pub fn build_anonymous_client(&self) -> Result<Client> {
        Client::new(&self.resolve_url()?, None)
    }

    /// Builds a client whose default token is the local server's operator token.
    pub fn build_operator_client(&self) -> Result<Client> {
        self.build_client(OPERATOR_TOKEN_FILE)
    }

    /// Builds a client for a command that acts in one workspace.
    ///
    /// Without `workspace_id`, the default token is the demo workspace's, if there is one.
    pub fn build_workspace_client(&self, workspace_id: Option<&str>) -> Result<Client> {
        if workspace_id.is_none()
            && let Ok(Some(_)) = self.read_local_file(DEMO_TOKEN_FILE)
        {
            return self.build_client(DEMO_TOKEN_FILE);
        }
        self.build_operator_client()
    }

    fn build_client(&self, default_token_file: &str) -> Result<Client> {
        let url = self.resolve_url()?;
        let token = self
            .resolve_token(&url, default_token_file)?
            .context("no token: set HOOKYARD_TOKEN and HOOKYARD_URL, or start `hookyard dev`")?;
        Client::new(&url, Some(token))
    }

    fn resolve_url(&self) -> Result<Url> {
        match self.url.clone().or_else(|| self.read_local_url()) {
            Some(url) => Ok(url),
            None => Ok(Url::parse(DEFAULT_URL)?),
        }
    }

    /// Returns `--token`, or else the token in `default_token_file` if `url` is the local server's.
    /// A stored token is never sent to another origin.
    fn resolve_token(&self, url: &Url, default_token_file: &str) -> Result<Option<SecretString>> {
        if let Some(token) = &self.token {
            return Ok(Some(token.clone()));
        }
        match self.read_local_url() {
            Some(local_url) if local_url.origin() == url.origin() => {
                self.read_local_file(default_token_file)
            }
            _ => Ok(None),
        }
    }

    /// Returns the URL that the local server stored at startup. Errors are ignored, because the
    /// data directory may belong to another user.
    fn read_local_url(&self) -> Option<Url> {
        let Ok(Some(url)) = self.read_local_file(URL_FILE) else {
            return None;
        };
        Url::parse(url.expose_secret()).ok()
    }

    fn read_local_file(&self, file_name: &str) -> Result<Option<SecretString>> {
        let directory = match &self.data_dir {
            Some(directory) => directory.clone(),
            None => data_directory::get_dev_default()?,
        };
        data_directory::read_secret(&directory, file_name)
    }
}
