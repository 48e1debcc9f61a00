//! Proves set relations between subschemas, using the canonical forms of the `jsonschema` crate.

use std::collections::HashMap;
use std::ptr;
use std::time::{Duration, Instant};

use jsonschema::Draft;
use jsonschema::canonical::{self, CanonicalSchema, Containment, PreparedDocument, Satisfiability};
use serde_json::Value;

use crate::catalog::schema::SchemaIndex;

/// The time from the creation of a checker after which every check returns false.
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);

/// Checks subset and disjointness relations between the subschemas of two documents.
///
/// The checks are conservative: false means that the relation could not be proven.
pub struct SubsetChecker<'a> {
    /// The documents, in the order of `indexes`. `None` if one could not be prepared.
    documents: [Option<PreparedDocument<'a>>; 2],
    indexes: &'a [SchemaIndex<'a>; 2],
    /// The canonical form of each subschema by address. `None` if canonicalization failed.
    canonical_forms: HashMap<*const Value, Option<CanonicalSchema>>,
    started_at: Instant,
}

impl<'a> SubsetChecker<'a> {
    pub fn new(roots: [&'a Value; 2], indexes: &'a [SchemaIndex<'a>; 2]) -> Self {
        Self {
            documents: roots.map(|root| build_options().prepare(root).ok()),
            indexes,
            canonical_forms: HashMap::new(),
            started_at: Instant::now(),
        }
    }

    /// Returns whether `superset` provably accepts every value that `subset` accepts.
    pub fn is_subset(&mut self, subset: &Value, superset: &Value) -> bool {
        let superset_form = self.get_canonical_form(superset);
        let subset_form = self.get_canonical_form(subset);
        let (Some(superset_form), Some(subset_form)) = (superset_form, subset_form) else {
            return false;
        };
        matches!(superset_form.covers(&subset_form), Ok(Containment::Yes))
    }

    /// Returns whether provably no value matches both `left` and `right`.
    pub fn are_disjoint(&mut self, left: &Value, right: &Value) -> bool {
        let left_form = self.get_canonical_form(left);
        let right_form = self.get_canonical_form(right);
        let (Some(left_form), Some(right_form)) = (left_form, right_form) else {
            return false;
        };
        left_form
            .intersect(&right_form)
            .is_ok_and(|intersection| intersection.satisfiability() == Satisfiability::No)
    }

    /// Returns the cached canonical form of `schema`, or `None` after `CHECK_TIMEOUT`.
    fn get_canonical_form(&mut self, schema: &Value) -> Option<CanonicalSchema> {
        if self.started_at.elapsed() >= CHECK_TIMEOUT {
            return None;
        }
        if let Some(form) = self.canonical_forms.get(&ptr::from_ref(schema)) {
            return form.clone();
        }
        let form = self.canonicalize_schema(schema);
        self.canonical_forms.insert(schema, form.clone());
        form
    }

    /// Canonicalizes `schema` within its document, so that its `$ref`s resolve.
    fn canonicalize_schema(&self, schema: &Value) -> Option<CanonicalSchema> {
        for (index, document) in self.indexes.iter().zip(&self.documents) {
            if let Some(pointer) = index.get_pointer(schema) {
                return document.as_ref()?.canonicalize_at(pointer).ok();
            }
        }
        // The `true` that substitutes for an omitted subschema is in neither document.
        build_options().canonicalize(schema).ok()
    }
}

fn build_options<'a>() -> canonical::CanonicalizeOptions<'a> {
    canonical::options()
        .with_draft(Draft::Draft7)
        .should_validate_formats(true)
        .offline()
}
