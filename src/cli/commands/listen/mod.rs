//! `hookyard listen`: runs a local webhook receiver for development.

mod receiver;
mod signature;

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpListener;
use url::Url;

use self::receiver::{Receiver, Upstream};
use crate::cli::output;
use crate::config::parse_http_url;
use crate::crypto::SigningSecret;

pub const DEFAULT_PORT: u16 = 9000;

const EXAMPLES: &str = "\
Examples:
  hookyard listen --secret whsec_…
  hookyard listen --secret whsec_… --status 500
  hookyard listen --forward http://127.0.0.1:3000/webhooks";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ListenArgs {
    /// The endpoint's signing secret (whsec_…). Repeat the flag to accept several secrets
    #[arg(
        long = "secret",
        env = "HOOKYARD_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        required_unless_present = "forward"
    )]
    secrets: Vec<SecretString>,

    /// Port to listen on, at 127.0.0.1
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,

    /// Forward each request with its headers to this URL, and return the upstream response
    #[arg(long, value_name = "URL", value_parser = parse_http_url)]
    forward: Option<Url>,

    /// Respond with this HTTP status code, to test retries
    #[arg(long, value_name = "CODE", value_parser = clap::value_parser!(u16).range(200..600))]
    status: Option<u16>,
}

impl ListenArgs {
    pub async fn run(self) -> Result<()> {
        let receiver = self.build_receiver()?;
        let port = self.port;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .with_context(|| format!("cannot listen on port {port} (set another with --port)"))?;
        let address = listener.local_addr()?;
        output::print_line(format!("Waiting for webhooks at http://{address}"))?;
        axum::serve(listener, receiver.into_router()).await?;
        Ok(())
    }

    fn build_receiver(&self) -> Result<Receiver> {
        let mut secrets = Vec::new();
        for secret in &self.secrets {
            secrets.push(SigningSecret::parse(secret.expose_secret().trim())?);
        }
        Ok(Receiver {
            secrets,
            upstream: self.forward.clone().map(Upstream::new).transpose()?,
            status_override: self.status.map(StatusCode::from_u16).transpose()?,
        })
    }
}
