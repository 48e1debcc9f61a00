//! Finds the subschemas of a schema document, with the dialect and base URI of each.

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use jsonschema::paths::Location;
use jsonschema::{Uri, uri};
use serde_json::Value;

use super::keywords::{
    Container, REFERENCE_KEYWORDS, get_container, get_elements, is_schema, iter_members,
};
use crate::catalog::schema::build_schema_error;
use crate::catalog::schema::index::{DEFAULT_BASE_URI, is_meta_schema};
use crate::error::{Error, Result};
use crate::text;

/// Limits the total length of the subschemas' JSON Pointers and base URIs. Each repeats that of its
/// parent, so the total can grow quadratically with the size of the schema.
const MAX_LOCATION_BYTES: usize = 16 << 20;

/// What the nearest `$schema` declares.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// There is no `$schema`, so each keyword has the meaning of the dialect that defines it.
    Undeclared,
    Draft7,
    Draft2019,
    Draft2020,
}

/// One subschema, and its context in the document.
#[derive(Clone)]
pub struct Subschema<'a> {
    pub value: &'a Value,
    pub location: Location,
    pub dialect: Dialect,
    pub base_uri: Rc<Uri<String>>,
    /// The index of the nearest enclosing subschema that has its own base URI, or else of the root.
    pub resource_index: usize,
}

/// The subschemas of a document. Values are identified by memory address.
#[derive(Default)]
pub struct Document<'a> {
    /// The root is first.
    pub subschemas: Vec<Subschema<'a>>,
    indexes_by_address: HashMap<*const Value, usize>,
    /// The subschemas with each base URI, in document order. TypeBox repeats an `$id` at each use.
    pub resources: HashMap<String, Vec<usize>>,
    /// The subschema for each resource index and anchor name.
    pub anchors: HashMap<(usize, &'a str), usize>,
    /// The number of subschemas with each `$dynamicAnchor`. A `$recursiveAnchor` has an empty name.
    pub dynamic_anchor_counts: HashMap<&'a str, usize>,
    location_bytes: usize,
}

impl Subschema<'_> {
    /// Builds the error for this subschema's `keyword`. `reason` completes a sentence about it.
    pub fn build_error(&self, keyword: &str, reason: &str) -> Error {
        let pointer = text::truncate(self.location.join(keyword).as_str());
        let keyword = text::truncate(keyword);
        let reason = text::truncate(reason);
        let message = format!("payloadSchema has \"{keyword}\" at \"{pointer}\", which {reason}");
        Error::invalid_input("payloadSchema", message)
    }

    /// Builds the error for a constraint that Draft 7 cannot express.
    pub fn build_inexact_error(&self, keyword: &str, cause: &str) -> Error {
        let reason = format!("cannot be converted to Draft 7 exactly: {cause}");
        self.build_error(keyword, &reason)
    }

    /// Returns whether the keywords next to `$ref` have no effect, as Draft 7 specifies.
    pub fn ignores_ref_siblings(&self) -> bool {
        self.dialect == Dialect::Draft7 && self.value["$ref"].is_string()
    }
}

impl<'a> Document<'a> {
    /// Finds the subschemas under the keywords of `root`, and those that only a reference reaches.
    pub fn scan(root: &'a Value) -> Result<Self> {
        let base_uri = uri::from_str(DEFAULT_BASE_URI).map_err(Error::internal)?;
        let mut document = Self::default();
        document.add_subschema(Subschema {
            value: root,
            location: Location::new(),
            dialect: Dialect::Undeclared,
            base_uri: Rc::new(base_uri),
            resource_index: 0,
        })?;

        // The list grows during the loop. A reference that does not resolve is reported later.
        let mut index = 0;
        while let Some(subschema) = document.subschemas.get(index).cloned() {
            for keyword in REFERENCE_KEYWORDS {
                if let Some(reference) = subschema.value[keyword].as_str()
                    && let Ok(Some(target)) = document.resolve_uri(&subschema, reference)
                {
                    document.add_subschema(target)?;
                }
            }
            index += 1;
        }
        Ok(document)
    }

    /// Returns the index of `value` in `subschemas`, or `None` if it is not a subschema.
    pub fn find_index(&self, value: &Value) -> Option<usize> {
        self.indexes_by_address.get(&ptr::from_ref(value)).copied()
    }

    pub fn find_subschema(&self, value: &Value) -> Option<&Subschema<'a>> {
        Some(&self.subschemas[self.find_index(value)?])
    }

    /// Adds `subschema`, which has the context of its parent, and its descendants.
    fn add_subschema(&mut self, mut subschema: Subschema<'a>) -> Result<()> {
        let value = subschema.value;
        let index = self.subschemas.len();
        if self.find_index(value).is_some() {
            return Ok(());
        }
        self.location_bytes +=
            subschema.location.as_str().len() + subschema.base_uri.as_str().len();
        if self.location_bytes > MAX_LOCATION_BYTES {
            return Err(Error::LimitExceeded(format!(
                "The JSON Pointers and base URIs of the subschemas of payloadSchema exceed the \
                 limit of {} MiB in total",
                MAX_LOCATION_BYTES >> 20
            )));
        }
        if index > 0 && !is_schema(value) {
            return Ok(());
        }
        if let Some(dialect_uri) = value["$schema"].as_str() {
            subschema.dialect = parse_dialect(dialect_uri)?;
        }
        self.add_identifiers(&mut subschema, index);
        self.indexes_by_address.insert(value, index);
        self.subschemas.push(subschema.clone());

        for (keyword, member) in iter_members(value) {
            if let Some(container) = get_container(keyword, member) {
                self.add_children(&subschema, keyword, container)?;
            }
        }
        Ok(())
    }

    /// Adds the subschemas under the `keyword` of `parent`.
    fn add_children(
        &mut self,
        parent: &Subschema<'a>,
        keyword: &str,
        container: Container,
    ) -> Result<()> {
        let location = parent.location.join(keyword);
        let mut add_child = |value, location| {
            self.add_subschema(Subschema {
                value,
                location,
                ..parent.clone()
            })
        };
        match container {
            Container::Single => add_child(&parent.value[keyword], location)?,
            Container::Array => {
                for (index, item) in get_elements(parent.value, keyword).iter().enumerate() {
                    add_child(item, location.join(index))?;
                }
            }
            Container::Map => {
                for (name, member) in iter_members(&parent.value[keyword]) {
                    add_child(member, location.join(name))?;
                }
            }
        }
        Ok(())
    }

    /// Records the `$id` and anchors of `subschema`, and applies the `$id` to its base URI.
    fn add_identifiers(&mut self, subschema: &mut Subschema<'a>, index: usize) {
        let value = subschema.value;
        let mut id = value["$id"].as_str().unwrap_or_default();
        if subschema.ignores_ref_siblings() {
            id = "";
        }
        let (id_path, id_fragment) = id.split_once('#').unwrap_or((id, ""));
        if !id_path.is_empty()
            && let Ok(base_uri) = uri::resolve_against(&Uri::borrow(&subschema.base_uri), id_path)
        {
            subschema.base_uri = Rc::new(base_uri);
            subschema.resource_index = index;
        }
        if subschema.resource_index == index {
            let base_uri = subschema.base_uri.to_string();
            self.resources.entry(base_uri).or_default().push(index);
        }

        let dynamic_anchor = value["$dynamicAnchor"].as_str();
        let anchors = [Some(id_fragment), value["$anchor"].as_str(), dynamic_anchor];
        for name in anchors.into_iter().flatten() {
            if !name.is_empty() {
                self.anchors.insert((subschema.resource_index, name), index);
            }
        }
        let recursive_anchor = (value["$recursiveAnchor"] == true).then_some("");
        for name in dynamic_anchor.into_iter().chain(recursive_anchor) {
            *self.dynamic_anchor_counts.entry(name).or_default() += 1;
        }
    }
}

fn parse_dialect(uri: &str) -> Result<Dialect> {
    if is_meta_schema(uri) {
        return Ok(Dialect::Draft7);
    }
    let (_, path) = uri.split_once("://").unwrap_or_default();
    match path.trim_end_matches('#') {
        "json-schema.org/draft/2019-09/schema" => Ok(Dialect::Draft2019),
        "json-schema.org/draft/2020-12/schema" | "spec.openapis.org/oas/3.1/dialect/base" => {
            Ok(Dialect::Draft2020)
        }
        _ => Err(build_schema_error(&format!(
            "must be Draft 7, 2019-09 or 2020-12, but its $schema is {uri}"
        ))),
    }
}
