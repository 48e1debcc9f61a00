//! The command line: parses the arguments, runs one command and sets the exit code.
//!
//! `commands` has one module for each subcommand. Those that call a running server use `client`.

mod client;
mod commands;
mod output;
mod usage_error;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use self::commands::Command;
use crate::catalog::VALIDATION_STACK_BYTES;

/// The `--help` heading of the flags that several commands share.
const GLOBAL_OPTIONS_HEADING: &str = "Global options";
/// Each DNS lookup blocks a thread, so lookups that hang must not exhaust the pool.
const MAX_BLOCKING_THREADS: usize = 4096;

/// Runs the command in the process's arguments. The exit code is 0 on success, 1 on failure and 2
/// on a usage error.
pub fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) => usage_error::print_and_exit(&error),
    };
    match run_to_completion(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_broken_pipe(&error) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Runs `command` on a new Tokio runtime.
fn run_to_completion(command: Command) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .thread_stack_size(VALIDATION_STACK_BYTES)
        .enable_all()
        .build()
        .context("cannot start the async runtime")?;
    let result = runtime.block_on(command.run());
    // Dropping the runtime would wait for blocking tasks, such as a DNS lookup that hangs.
    runtime.shutdown_background();
    result
}
