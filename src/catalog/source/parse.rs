//! Parses a JSON or YAML file.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use serde_saphyr::options::TagPolicy;

use crate::catalog::size::{MAX_TEXT_BYTES, SizeBudget};
use crate::json::StrictValue;
use crate::text::strip_bom;

/// The same limit as serde_json's.
const MAX_YAML_DEPTH: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    /// Returns the syntax that the extension of `path` denotes, if any.
    pub fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

/// Parses the file at `path`, and subtracts its contents from `budget`.
///
/// A file with an unknown extension is parsed as YAML, which includes JSON.
pub fn parse_file(path: &Path, budget: &mut SizeBudget) -> Result<Value> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(
        metadata.len() <= MAX_TEXT_BYTES as u64,
        "it exceeds the limit of {} MiB",
        MAX_TEXT_BYTES >> 20
    );

    let contents = fs::read(path)?;
    let text = str::from_utf8(strip_bom(&contents)).context("save it as UTF-8")?;
    if Syntax::from_extension(path) == Some(Syntax::Json) {
        budget.charge_json(text)?;
        let StrictValue(value) = serde_json::from_str(text)?;
        return Ok(value);
    }
    let value = parse_yaml(text, budget)?;
    budget.charge_value(&value)?;
    Ok(value)
}

/// Parses YAML 1.2. Aliases are expanded only as far as `budget` allows.
fn parse_yaml(text: &str, budget: &SizeBudget) -> Result<Value> {
    // The parser counts a key as a node, and the end of a collection as an event.
    let max_nodes = 2 * budget.value_count;
    let options = serde_saphyr::options! {
        // YAML 1.1 reads `on`, `no` and `y` as booleans, and `01` as a number.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        tag_policy: TagPolicy::RejectUnsupportedAndBinary,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: max_nodes,
            max_events: 2 * max_nodes,
            max_total_scalar_bytes: budget.text_bytes,
            max_depth: MAX_YAML_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        anyhow::Error::msg(error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
    })
}
