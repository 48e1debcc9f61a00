//! Computes the changes that a list of definitions would make to the catalog.
//!
//! It needs no database, so `hookyard catalog check` can run it on the public catalog.

use std::collections::HashMap;
use std::fmt;

use super::compatibility::find_breaking_changes;
use super::definition::{Definition, Flag};
use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Revised,
    Deleted,
}

/// A change to one version of an event type.
pub struct Change {
    pub name: String,
    pub version: String,
    pub kind: ChangeKind,
    /// What differs, such as "description".
    pub details: Vec<String>,
    /// The reasons why the change would break a receiver. Empty if it is safe.
    pub incompatibilities: Vec<String>,
    /// The version that the existing subscribers keep, while this one becomes current.
    pub pinned_version: Option<String>,
}

type DefinitionsByName<'a> = HashMap<&'a str, Vec<&'a Definition>>;

/// Returns the changes from `registered`, whose optional fields are all set, to `desired`. With
/// `prune`, the versions that `desired` omits are deleted.
pub fn plan_changes(
    registered: &[Definition],
    desired: &[Definition],
    prune: bool,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();

    let registered_by_name = group_by_name(registered);
    let desired_by_name = group_by_name(desired);
    for definition in desired {
        let registered_versions = get_versions(&registered_by_name, &definition.name);
        let desired_versions = get_versions(&desired_by_name, &definition.name);
        let is_kept = |version: &str| !prune || find_version(desired_versions, version).is_some();
        changes.extend(plan_registration(registered_versions, definition, is_kept)?);
    }

    if prune {
        for definition in registered {
            let registered_versions = get_versions(&registered_by_name, &definition.name);
            let desired_versions = get_versions(&desired_by_name, &definition.name);
            changes.extend(plan_deletion(
                definition,
                registered_versions,
                desired_versions,
            )?);
        }
    }
    Ok(changes)
}

/// Returns the change that registering `desired` makes, or `None` if it is already registered.
/// `is_kept` returns whether a registered version remains afterwards.
fn plan_registration(
    registered_versions: &[&Definition],
    desired: &Definition,
    is_kept: impl Fn(&str) -> bool,
) -> Result<Option<Change>> {
    let original = find_version(registered_versions, &desired.version);
    let mut change = Change::new(desired, ChangeKind::Added);
    if let Some(original) = original {
        change.kind = ChangeKind::Revised;
        change.compare_content(original, desired)?;
    }
    if let Some(current) = registered_versions.iter().find(|old| old.is_current()) {
        change.compare_flags(current, desired);
        if desired.is_current() && desired.version != current.version {
            change.details.push("becomes current".into());
            if desired.pin_existing_endpoints == Some(true) && is_kept(&current.version) {
                let detail = format!("existing endpoints keep version {}", current.version);
                change.details.push(detail);
                change.pinned_version = Some(current.version.clone());
            } else {
                change.compare_with_current(current, desired)?;
            }
        }
    }

    let is_unchanged = change.kind == ChangeKind::Revised && change.details.is_empty();
    Ok((!is_unchanged).then_some(change))
}

/// Returns the deletion of `registered`, or `None` if it is among `desired_versions`.
fn plan_deletion(
    registered: &Definition,
    registered_versions: &[&Definition],
    desired_versions: &[&Definition],
) -> Result<Option<Change>> {
    if find_version(desired_versions, &registered.version).is_some() {
        return Ok(None);
    }
    let mut change = Change::new(registered, ChangeKind::Deleted);
    let has_new_current = desired_versions.iter().any(|desired| desired.is_current());
    if registered.is_current() && !has_new_current {
        let oldest_remaining = registered_versions
            .iter()
            .find_map(|old| find_version(desired_versions, &old.version))
            .or(desired_versions.first().copied());
        if let Some(successor) = oldest_remaining {
            let detail = "the oldest remaining version becomes current";
            change.details.push(detail.into());
            change.compare_with_current(registered, successor)?;
        }
    }
    Ok(Some(change))
}

fn group_by_name(definitions: &[Definition]) -> DefinitionsByName<'_> {
    let mut groups = DefinitionsByName::new();
    for definition in definitions {
        groups.entry(&definition.name).or_default().push(definition);
    }
    groups
}

fn get_versions<'a>(groups: &'a DefinitionsByName, name: &str) -> &'a [&'a Definition] {
    groups.get(name).map_or(&[], Vec::as_slice)
}

fn find_version<'a>(definitions: &[&'a Definition], version: &str) -> Option<&'a Definition> {
    let mut definitions = definitions.iter().copied();
    definitions.find(|definition| definition.version == version)
}

impl Change {
    fn new(definition: &Definition, kind: ChangeKind) -> Self {
        Self {
            name: definition.name.clone(),
            version: definition.version.clone(),
            kind,
            details: Vec::new(),
            incompatibilities: Vec::new(),
            pinned_version: None,
        }
    }

    /// Adds the reasons why a receiver of `current` would break when `successor` replaces it.
    fn compare_with_current(&mut self, current: &Definition, successor: &Definition) -> Result<()> {
        for incompatibility in
            find_breaking_changes(&current.payload_schema, &successor.payload_schema)?
        {
            self.incompatibilities.push(format!(
                "endpoints on version {} would receive version {}: {incompatibility}",
                current.version, successor.version
            ));
        }
        Ok(())
    }

    /// Adds the differences in the fields that belong to one version.
    fn compare_content(&mut self, old: &Definition, new: &Definition) -> Result<()> {
        // JSON is compared as text, because the catalog preserves the order of keys.
        let old_schema = old.payload_schema.to_string();
        let new_schema = new.payload_schema.to_string();
        let old_examples = old.serialize_examples();
        let new_examples = new.serialize_examples();
        for (field, is_changed) in [
            ("description", old.description != new.description),
            ("status", old.status() != new.status()),
            ("taskTypes", old.task_types() != new.task_types()),
            ("payloadSchema", old_schema != new_schema),
            ("examples", old_examples != new_examples),
        ] {
            if is_changed {
                self.details.push(field.to_owned());
            }
        }

        if old.payload_schema != new.payload_schema {
            for incompatibility in find_breaking_changes(&old.payload_schema, &new.payload_schema)?
            {
                self.incompatibilities.push(incompatibility.to_string());
            }
        }
        Ok(())
    }

    /// Adds the differences in the flags that all versions share.
    fn compare_flags(&mut self, old: &Definition, new: &Definition) {
        for flag in Flag::ALL {
            let Some(is_on) = new.get_flag(flag) else {
                continue;
            };
            if old.get_flag(flag) == Some(is_on) {
                continue;
            }
            let state = if is_on { "on" } else { "off" };
            let detail = format!("{} turned {state}", flag.field_name());
            self.details.push(detail);

            let incompatibility = match (flag, is_on) {
                (Flag::Envelope, false) => "without envelope, payloads may lack its fields",
                (Flag::OptIn, false) => {
                    "without optIn, endpoints that did not subscribe to it by name receive it"
                }
                (Flag::OptIn, true) => {
                    "with optIn, endpoints that did not subscribe to it by name stop receiving it"
                }
                _ => continue,
            };
            self.incompatibilities.push(incompatibility.into());
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            ChangeKind::Added => "added",
            ChangeKind::Revised => "revised",
            ChangeKind::Deleted => "deleted",
        };
        write!(formatter, "{} version {}: {kind}", self.name, self.version)?;
        if !self.details.is_empty() {
            write!(formatter, " ({})", self.details.join(", "))?;
        }
        Ok(())
    }
}
