//! Builds the Draft 7 form of each subschema, and points each reference at its converted target.
//!
//! The rules for individual keywords are in `scalars`, `objects`, `arrays` and `nullable`.

use std::collections::{BTreeMap, HashMap};
use std::ptr;

use jsonschema::paths::Location;
use jsonschema::uri;
use serde_json::{Map, Value, json};

use super::document::{Document, Subschema};
use super::keywords::{ANCHOR_KEYWORDS, Container, get_container, is_constraint, iter_members};
use super::references::Target;
use super::{nullable, scalars};
use crate::catalog::schema::{MAX_SCHEMA_BYTES, build_size_error};
use crate::error::Result;

const DRAFT_7_URI: &str = "http://json-schema.org/draft-07/schema#";

/// The keywords of one converted subschema.
pub struct Output {
    pub keywords: Map<String, Value>,
    /// The location of the subschema in the converted document.
    pub location: Location,
}

/// The state of the conversion of one document.
pub struct Writer<'a> {
    pub document: &'a Document<'a>,
    /// The location of each written subschema in the converted document.
    locations: HashMap<*const Value, Location>,
    /// The referenced subschemas that had no location at the time, by original JSON Pointer.
    pending_targets: BTreeMap<&'a str, &'a Value>,
    /// The subschemas that moved to the root's `definitions`, with their names there.
    moved_targets: Vec<(String, &'a Value)>,
    /// The total length of the written references, which can exceed that of the input many times.
    reference_bytes: usize,
    /// The work that `evaluation` has done.
    pub evaluation_steps: usize,
}

/// Builds the Draft 7 form of `document`, whose root is an object.
pub fn write_document(document: &Document) -> Result<Value> {
    let mut writer = Writer {
        document,
        locations: HashMap::new(),
        pending_targets: BTreeMap::new(),
        moved_targets: Vec::new(),
        reference_bytes: 0,
        evaluation_steps: 0,
    };
    // The first pass finds the locations, which the second needs for forward references.
    let first_pass = writer.write_root()?;
    writer.move_pending_targets(&first_pass)?;
    writer.reference_bytes = 0;
    writer.evaluation_steps = 0;
    writer.write_root()
}

impl Output {
    /// Returns the location of the branch that `push_conjunct` adds next.
    pub fn locate_next_conjunct(&self) -> Location {
        let branches = self.keywords.get("allOf").and_then(Value::as_array);
        let index = branches.map_or(0, Vec::len);
        self.location.join("allOf").join(index)
    }

    /// Adds `schema` to `allOf`.
    pub fn push_conjunct(&mut self, schema: Value) {
        let branches = self.keywords.entry("allOf").or_insert_with(|| json!([]));
        let branches = branches.as_array_mut().expect("allOf was checked");
        branches.push(schema);
    }

    /// Returns the members of the object-valued `keyword`, which is added if it is absent.
    pub fn get_members_mut(&mut self, keyword: &str) -> &mut Map<String, Value> {
        let members = self.keywords.entry(keyword).or_insert_with(|| json!({}));
        members.as_object_mut().expect("the keyword was checked")
    }
}

impl<'a> Writer<'a> {
    /// Converts `value` for `location`. A value that is not a schema is copied, so that Draft 7's
    /// meta-schema reports it.
    pub fn write_schema(&mut self, value: &'a Value, location: Location) -> Result<Value> {
        self.locations.insert(value, location.clone());
        let Some(source) = self.document.find_subschema(value) else {
            return Ok(value.clone());
        };
        if !value.is_object() {
            return Ok(value.clone());
        }

        let mut output = Output {
            keywords: Map::new(),
            location,
        };
        if nullable::needs_null_alternative(value) {
            let mut branch = Output {
                keywords: Map::new(),
                location: output.location.join("anyOf").join(0),
            };
            self.write_annotations(source, &mut output)?;
            self.write_constraints(source, &mut branch)?;
            let branches = json!([branch.keywords, { "type": "null" }]);
            output.keywords.insert("anyOf".into(), branches);
        } else {
            self.write_annotations(source, &mut output)?;
            self.write_constraints(source, &mut output)?;
            nullable::extend_type_with_null(value, &mut output);
        }
        Ok(restore_keyword_order(value, output.keywords))
    }

    /// Converts the subschemas that `container` holds in `value`.
    pub fn write_container(
        &mut self,
        container: Container,
        value: &'a Value,
        location: Location,
    ) -> Result<Value> {
        match container {
            Container::Single => self.write_schema(value, location),
            Container::Array => {
                let mut schemas = Vec::new();
                for (index, item) in value.as_array().into_iter().flatten().enumerate() {
                    schemas.push(self.write_schema(item, location.join(index))?);
                }
                Ok(Value::Array(schemas))
            }
            Container::Map => {
                let mut schemas = Map::new();
                for (name, member) in iter_members(value) {
                    let schema = self.write_schema(member, location.join(name))?;
                    schemas.insert(name.to_owned(), schema);
                }
                Ok(Value::Object(schemas))
            }
        }
    }

    /// Builds a schema that refers to the converted `target`.
    pub fn build_reference(&mut self, target: &'a Value) -> Result<Value> {
        Ok(json!({ "$ref": self.build_reference_uri(target)? }))
    }

    fn build_reference_uri(&mut self, target: &'a Value) -> Result<String> {
        let Some(location) = self.locations.get(&ptr::from_ref(target)) else {
            if let Some(subschema) = self.document.find_subschema(target) {
                self.pending_targets
                    .insert(subschema.location.as_str(), target);
            }
            return Ok(String::new());
        };
        let reference = uri::pointer_reference(location.as_str());
        self.reference_bytes += reference.len();
        if self.reference_bytes > MAX_SCHEMA_BYTES {
            return Err(build_size_error());
        }
        Ok(reference)
    }

    fn write_root(&mut self) -> Result<Value> {
        let root = self.document.subschemas[0].value;
        let mut output = Output {
            keywords: Map::new(),
            location: Location::new(),
        };
        output.keywords.insert("$schema".into(), DRAFT_7_URI.into());
        if let Some(id) = root.get("$id") {
            output.keywords.insert("$id".into(), id.clone());
        }
        if let Value::Object(keywords) = self.write_schema(root, Location::new())? {
            output.keywords.extend(keywords);
        }
        for (name, target) in self.moved_targets.clone() {
            let schema =
                self.write_schema(target, Location::new().join("definitions").join(&name))?;
            output.get_members_mut("definitions").insert(name, schema);
        }
        Ok(Value::Object(output.keywords))
    }

    /// Moves to the root's `definitions` each referenced subschema that has no location: one under
    /// an unknown keyword, such as `components`, or under a keyword that conversion removes.
    fn move_pending_targets(&mut self, first_pass: &Value) -> Result<()> {
        while let Some((_, target)) = self.pending_targets.pop_first() {
            if self.locations.contains_key(&ptr::from_ref(target)) {
                continue;
            }
            let name = format!("moved{}", self.moved_targets.len() + 1);
            let name = find_unused_name(name, |name| first_pass["definitions"].get(name).is_some());
            self.write_schema(target, Location::new().join("definitions").join(&name))?;
            self.moved_targets.push((name, target));
        }
        Ok(())
    }

    /// Writes the keywords that do not constrain a value. Identifiers are dropped, because every
    /// reference becomes a JSON Pointer.
    fn write_annotations(&mut self, source: &Subschema<'a>, output: &mut Output) -> Result<()> {
        for (keyword, value) in iter_members(source.value) {
            let converted = match keyword {
                "$schema" | "$id" | "$vocabulary" | "$defs" | "definitions" => continue,
                _ if is_constraint(keyword) || ANCHOR_KEYWORDS.contains(&keyword) => continue,
                "contentSchema" => self.write_schema(value, output.location.join(keyword))?,
                "discriminator" => self.write_discriminator(source, value)?,
                _ => value.clone(),
            };
            output.keywords.insert(keyword.to_owned(), converted);
        }

        for keyword in ["definitions", "$defs"] {
            for (name, definition) in iter_members(&source.value[keyword]) {
                let location = output.location.join("definitions");
                let definitions = output.get_members_mut("definitions");
                let name = find_unused_name(name.to_owned(), |name| definitions.contains_key(name));
                let schema = self.write_schema(definition, location.join(&name))?;
                definitions.insert(name, schema);
            }
        }
        Ok(())
    }

    /// Updates the references in the `mapping` of OpenAPI's `discriminator`.
    fn write_discriminator(&mut self, source: &Subschema<'a>, value: &Value) -> Result<Value> {
        let mut discriminator = value.clone();
        for (name, reference) in iter_members(&value["mapping"]) {
            if let Some(reference) = reference.as_str()
                && let Ok(Some(target)) = self.document.resolve_uri(source, reference)
                && self.document.find_index(target.value).is_some()
            {
                discriminator["mapping"][name] = self.build_reference_uri(target.value)?.into();
            }
        }
        Ok(discriminator)
    }

    fn write_constraints(&mut self, source: &'a Subschema<'a>, output: &mut Output) -> Result<()> {
        if source.ignores_ref_siblings() {
            return self.write_references(source, output);
        }
        // `allOf` is first, because the other rules append to it.
        for keyword in ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"] {
            self.write_keyword(source, keyword, output)?;
        }
        scalars::write_scalar_keywords(source, output)?;
        self.write_object_keywords(source, output)?;
        self.write_array_keywords(source, output)?;
        self.write_references(source, output)
    }

    /// Writes `keyword`, if `source` has it, under the same name and with its subschemas converted.
    pub fn write_keyword(
        &mut self,
        source: &Subschema<'a>,
        keyword: &str,
        output: &mut Output,
    ) -> Result<()> {
        let Some(value) = source.value.get(keyword) else {
            return Ok(());
        };
        let converted = match get_container(keyword, value) {
            Some(container) => {
                self.write_container(container, value, output.location.join(keyword))?
            }
            None => value.clone(),
        };
        output.keywords.insert(keyword.to_owned(), converted);
        Ok(())
    }

    /// Writes the references. Draft 7 ignores the siblings of `$ref`, so one that has constraining
    /// siblings moves into `allOf`.
    fn write_references(&mut self, source: &Subschema<'a>, output: &mut Output) -> Result<()> {
        let targets = self.document.list_targets(source)?;
        let has_siblings =
            targets.len() > 1 || output.keywords.keys().any(|key| is_constraint(key));
        for target in targets {
            let reference = match target {
                Target::Local(schema) => self.build_reference_uri(schema)?,
                Target::MetaSchema(reference) => reference.to_owned(),
            };
            if has_siblings {
                output.push_conjunct(json!({ "$ref": reference }));
            } else {
                output.keywords.insert("$ref".into(), reference.into());
            }
        }
        Ok(())
    }
}

/// Returns `name`, with underscores appended until `is_used` is false for it.
fn find_unused_name(mut name: String, is_used: impl Fn(&str) -> bool) -> String {
    while is_used(&name) {
        name.push('_');
    }
    name
}

/// Orders `keywords` as in `original`, followed by those that conversion added.
fn restore_keyword_order(original: &Value, keywords: Map<String, Value>) -> Value {
    let mut ordered = Map::new();
    for (keyword, _) in iter_members(original) {
        if keywords.contains_key(keyword) {
            ordered.insert(keyword.to_owned(), Value::Null);
        }
    }
    // Replacing a value keeps the position of its key.
    ordered.extend(keywords);
    Value::Object(ordered)
}
