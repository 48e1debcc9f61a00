//! `hookyard dev`: runs a local server with a demo workspace, and prints example commands.

mod banner;
mod demo;

use anyhow::Result;

use self::demo::Demo;
use crate::cli::output;
use crate::config::Config;
use crate::data_directory;
use crate::server::{self, Mode};

/// The built-in catalog that is loaded unless `--catalog` is set.
const DEFAULT_CATALOG: &str = "filed";

pub async fn run(mut config: Config) -> Result<()> {
    if config.catalog.is_none() {
        config.catalog = Some(DEFAULT_CATALOG.into());
    }
    if config.data_dir.is_none() && config.database_url.is_none() {
        config.data_dir = Some(data_directory::get_dev_default()?);
    }
    let server_future = server::run(config, Mode::Dev, async |server| {
        let demo = Demo::prepare(&server).await?;
        output::print(banner::format_banner(&server, &demo)?)
    });
    Box::pin(server_future).await
}
