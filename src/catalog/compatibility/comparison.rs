//! Runs the recursive comparison: resolves `$ref`s, caches results and enforces the limits.
//!
//! The rules for individual keywords are in `scalars`, `objects`, `arrays`, `combinators` and
//! `alternatives`.

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use serde_json::Value;

use super::incompatibility::Incompatibility;
use super::scalars::compare_scalar_keywords;
use super::schema_pair::{Mode, SchemaPair};
use super::shape::Shape;
use super::subset_checker::SubsetChecker;
use super::value_kind::ValueKind;
use crate::catalog::schema::SchemaIndex;

/// Limits the incompatibilities reported for one pair.
const MAX_INCOMPATIBILITIES: usize = 100;
/// Limits the pairs compared, including cache hits.
const MAX_STEPS: usize = 1_000_000;
/// Limits the alternatives and properties visited to pair up unions, which takes quadratic time.
const MAX_SHAPE_STEPS: usize = 20_000_000;
const MAX_RECURSION_DEPTH: usize = 2000;

/// Identifies a [`SchemaPair`] by the addresses of its superset and subset, and its other fields.
type CacheKey = (*const Value, *const Value, Mode, Option<ValueKind>);

/// The state of the comparison of two schema documents.
pub struct Comparison<'a> {
    indexes: &'a [SchemaIndex<'a>; 2],
    pub subset_checker: SubsetChecker<'a>,
    /// The result for each pair. A pair that is still being compared is assumed to be compatible,
    /// which terminates the comparison of recursive schemas.
    cache: HashMap<CacheKey, Vec<Incompatibility>>,
    /// The pairs that are cached as compatible, oldest first. Each may depend on the assumption for
    /// an earlier pair, so it is evicted if that pair proves incompatible.
    assumed_compatible: Vec<CacheKey>,
    pub shapes: HashMap<*const Value, Rc<Shape<'a>>>,
    step_count: usize,
    shape_step_count: usize,
    recursion_depth: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(indexes: &'a [SchemaIndex<'a>; 2], subset_checker: SubsetChecker<'a>) -> Self {
        Self {
            indexes,
            subset_checker,
            cache: HashMap::new(),
            assumed_compatible: Vec::new(),
            shapes: HashMap::new(),
            step_count: 0,
            shape_step_count: 0,
            recursion_depth: 0,
        }
    }

    /// Lists the reasons why `pair.subset` may accept a value that `pair.superset` rejects.
    ///
    /// Paths are relative to the value that the pair describes.
    pub fn compare_schemas(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        let superset = self.follow_refs(pair.superset);
        let subset = self.follow_refs(pair.subset);
        if superset == true || subset == false {
            return Vec::new();
        }

        self.step_count += 1;
        if self.step_count > MAX_STEPS || self.recursion_depth > MAX_RECURSION_DEPTH {
            return vec![Incompatibility::for_exceeded_limit()];
        }

        let key = (
            ptr::from_ref(superset),
            ptr::from_ref(subset),
            pair.mode,
            pair.only_kind,
        );
        if let Some(incompatibilities) = self.cache.get(&key) {
            return incompatibilities.clone();
        }
        let resolved_pair = SchemaPair {
            superset,
            subset,
            ..pair
        };
        self.compare_and_cache(resolved_pair, key)
    }

    /// Returns whether `pair.superset` is known to accept every value that `pair.subset` accepts.
    pub fn is_compatible(&mut self, pair: SchemaPair<'a>) -> bool {
        self.compare_schemas(pair).is_empty()
    }

    /// Returns the incompatibilities of the first candidate that has the fewest.
    ///
    /// It is for cases where one compatible candidate suffices. `candidates` must not be empty.
    pub fn compare_best_candidate(
        &mut self,
        candidates: impl IntoIterator<Item = SchemaPair<'a>>,
    ) -> Vec<Incompatibility> {
        let mut best_result: Option<Vec<Incompatibility>> = None;
        for candidate in candidates {
            let incompatibilities = self.compare_schemas(candidate);
            if incompatibilities.is_empty() {
                return incompatibilities;
            }
            let best_count = best_result.as_ref().map_or(usize::MAX, Vec::len);
            if incompatibilities.len() < best_count {
                best_result = Some(incompatibilities);
            }
        }
        best_result.expect("candidates must not be empty")
    }

    /// Counts `step_count` steps of work on shapes, and returns whether it is within the limits.
    pub fn charge_shape_steps(&mut self, step_count: usize) -> bool {
        self.shape_step_count += step_count;
        self.shape_step_count <= MAX_SHAPE_STEPS && self.step_count <= MAX_STEPS
    }

    /// Returns the end of the chain of `$ref`s that starts at `schema`.
    pub fn follow_refs(&self, mut schema: &'a Value) -> &'a Value {
        while let Some(target) = self.find_ref_target(schema) {
            schema = target;
        }
        schema
    }

    fn find_ref_target(&self, schema: &Value) -> Option<&'a Value> {
        self.indexes
            .iter()
            .find_map(|index| index.get_ref_target(schema))
    }

    /// Compares a resolved pair that is not in the cache, and caches the result under `key`.
    fn compare_and_cache(&mut self, pair: SchemaPair<'a>, key: CacheKey) -> Vec<Incompatibility> {
        let assumption_index = self.assumed_compatible.len();
        self.assumed_compatible.push(key);
        self.cache.insert(key, Vec::new());

        self.recursion_depth += 1;
        let mut incompatibilities = self.compare_keywords(pair);
        if !incompatibilities.is_empty()
            && let Some(branch_result) =
                self.compare_by_subset_branches(pair, incompatibilities.len())
        {
            incompatibilities = branch_result;
        }
        self.recursion_depth -= 1;

        if incompatibilities.is_empty() || self.subset_checker.is_subset(pair.subset, pair.superset)
        {
            return Vec::new();
        }

        for assumed_key in self.assumed_compatible.drain(assumption_index..) {
            self.cache.remove(&assumed_key);
        }
        let incompatibilities = deduplicate_and_truncate(incompatibilities);
        self.cache.insert(key, incompatibilities.clone());
        incompatibilities
    }

    /// Checks that each keyword of `pair.superset` is implied by those of `pair.subset`.
    fn compare_keywords(&mut self, pair: SchemaPair<'a>) -> Vec<Incompatibility> {
        if pair.superset == false {
            return vec![Incompatibility::new("was forbidden, and is now allowed")];
        }
        let mut incompatibilities = compare_scalar_keywords(pair);
        incompatibilities.extend(self.compare_object_keywords(pair));
        incompatibilities.extend(self.compare_array_keywords(pair));
        incompatibilities.extend(self.compare_combinators(pair));

        // A removed subschema is reported once, not once for each of its keywords.
        if pair.subset == true && !incompatibilities.is_empty() {
            return vec![Incompatibility::new(
                "is no longer described, so it may be any value",
            )];
        }
        incompatibilities
    }
}

/// Keeps the first `MAX_INCOMPATIBILITIES` distinct incompatibilities, in order.
fn deduplicate_and_truncate(incompatibilities: Vec<Incompatibility>) -> Vec<Incompatibility> {
    let mut distinct = Vec::new();
    for incompatibility in incompatibilities {
        if distinct.len() < MAX_INCOMPATIBILITIES && !distinct.contains(&incompatibility) {
            distinct.push(incompatibility);
        }
    }
    distinct
}
