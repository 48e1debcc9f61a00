//! `hookyard schema`: prints the GraphQL schema, or compares a file with it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use reqwest::StatusCode;
use url::Url;

use crate::api::graphql;
use crate::api::graphql::compare::Declarations;
use crate::cli::{client, output};
use crate::config::parse_http_url;
use crate::text;

pub const EXAMPLES: &str = "\
Example:
  hookyard schema check schema.graphql --breaking-only";

#[derive(clap::Subcommand)]
pub enum SchemaCommand {
    /// Print the schema. Requires no database
    Print,
    /// List the differences between FILE and the schema, and exit with 1 if there are any
    Check(CheckArgs),
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Schema file that your client was written for
    file: PathBuf,
    /// Compare with the schema of the server at this URL [default: this binary's schema]
    #[arg(long, value_parser = parse_http_url)]
    url: Option<Url>,
    /// Exit with 1 only if a difference would break a client written for FILE
    #[arg(long)]
    breaking_only: bool,
}

impl SchemaCommand {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Print => output::print(graphql::generate_sdl()),
            Self::Check(arguments) => check_schema(&arguments).await,
        }
    }
}

async fn check_schema(arguments: &CheckArgs) -> Result<()> {
    let expected = read_schema(&arguments.file)?;
    let actual = match &arguments.url {
        Some(server_url) => fetch_schema(server_url).await?,
        None => Declarations::parse(&graphql::generate_sdl(), "the built-in schema")?,
    };

    let differences = expected.list_differences(&actual);
    let mut breaking_count = 0;
    for difference in &differences {
        output::print_line(difference)?;
        if difference.is_breaking {
            breaking_count += 1;
        }
    }

    let file_name = arguments.file.display();
    if differences.is_empty() {
        return output::print_line(format!("{file_name} matches the schema."));
    }
    if arguments.breaking_only && breaking_count == 0 {
        return output::print_line(format!("Nothing breaks a client written for {file_name}."));
    }
    let safe_count = differences.len() - breaking_count;
    bail!("the schema differs from {file_name}: {breaking_count} breaking, {safe_count} safe")
}

fn read_schema(path: &Path) -> Result<Declarations> {
    let file_name = path.display().to_string();
    let contents = fs::read(path).with_context(|| format!("cannot read {file_name}"))?;
    let sdl = str::from_utf8(text::strip_bom(&contents))
        .with_context(|| format!("{file_name} is not valid UTF-8"))?;
    Declarations::parse(sdl, &file_name)
}

async fn fetch_schema(server_url: &Url) -> Result<Declarations> {
    let url = client::build_route_url(server_url, "schema.graphql");
    let sdl = fetch_sdl(&url)
        .await
        .with_context(|| format!("cannot fetch {url}"))?;
    Declarations::parse(&sdl, url.as_str())
}

async fn fetch_sdl(url: &Url) -> Result<String> {
    let request = client::build_http_client()?.get(url.clone());
    let response = request.send().await.map_err(reqwest::Error::without_url)?;
    let status = response.status();
    ensure!(
        status != StatusCode::NOT_FOUND,
        "the server responded with {status}. Check that its HOOKYARD_INTROSPECTION is not false"
    );
    ensure!(status.is_success(), "the server responded with {status}");
    Ok(response.text().await?)
}
