//! The subcommands of the `hookyard` binary other than `serve`, one file for each.

mod catalog;
mod completions;
mod database;
mod dev;
mod endpoint;
mod help;
mod listen;
mod portal;
mod publish;
mod schema;
mod token;
mod usage_error;
mod workspace;
mod workspace_flag;
