//! Describes one breaking change.

use std::fmt;

use jsonschema::paths::Location;

use crate::text;

/// One way in which the new schema accepts a payload that the old schema rejects.
#[derive(Debug, Clone, PartialEq)]
pub struct Incompatibility {
    /// A JSON Pointer into the payload, with `*` for any item or any additional property.
    pub path: String,
    /// The rest of a sentence whose subject is `path`, such as "may now be null".
    pub reason: String,
}

impl Incompatibility {
    /// Creates an incompatibility with an empty path: it applies to the value being compared.
    pub fn new(reason: &str) -> Self {
        Self {
            path: String::new(),
            reason: text::truncate(reason),
        }
    }

    /// Creates an incompatibility that applies to the property `name` of the value being compared.
    pub fn for_property(name: &str, reason: &str) -> Self {
        let mut incompatibility = Self::new(reason);
        incompatibility.prefix_path(name);
        incompatibility
    }

    /// Creates the incompatibility of a comparison that exceeded one of its limits.
    pub fn for_exceeded_limit() -> Self {
        Self::new("is too complex to verify as compatible")
    }

    fn prefix_path(&mut self, segment: &str) {
        let prefix = Location::new().join(segment);
        self.path = text::truncate(&format!("{prefix}{}", self.path));
    }
}

/// Prepends `segment` to each path, which makes the paths relative to the parent value.
pub fn prefix_paths(
    segment: &str,
    mut incompatibilities: Vec<Incompatibility>,
) -> Vec<Incompatibility> {
    for incompatibility in &mut incompatibilities {
        incompatibility.prefix_path(segment);
    }
    incompatibilities
}

impl fmt::Display for Incompatibility {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.path.is_empty() {
            write!(formatter, "the payload {}", self.reason)
        } else {
            write!(formatter, "{} {}", self.path, self.reason)
        }
    }
}
