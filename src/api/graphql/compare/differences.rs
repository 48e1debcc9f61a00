//! Finds the differences between two schemas, and classifies each as breaking or safe.

use std::fmt;

use super::declarations::{Declaration, Declarations};

/// One declaration that was added, removed or changed. It is displayed as one line of the report.
pub struct Difference {
    /// Whether the difference can break a client of the old schema.
    pub is_breaking: bool,
    coordinate: String,
    description: String,
}

impl Declarations {
    /// Lists the differences from this schema to `new_schema`: breaking ones first, and then by
    /// coordinate. The members of an added or removed declaration are not listed separately.
    pub fn list_differences(&self, new_schema: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        for (coordinate, old) in &self.by_coordinate {
            if let Some(new) = new_schema.by_coordinate.get(coordinate) {
                differences.extend(compare_declarations(coordinate, old, new));
            } else if new_schema.contains_parent_of(old) {
                differences.push(Difference::new_breaking(coordinate, "was removed"));
            }
        }
        for (coordinate, new) in &new_schema.by_coordinate {
            if !self.by_coordinate.contains_key(coordinate) && self.contains_parent_of(new) {
                differences.push(classify_addition(coordinate, new));
            }
        }
        differences
            .sort_by_key(|difference| (!difference.is_breaking, difference.coordinate.clone()));
        differences
    }

    /// Returns whether this schema has the parent of `declaration`, or there is no parent.
    fn contains_parent_of(&self, declaration: &Declaration) -> bool {
        match &declaration.parent {
            Some(parent) => self.by_coordinate.contains_key(parent),
            None => true,
        }
    }
}

fn classify_addition(coordinate: &str, new: &Declaration) -> Difference {
    if new.signature.is_required_input() {
        Difference::new_breaking(coordinate, "was added, and is required")
    } else {
        Difference::new_safe(coordinate, "was added")
    }
}

/// Compares the two versions of a declaration that exists in both schemas.
fn compare_declarations(
    coordinate: &str,
    old: &Declaration,
    new: &Declaration,
) -> Option<Difference> {
    if old.signature != new.signature {
        return Some(Difference {
            is_breaking: !old.signature.can_change_to(&new.signature),
            coordinate: coordinate.to_owned(),
            description: format!("changed from {} to {}", old.signature, new.signature),
        });
    }
    match (old.is_deprecated, new.is_deprecated) {
        (false, true) => Some(Difference::new_safe(coordinate, "was deprecated")),
        (true, false) => Some(Difference::new_safe(coordinate, "is no longer deprecated")),
        _ => None,
    }
}

impl Difference {
    fn new_breaking(coordinate: &str, description: &str) -> Self {
        Self {
            is_breaking: true,
            coordinate: coordinate.to_owned(),
            description: description.to_owned(),
        }
    }

    fn new_safe(coordinate: &str, description: &str) -> Self {
        Self {
            is_breaking: false,
            coordinate: coordinate.to_owned(),
            description: description.to_owned(),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let severity = if self.is_breaking { "breaking" } else { "safe" };
        write!(
            formatter,
            "{severity:<9} {} {}",
            self.coordinate, self.description
        )
    }
}
