//! Checks or applies changes to the catalog, and prints them in one format.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::catalog::Definition;
use crate::catalog::plan::{Change, ChangeKind, plan_changes};
use crate::cli::client::Client;
use crate::cli::output::{Output, format_value};

/// The fields of a change in the API. [`serialize_change`] produces the same ones.
const CHANGE_SELECTION: &str = "name version kind summary breaks";

/// Prints the changes from `registered` to `desired`, and fails if any would break receivers.
pub async fn check_changes(
    registered: Vec<Definition>,
    desired: Vec<Definition>,
    output: Output,
) -> Result<()> {
    // Deletions are always listed, although only `apply --prune` performs them.
    let prune = true;
    // Comparing schemas needs the large stack of a runtime thread.
    let changes = spawn_blocking(move || plan_changes(&registered, &desired, prune)).await??;
    let serialized_changes: Value = changes.iter().map(serialize_change).collect();
    print_changes(&serialized_changes, output)?;

    let breaking_count = changes
        .iter()
        .filter(|change| !change.incompatibilities.is_empty())
        .count();
    ensure!(
        breaking_count == 0,
        "{breaking_count} of the changes would break receivers. Put each in a new version, \
         and make that current with --pin-existing-endpoints"
    );
    Ok(())
}

/// Executes `applyCatalog` with `input`, and prints the changes that the server made.
pub async fn apply_changes(client: &Client, input: Value, output: Output) -> Result<()> {
    let changes = client
        .execute_mutation("applyCatalog", input, CHANGE_SELECTION)
        .await?;
    print_changes(&changes, output)
}

fn serialize_change(change: &Change) -> Value {
    let kind = match change.kind {
        ChangeKind::Added => "ADDED",
        ChangeKind::Revised => "REVISED",
        ChangeKind::Deleted => "DELETED",
    };
    let mut summary = change.to_string();
    if change.kind == ChangeKind::Deleted {
        summary.push_str(" (only by --prune)");
    }
    json!({
        "name": change.name,
        "version": change.version,
        "kind": kind,
        "summary": summary,
        "breaks": change.incompatibilities,
    })
}

/// Prints each change in the array `changes`, followed by the reasons why it is breaking.
fn print_changes(changes: &Value, output: Output) -> Result<()> {
    let mut lines = Vec::new();
    for change in changes.as_array().into_iter().flatten() {
        lines.push(format_value(&change["summary"]));
        for reason in change["breaks"].as_array().into_iter().flatten() {
            lines.push(format!("  breaking: {}", format_value(reason)));
        }
    }
    if lines.is_empty() {
        lines.push("No event type differs.".to_owned());
    }
    output.print_result(changes, &lines.join("\n"))
}
