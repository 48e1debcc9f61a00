//! Summarizes a subschema, to tell the alternatives of a union apart without `SubsetChecker`.
//!
//! The summary needs no canonical form, which some valid schemas lack.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;
use std::rc::Rc;

use jsonschema::json::cmp;
use serde_json::Value;

use super::comparison::Comparison;
use super::keywords::{get_array, get_member, get_subschema, has_keyword, iter_members};
use super::value_kind::{ValueKind, iter_value_lists, may_accept_kind};

/// Limits the allowed values that a shape lists. Discriminators have few.
const MAX_VALUES: usize = 100;
/// Limits the levels of required properties that a proof of disjointness descends into.
const MAX_DISJOINTNESS_DEPTH: usize = 3;

/// Facts that hold for every value that a subschema accepts.
#[derive(Default)]
pub struct Shape<'a> {
    pub kinds: Vec<ValueKind>,
    /// A list that contains every valid value, if one is known.
    pub values: Option<Vec<&'a Value>>,
    /// One subschema for each declared property, including those of `allOf`.
    pub properties: BTreeMap<&'a str, &'a Value>,
    required_names: BTreeSet<&'a str>,
}

impl Shape<'_> {
    pub fn shares_kind_with(&self, other: &Self) -> bool {
        self.kinds.iter().any(|kind| other.kinds.contains(kind))
    }

    /// Returns whether every value of a kind that both shapes allow is an object.
    pub fn shares_only_objects_with(&self, other: &Self) -> bool {
        let mut kinds = self.kinds.iter();
        kinds.all(|kind| *kind == ValueKind::Object || !other.kinds.contains(kind))
    }
}

impl<'a> Comparison<'a> {
    /// Returns the cached shape of `schema`.
    pub fn get_shape(&mut self, schema: &'a Value) -> Rc<Shape<'a>> {
        let schema = self.follow_refs(schema);
        if let Some(shape) = self.shapes.get(&ptr::from_ref(schema)) {
            return shape.clone();
        }
        let shape = Rc::new(self.build_shape(schema));
        self.shapes.insert(schema, shape.clone());
        shape
    }

    /// Lists the properties that both shapes limit to lists of values that have none in common.
    pub fn list_discriminators(&mut self, left: &Shape<'a>, right: &Shape<'a>) -> Vec<&'a str> {
        let mut names = Vec::new();
        if !self.charge_shape_steps(left.properties.len()) {
            return names;
        }
        for (name, left_schema) in &left.properties {
            if let Some(right_schema) = right.properties.get(name) {
                let left_property = self.get_shape(left_schema);
                let right_property = self.get_shape(right_schema);
                if self.have_disjoint_values(&left_property, &right_property) {
                    names.push(*name);
                }
            }
        }
        names
    }

    /// Returns whether the shapes of `left` and `right` prove that no value matches both.
    pub fn have_disjoint_shapes(&mut self, left: &'a Value, right: &'a Value) -> bool {
        self.prove_disjoint(left, right, MAX_DISJOINTNESS_DEPTH)
    }

    /// Returns whether `schema` itself rejects every object that has the property `name`.
    pub fn forbids_property(&self, schema: &'a Value, name: &str) -> bool {
        let schema = self.follow_refs(schema);
        let property_schema = match get_member(schema, "properties", name) {
            Some(property_schema) => property_schema,
            None if has_keyword(schema, "patternProperties") => return false,
            None => get_subschema(schema, "additionalProperties"),
        };
        self.follow_refs(property_schema) == false
    }

    /// Returns whether both shapes list their values, and no value is in both lists.
    fn have_disjoint_values(&mut self, left: &Shape, right: &Shape) -> bool {
        let (Some(left_values), Some(right_values)) = (&left.values, &right.values) else {
            return false;
        };
        let is_shared = |value| right_values.iter().any(|other| cmp::equal(value, other));
        self.charge_shape_steps(left_values.len() * right_values.len())
            && !left_values.iter().copied().any(is_shared)
    }

    fn prove_disjoint(&mut self, left: &'a Value, right: &'a Value, depth: usize) -> bool {
        let left_shape = self.get_shape(left);
        let right_shape = self.get_shape(right);
        if !left_shape.shares_kind_with(&right_shape)
            || self.have_disjoint_values(&left_shape, &right_shape)
        {
            return true;
        }
        let name_count = left_shape.required_names.len() + right_shape.required_names.len();
        if depth == 0
            || !left_shape.shares_only_objects_with(&right_shape)
            || !self.charge_shape_steps(name_count)
        {
            return false;
        }

        for name in left_shape.required_names.union(&right_shape.required_names) {
            if self.forbids_property(left, name) || self.forbids_property(right, name) {
                return true;
            }
            if let Some(left_property) = left_shape.properties.get(name)
                && let Some(right_property) = right_shape.properties.get(name)
                && self.prove_disjoint(left_property, right_property, depth - 1)
            {
                return true;
            }
        }
        false
    }

    fn build_shape(&mut self, schema: &'a Value) -> Shape<'a> {
        if schema == false {
            return Shape::default();
        }
        let mut shape = Shape {
            kinds: ValueKind::ALL.to_vec(),
            values: iter_value_lists(schema)
                .find(|values| values.len() <= MAX_VALUES)
                .map(|values| values.iter().collect()),
            properties: iter_members(schema, "properties").collect(),
            required_names: get_array(schema, "required")
                .iter()
                .filter_map(Value::as_str)
                .collect(),
        };
        shape.kinds.retain(|kind| may_accept_kind(schema, *kind));

        for branch in get_array(schema, "allOf") {
            let branch_shape = self.get_shape(branch);
            self.intersect_shape(&mut shape, &branch_shape);
        }
        for keyword in ["anyOf", "oneOf"] {
            if has_keyword(schema, keyword) {
                let union_shape = self.build_union_shape(get_array(schema, keyword));
                self.intersect_shape(&mut shape, &union_shape);
            }
        }
        shape
    }

    /// Adds the facts of `other` to `shape`.
    fn intersect_shape(&mut self, shape: &mut Shape<'a>, other: &Shape<'a>) {
        shape.kinds.retain(|kind| other.kinds.contains(kind));
        if shape.values.is_none() {
            shape.values.clone_from(&other.values);
        }
        if !self.charge_shape_steps(other.properties.len() + other.required_names.len()) {
            return;
        }
        shape.required_names.extend(&other.required_names);
        for (name, other_schema) in &other.properties {
            let schema = shape.properties.entry(name).or_insert(other_schema);
            if *schema == true {
                *schema = other_schema;
            }
        }
    }

    /// Builds a shape with the kinds and values of any of `branches`.
    fn build_union_shape(&mut self, branches: &'a [Value]) -> Shape<'a> {
        let mut shape = Shape {
            values: Some(Vec::new()),
            ..Shape::default()
        };
        for branch in branches {
            let branch_shape = self.get_shape(branch);
            for kind in &branch_shape.kinds {
                if !shape.kinds.contains(kind) {
                    shape.kinds.push(*kind);
                }
            }
            match (&mut shape.values, &branch_shape.values) {
                (Some(values), Some(added)) if values.len() + added.len() <= MAX_VALUES => {
                    values.extend(added);
                }
                _ => shape.values = None,
            }
        }
        shape
    }
}
