//! Finds the breaking changes between two revisions of a schema.
//!
//! A change is breaking if the new schema accepts a payload that the old one rejects, because a
//! receiver written for the old schema may fail on it. Adding a property is the exception.
//!
//! The comparison traverses both schemas together and checks that each keyword of the old one is
//! implied by the new one. That yields a path and a reason for each incompatibility, but it only
//! relates keywords of the same name. So before it reports one, `SubsetChecker` tries to prove that
//! the subschemas are compatible. A change that neither can prove compatible counts as breaking.

mod alternatives;
mod arrays;
mod bounds;
mod combinators;
mod comparison;
mod incompatibility;
mod keywords;
mod objects;
mod scalars;
mod schema_pair;
mod shape;
mod subset_checker;
#[cfg(test)]
mod tests;
mod value_kind;

use serde_json::Value;

use self::comparison::Comparison;
use self::incompatibility::Incompatibility;
use self::schema_pair::{Mode, SchemaPair};
use self::subset_checker::SubsetChecker;
use super::schema::SchemaIndex;
use crate::error::Result;

/// Lists the changes from `old_schema` to `new_schema` that can break a receiver.
pub fn find_breaking_changes(
    old_schema: &Value,
    new_schema: &Value,
) -> Result<Vec<Incompatibility>> {
    let indexes = [
        SchemaIndex::build(old_schema)?,
        SchemaIndex::build(new_schema)?,
    ];
    let subset_checker = SubsetChecker::new([old_schema, new_schema], &indexes);
    let mut comparison = Comparison::new(&indexes, subset_checker);
    Ok(comparison.compare_schemas(SchemaPair {
        superset: old_schema,
        subset: new_schema,
        mode: Mode::Forward,
        only_kind: None,
    }))
}
