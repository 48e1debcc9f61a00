//! Terminal input and output: text, tables, JSON and confirmation prompts.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use comfy_table::{Table, presets};
use serde_json::Value;

use super::GLOBAL_OPTIONS_HEADING;

/// Prints a command's result as text, or as JSON with `--json`.
#[derive(clap::Args, Clone, Copy)]
pub struct Output {
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = GLOBAL_OPTIONS_HEADING)]
    json: bool,
}

impl Output {
    /// Prints `text`, or `value` with `--json`.
    pub fn print_result(self, value: &Value, text: &str) -> Result<()> {
        if self.json {
            print_json(value)
        } else {
            print_line(text)
        }
    }

    /// Prints the fields `columns` of each item as a table, or the whole items with `--json`.
    pub fn print_list(self, items: Vec<Value>, columns: &[&str]) -> Result<()> {
        self.print_list_with(items, columns, Value::clone)
    }

    /// Like [`Self::print_list`], but `build_row` converts each item to its table row.
    pub fn print_list_with(
        self,
        items: Vec<Value>,
        columns: &[&str],
        build_row: fn(&Value) -> Value,
    ) -> Result<()> {
        if self.json {
            return print_json(&Value::Array(items));
        }
        let rows: Vec<Value> = items.iter().map(build_row).collect();
        print_line(format_table(&rows, columns))
    }
}

fn format_table(rows: &[Value], columns: &[&str]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(columns);
    for row in rows {
        table.add_row(columns.iter().map(|column| format_value(&row[column])));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Formats `value` on one line: null as `-`, a string without quotes, an array with commas.
pub fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => replace_control_characters(text).replace(['\n', '\t'], " "),
        Value::Array(items) => {
            let formatted_items: Vec<String> = items.iter().map(format_value).collect();
            formatted_items.join(",")
        }
        other => other.to_string(),
    }
}

/// Replaces control characters other than newline and tab with U+FFFD, so that untrusted `text`
/// cannot send escape sequences to the terminal.
pub fn replace_control_characters(text: &str) -> String {
    let is_unsafe = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}")
}

/// Prints `warning` and fails unless the user types `id`. Does nothing if stdin is not a terminal.
pub fn confirm_deletion(warning: &str, id: &str) -> Result<()> {
    let stdin = io::stdin();
    if !stdin.is_terminal() {
        return Ok(());
    }
    eprint!("{warning} Type its id to confirm: ");
    let mut input = String::new();
    let byte_count = stdin.read_line(&mut input)?;
    ensure!(
        byte_count > 0 && input.trim() == id,
        "deletion cancelled: the input does not match the id {id}"
    );
    Ok(())
}

/// Writes `text` to stdout. Unlike `print!`, it returns an error if stdout is closed.
pub fn print(text: impl Display) -> Result<()> {
    write!(io::stdout().lock(), "{text}")?;
    Ok(())
}

/// Like [`print`], with a trailing newline.
pub fn print_line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

fn print_json(value: &Value) -> Result<()> {
    print_line(format_args!("{value:#}"))
}

/// Returns whether `error` is a write to a closed pipe, as after `| head`.
pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
