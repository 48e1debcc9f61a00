//! Reports an invalid argument, with the environment variable that may have supplied it.

use std::env;
use std::ffi::OsStr;

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::commands::Command;

/// Prints `error` and exits with clap's exit code.
///
/// clap names only the flag, even if the invalid value came from the flag's environment variable.
pub fn print_and_exit(error: &clap::Error) -> ! {
    if let Some(flag) = get_flag_with_invalid_value(error) {
        let mut command = Command::command();
        command.build();
        if let Some(variable) = find_set_variable(&command, flag) {
            eprintln!("{} is set in the environment.", variable.display());
        }
    }
    error.exit()
}

/// Returns the flag whose value `error` rejects, as clap displays it: `--url <URL>`.
fn get_flag_with_invalid_value(error: &clap::Error) -> Option<&str> {
    match (error.kind(), error.get(ContextKind::InvalidArg)?) {
        (ErrorKind::ValueValidation | ErrorKind::InvalidValue, ContextValue::String(flag)) => {
            Some(flag)
        }
        _ => None,
    }
}

/// Returns the environment variable of `flag` in `command` or a subcommand, if it is set.
fn find_set_variable<'a>(command: &'a clap::Command, flag: &str) -> Option<&'a OsStr> {
    for argument in command.get_arguments() {
        if let Some(variable) = argument.get_env()
            && argument.to_string() == flag
            && env::var_os(variable).is_some()
        {
            return Some(variable);
        }
    }
    command
        .get_subcommands()
        .find_map(|subcommand| find_set_variable(subcommand, flag))
}
