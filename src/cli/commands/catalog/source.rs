//! Loads the definitions that `check` and `apply` are given.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use tokio::task::spawn_blocking;

use crate::catalog::Definition;
use crate::catalog::source::{OpenApiOverrides, load_path};
use crate::cli::output::replace_control_characters;

const OPENAPI_OPTIONS_HEADING: &str = "OpenAPI options";

/// The flags that add to what the files say.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// Where another version becomes current, pin the subscribed endpoints to the present one
    #[arg(long)]
    pin_existing_endpoints: bool,
    /// Version of the event types in an OpenAPI document [default: the major number of info.version]
    #[arg(long, value_name = "VERSION", help_heading = OPENAPI_OPTIONS_HEADING)]
    event_version: Option<String>,
    /// Use NAME as the event type of the webhook KEY. Can be repeated
    #[arg(long = "rename", value_name = "KEY=NAME", value_parser = parse_rename)]
    #[arg(help_heading = OPENAPI_OPTIONS_HEADING)]
    renames: Vec<(String, String)>,
}

impl SourceArgs {
    /// Loads the definitions at `path`, and prints the warnings to stderr.
    pub async fn load_definitions(&self, path: &Path) -> Result<Vec<Definition>> {
        let path = path.to_owned();
        let overrides = OpenApiOverrides {
            version: self.event_version.clone(),
            names: self.renames.iter().cloned().collect(),
        };
        // Validating schemas needs the large stack of a runtime thread.
        let mut catalog = spawn_blocking(move || load_path(&path, &overrides)).await??;
        for warning in &catalog.warnings {
            eprintln!("warning: {}", replace_control_characters(warning));
        }
        if self.pin_existing_endpoints {
            for definition in &mut catalog.definitions {
                definition.pin_existing_endpoints = Some(true);
            }
        }
        Ok(catalog.definitions)
    }

    /// Loads the definitions at `path` as an empty server would register them, with every flag set.
    pub async fn load_base_definitions(&self, path: &Path) -> Result<Vec<Definition>> {
        let mut definitions = self.load_definitions(path).await?;
        let mut versions_by_name = HashMap::<String, Vec<&mut Definition>>::new();
        for definition in &mut definitions {
            let versions = versions_by_name.entry(definition.name.clone());
            versions.or_default().push(definition);
        }
        for versions in versions_by_name.into_values() {
            set_omitted_flags(versions);
        }
        Ok(definitions)
    }
}

/// Sets the flags that the `versions` of one event type share. The first is current by default.
fn set_omitted_flags(versions: Vec<&mut Definition>) {
    let find_enabled = |get_flag: fn(&Definition) -> Option<bool>| {
        let mut definitions = versions.iter();
        definitions.position(|definition| get_flag(definition) == Some(true))
    };
    let envelope = find_enabled(|definition| definition.envelope).is_some();
    let opt_in = find_enabled(|definition| definition.opt_in).is_some();
    let deprecated = find_enabled(|definition| definition.deprecated).is_some();
    let current_index = find_enabled(|definition| definition.current).unwrap_or(0);

    for (index, definition) in versions.into_iter().enumerate() {
        definition.envelope = Some(envelope);
        definition.opt_in = Some(opt_in);
        definition.deprecated = Some(deprecated);
        definition.current = Some(index == current_index);
    }
}

/// Splits at the last `=`, because only the key can contain one.
fn parse_rename(text: &str) -> Result<(String, String), &'static str> {
    let (key, name) = text.rsplit_once('=').ok_or("expected KEY=NAME")?;
    Ok((key.to_owned(), name.to_owned()))
}
