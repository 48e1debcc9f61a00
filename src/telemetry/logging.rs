//! Writes structured logs to standard error.

use std::io::{IsTerminal, stderr};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The encoding of log lines.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

/// Installs the global subscriber. Each line includes the fields of the spans that enclose it.
pub fn init(level: LevelFilter, format: LogFormat) {
    // Libraries can log the data that they send, so no setting enables their debug output. sqlx's
    // warnings duplicate Hookyard's own. Postgres's notices report the progress of a migration.
    let filter = Targets::new()
        .with_default(level.min(LevelFilter::WARN))
        .with_target("sqlx", level.min(LevelFilter::ERROR))
        .with_target("sqlx::postgres::notice", level.min(LevelFilter::INFO))
        .with_target(env!("CARGO_CRATE_NAME"), level);

    let layer = tracing_subscriber::fmt::layer()
        .with_writer(stderr)
        .with_target(false);
    let layer = match format {
        LogFormat::Json => layer
            .json()
            .flatten_event(true)
            .with_current_span(false)
            .boxed(),
        LogFormat::Text => layer.with_ansi(stderr().is_terminal()).boxed(),
    };

    tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .init();
}
