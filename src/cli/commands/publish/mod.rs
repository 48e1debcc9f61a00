//! `hookyard publish`: sends a JSON Lines file to `POST /events`, in order and in batches.
//!
//! A thread reads the next batch (`reader`) while the current one is being sent (`sender`).

mod error;
mod fields;
mod reader;
mod sender;
mod syntax;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::json;

use self::error::PublishFailure;
use self::sender::{BatchSender, EventCounts};
use crate::cli::client::ConnectionArgs;
use crate::cli::output::{self, Output};

const EXAMPLES: &str = r#"Each line is one event, in the format of POST /events:
  {"workspaceId": "acme", "eventType": "task.running", "idempotencyKey": "t1", "payload": {…}}

Examples:
  hookyard publish events.jsonl
  hookyard publish events.jsonl --from-line 5001
  export-events | hookyard publish -"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PublishArgs {
    /// JSON Lines file, or - for standard input
    file: PathBuf,
    /// Line number to start at. Earlier lines are skipped
    #[arg(long, default_value_t = 1, value_name = "NUMBER")]
    from_line: u64,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: Output,
}

impl PublishArgs {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.build_operator_client()?;
        let (input, progress) = open_input(&self.file)?;
        let batches = reader::spawn_reader(progress.wrap_read(input), self.from_line);

        let mut sender = BatchSender::new(&client, &progress);
        let result = sender.send_batches(batches, self.from_line).await;
        progress.finish_and_clear();

        print_summary(sender.counts, result.as_ref().err(), self.output)?;
        if let Err(PublishFailure { resume_line, error }) = result {
            // The server's message can quote the input, which is untrusted.
            let description = format!("{:#}", anyhow::Error::new(error));
            let description = output::replace_control_characters(&description);
            bail!("{description}\nTo resume, add --from-line {resume_line}");
        }
        Ok(())
    }
}

/// Opens `path`, or stdin for `-`, and creates a progress bar for it.
fn open_input(path: &Path) -> Result<(Box<dyn Read + Send>, ProgressBar)> {
    if path == "-" {
        let style = ProgressStyle::with_template("{spinner} {msg}")?;
        let progress = ProgressBar::no_length().with_style(style);
        return Ok((Box::new(io::stdin()), progress));
    }
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let style = ProgressStyle::with_template("{wide_bar} {percent}%  {msg}, {eta} left")?;
    let progress = ProgressBar::new(file.metadata()?.len()).with_style(style);
    Ok((Box::new(file), progress))
}

fn print_summary(
    counts: EventCounts,
    failure: Option<&PublishFailure>,
    output: Output,
) -> Result<()> {
    let summary = json!({
        "stored": counts.stored,
        "duplicates": counts.duplicates,
        "fromLine": failure.map(|failure| failure.resume_line),
    });
    let stored = HumanCount(counts.stored);
    let text = if counts.duplicates == 0 {
        format!("Events stored: {stored}.")
    } else {
        let duplicates = HumanCount(counts.duplicates);
        format!("Events stored: {stored}. Already there: {duplicates}.")
    };
    output.print_result(&summary, &text)
}
