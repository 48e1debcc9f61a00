//! Copies a schema, and all that its `$ref`s reach, into one self-contained schema.

use std::collections::{HashMap, VecDeque};
use std::ptr;

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::documents::{DocumentStore, Target};
use super::scopes::split_fragment;
use crate::catalog::openapi::{DRAFT7_PREFIX, NameAllocator};
use crate::catalog::schema::is_meta_schema;
use crate::catalog::size::SizeBudget;
use crate::catalog::subschemas::{DEFINITION_KEYWORDS, list_subschemas, map_subschemas};

/// These keywords identify a schema in its file. In a bundle, every `$ref` is a JSON Pointer.
const IDENTIFIER_KEYWORDS: [&str; 2] = ["$id", "$anchor"];
/// The targets of these keywords depend on the file boundaries, which bundling removes.
const DYNAMIC_KEYWORDS: [&str; 2] = ["$dynamicRef", "$recursiveRef"];
const MAX_NAME_CHARS: usize = 64;

struct Bundler<'a, 'store> {
    store: &'store mut DocumentStore<'a>,
    /// The `$ref` of each target in the bundle, by the target's address.
    references: HashMap<*const Value, String>,
    /// The targets that are not copied yet, with their names in `definitions`.
    pending_targets: VecDeque<(String, Target<'a>)>,
    names: NameAllocator,
}

/// Returns whether any `$ref` in `schema` refers to another file.
pub fn has_external_reference(store: &DocumentStore, schema: &Value) -> bool {
    let Some(members) = schema.as_object() else {
        return false;
    };
    if let Some(reference) = get_reference(schema)
        && !store.is_local_reference(schema, reference)
    {
        return true;
    }
    members
        .iter()
        .flat_map(|(keyword, value)| list_subschemas(keyword, value))
        .any(|subschema| has_external_reference(store, subschema))
}

/// Returns a copy of `schema` whose `definitions` are exactly the schemas that it reaches.
pub fn bundle_schema<'a>(store: &mut DocumentStore<'a>, schema: &'a Value) -> Result<Value> {
    let root = find_root(store, schema)?;
    let mut bundler = Bundler {
        store,
        references: HashMap::from([(ptr::from_ref(root.value), "#".to_owned())]),
        pending_targets: VecDeque::new(),
        names: NameAllocator::default(),
    };
    let mut bundle = bundler.copy_target(&root, None)?;
    let root_dialect = root.value["$schema"].as_str().or(root.dialect);

    // Targets can contain one another, so their copies can be larger than the files.
    let mut budget = SizeBudget::default();
    while let Some((name, target)) = bundler.pending_targets.pop_front() {
        let copy = bundler.copy_target(&target, root_dialect)?;
        budget.charge_value(&copy)?;
        bundle["definitions"][name] = copy;
    }
    Ok(bundle)
}

/// Returns the target of a schema that is only a `$ref`, so that its properties are at the top of
/// the bundle. Returns any other schema unchanged.
fn find_root<'a>(store: &mut DocumentStore<'a>, schema: &'a Value) -> Result<Target<'a>> {
    let has_one_keyword = schema.as_object().is_some_and(|members| members.len() == 1);
    match get_reference(schema) {
        Some(reference) if has_one_keyword => store.resolve(schema, reference),
        _ => Ok(Target {
            value: schema,
            dialect: store.get_dialect(schema),
        }),
    }
}

impl<'a> Bundler<'a, '_> {
    /// Copies `target`, with its file's `$schema` unless that is `inherited_dialect`.
    fn copy_target(
        &mut self,
        target: &Target<'a>,
        inherited_dialect: Option<&str>,
    ) -> Result<Value> {
        let mut copy = self.copy_schema(target.value)?;
        let dialect = target.value["$schema"].as_str().or(target.dialect);
        if let Value::Object(members) = &mut copy
            && let Some(dialect) = dialect
        {
            members.shift_remove("$schema");
            if inherited_dialect != Some(dialect) {
                members.shift_insert(0, "$schema".into(), dialect.into());
            }
        }
        Ok(copy)
    }

    /// Copies `schema` without its definitions and identifiers, and rewrites its `$ref`s.
    fn copy_schema(&mut self, schema: &'a Value) -> Result<Value> {
        let Some(members) = schema.as_object() else {
            return Ok(schema.clone());
        };

        let mut copy = Map::with_capacity(members.len());
        for (keyword, value) in members {
            let keyword = keyword.as_str();
            ensure!(
                !DYNAMIC_KEYWORDS.contains(&keyword),
                "{keyword} is not supported in a schema that is bundled: use $ref"
            );
            if IDENTIFIER_KEYWORDS.contains(&keyword)
                || DEFINITION_KEYWORDS.contains(&keyword)
                || keyword.starts_with(DRAFT7_PREFIX)
            {
                continue;
            }
            let value = match get_reference(schema) {
                Some(reference) if keyword == "$ref" => self.add_target(schema, reference)?.into(),
                _ => map_subschemas(keyword, value, |subschema| self.copy_schema(subschema))?,
            };
            copy.insert(keyword.to_owned(), value);
        }
        Ok(copy.into())
    }

    /// Adds the target of `reference` to the bundle, and returns its new `$ref`.
    fn add_target(&mut self, referrer: &Value, reference: &str) -> Result<String> {
        let target = self.store.resolve(referrer, reference)?;
        if let Some(existing) = self.references.get(&ptr::from_ref(target.value)) {
            return Ok(existing.clone());
        }

        let name = self.names.allocate(derive_name(reference));
        let new_reference = format!("#/definitions/{name}");
        self.references.insert(target.value, new_reference.clone());
        self.pending_targets.push_back((name, target));
        Ok(new_reference)
    }
}

/// Returns the `$ref` of `schema`, unless it refers to Draft 7's meta-schema, which is built in.
fn get_reference(schema: &Value) -> Option<&str> {
    let reference = schema["$ref"].as_str()?;
    let (location, _) = split_fragment(reference);
    (!is_meta_schema(location)).then_some(reference)
}

/// Derives a name that needs no escaping from the last segment of a pointer, or from a file name.
fn derive_name(reference: &str) -> String {
    let reference = percent_decode_str(reference).decode_utf8_lossy();
    let (location, fragment) = split_fragment(&reference);
    let name = if fragment.is_empty() {
        let file_name = location.rsplit('/').next().unwrap_or_default();
        file_name.split('.').next().unwrap_or_default()
    } else {
        fragment.rsplit('/').next().unwrap_or_default()
    };
    if name.is_empty() {
        return "schema".to_owned();
    }
    let name: String = name.chars().take(MAX_NAME_CHARS).collect();
    name.replace(
        |character: char| !character.is_ascii_alphanumeric() && character != '-',
        "_",
    )
}
