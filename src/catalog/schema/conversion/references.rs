//! Resolves `$ref`, `$dynamicRef` and `$recursiveRef` within a document.
//!
//! The validator's resolver does not serve here: it applies one draft to a whole resource, and
//! requires each `$id` to be unique.

use std::iter;

use jsonschema::{Uri, uri};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::document::{Document, Subschema};
use super::keywords::{REFERENCE_KEYWORDS, is_schema};
use crate::catalog::schema::index::is_meta_schema;
use crate::error::Result;

/// What a reference resolves to.
pub enum Target<'a> {
    Local(&'a Value),
    /// The text of a reference to Draft 7's meta-schema.
    MetaSchema(&'a str),
}

/// Completes a sentence about a reference that does not resolve.
type Reason = &'static str;

const NOT_FOUND: Reason = "does not resolve within the schema";

impl<'a> Document<'a> {
    /// Resolves each reference keyword of `source`.
    pub fn list_targets(&self, source: &Subschema<'a>) -> Result<Vec<Target<'a>>> {
        let mut targets = Vec::new();
        for keyword in REFERENCE_KEYWORDS {
            let Some(value) = source.value.get(keyword) else {
                continue;
            };
            let Some(reference) = value.as_str() else {
                return Err(source.build_error(keyword, "must be a string"));
            };
            let target = self
                .resolve_uri(source, reference)
                .map_err(|reason| source.build_error(keyword, &format!("{reason}: {reference}")))?;
            let Some(target) = target else {
                targets.push(Target::MetaSchema(reference));
                continue;
            };
            let Some(value) = self.apply_dynamic_scope(keyword, reference, target.value) else {
                let cause = "its target depends on the path that reaches it";
                return Err(source.build_inexact_error(keyword, cause));
            };
            targets.push(Target::Local(value));
        }
        Ok(targets)
    }

    /// Resolves `reference` statically. Returns `None` if it refers to Draft 7's meta-schema.
    pub fn resolve_uri(
        &self,
        source: &Subschema<'a>,
        reference: &str,
    ) -> Result<Option<Subschema<'a>>, Reason> {
        let (path, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let mut resource_index = source.resource_index;
        if !path.is_empty() {
            let base_uri = Uri::borrow(&source.base_uri);
            let uri = uri::resolve_against(&base_uri, path).map_err(|_| "is not a valid URI")?;
            resource_index = match self.resources.get(uri.as_str()) {
                Some(candidates) => self.select_resource(source, candidates)?,
                None if is_meta_schema(path) => return Ok(None),
                None => return Err(NOT_FOUND),
            };
        }

        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        if fragment.is_empty() || fragment.starts_with('/') {
            let target = self.follow_pointer(resource_index, &fragment);
            return target.map(Some).ok_or(NOT_FOUND);
        }
        let index = self.anchors.get(&(resource_index, &*fragment));
        Ok(Some(self.subschemas[*index.ok_or(NOT_FOUND)?].clone()))
    }

    /// Selects the one of `candidates`, which share an `$id`, that is nearest to `source`.
    fn select_resource(&self, source: &Subschema, candidates: &[usize]) -> Result<usize, Reason> {
        // In document order, the nearest is the last one before `source` or the first one after it.
        let source_index = self.find_index(source.value);
        let position = candidates.partition_point(|index| Some(*index) <= source_index);
        let previous = candidates[position.saturating_sub(1)];
        let next = candidates[position.min(candidates.len() - 1)];
        if previous == next {
            return Ok(next);
        }

        let count_shared_segments = |index: usize| {
            let source_segments = source.location.as_str().split('/');
            let segments = self.subschemas[index].location.as_str().split('/');
            let pairs = iter::zip(source_segments, segments);
            pairs.take_while(|(left, right)| left == right).count()
        };
        let previous_count = count_shared_segments(previous);
        let next_count = count_shared_segments(next);
        if previous_count == next_count
            && self.subschemas[previous].value != self.subschemas[next].value
        {
            return Err("refers to an $id that several different subschemas have");
        }
        Ok(if next_count > previous_count {
            next
        } else {
            previous
        })
    }

    /// Returns the schema at `pointer` within a resource, in the context of its nearest ancestor.
    fn follow_pointer(&self, resource_index: usize, pointer: &str) -> Option<Subschema<'a>> {
        let mut target = self.subschemas[resource_index].clone();
        for segment in pointer.split('/').skip(1) {
            let name = segment.replace("~1", "/").replace("~0", "~");
            target.value = match target.value {
                Value::Array(items) => items.get(name.parse::<usize>().ok()?)?,
                value => value.get(&name)?,
            };
            match self.find_subschema(target.value) {
                Some(subschema) => target = subschema.clone(),
                None => target.location = target.location.join(&name),
            }
        }
        is_schema(target.value).then_some(target)
    }

    /// Returns the target of a reference whose static target is `target`, or `None` if it varies.
    ///
    /// A dynamic reference resolves to the outermost resource with its anchor. That is always the
    /// same one if only one has the anchor, or if the root has it.
    fn apply_dynamic_scope(
        &self,
        keyword: &str,
        reference: &str,
        target: &'a Value,
    ) -> Option<&'a Value> {
        let (_, name) = reference.split_once('#').unwrap_or_default();
        let has_anchor = |schema: &Value| match keyword {
            "$dynamicRef" => schema["$dynamicAnchor"] == name,
            "$recursiveRef" => schema["$recursiveAnchor"] == true,
            _ => false,
        };
        if !has_anchor(target) || self.dynamic_anchor_counts.get(name) == Some(&1) {
            return Some(target);
        }
        let outermost_index = match keyword {
            "$dynamicRef" => *self.anchors.get(&(0, name))?,
            _ => 0,
        };
        let outermost = self.subschemas[outermost_index].value;
        has_anchor(outermost).then_some(outermost)
    }
}
