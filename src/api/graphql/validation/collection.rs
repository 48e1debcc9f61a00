//! Collects the fields of an operation, as in the GraphQL specification's `CollectFields`.
//!
//! async-graphql omits this step: it resolves a repeated field once for each occurrence, and drops
//! a fragment on a union inside a fragment on one of its members. The collected form has no
//! fragments, directives or repeated response keys, so async-graphql executes it correctly.

use apollo_compiler::ast::{DirectiveList, Value};
use apollo_compiler::collections::IndexMap;
use apollo_compiler::executable::{Field, Operation, Selection, SelectionSet};
use apollo_compiler::response::{JsonMap, JsonValue};
use apollo_compiler::schema::ExtendedType;
use apollo_compiler::{ExecutableDocument, Name, Schema};

use super::size;
use crate::error::Result;

/// The fields to resolve on an object of one concrete type.
pub struct CollectedObject<'a> {
    pub type_name: &'a Name,
    /// One field for each response key, in the order of their first occurrences.
    pub fields: Vec<CollectedField<'a>>,
}

/// All occurrences of one response key, merged.
pub struct CollectedField<'a> {
    /// The first occurrence. Validation ensures that the others have the same name and arguments.
    pub field: &'a Field,
    /// The merged selections for each concrete type that the field can return. Empty for a leaf.
    pub possible_objects: Vec<CollectedObject<'a>>,
}

impl CollectedObject<'_> {
    /// Returns whether the response can contain one value many times: through an alias, or through
    /// an object that the items of a list share. If not, it is no larger than the data it reads.
    pub fn can_repeat_values(&self, is_in_list: bool) -> bool {
        self.fields.iter().any(|collected| {
            let is_list = collected.field.ty().is_list();
            let mut objects = collected.possible_objects.iter();
            collected.field.alias.is_some()
                || objects.any(|object| is_in_list || object.can_repeat_values(is_list))
        })
    }
}

/// The occurrences of each response key in the selections on one object.
type FieldGroups<'a> = IndexMap<&'a Name, Vec<&'a Field>>;

/// Collects the fields of `operation`. `document` must be valid and within the limits of [`size`].
pub fn collect_operation<'a>(
    schema: &'a Schema,
    document: &'a ExecutableDocument,
    operation: &'a Operation,
    variables: &'a JsonMap,
) -> Result<CollectedObject<'a>> {
    let mut collector = FieldCollector {
        schema,
        document,
        variables,
        field_count: 0,
    };
    let mut groups = FieldGroups::default();
    let root_type = operation.object_type();
    collector.group_fields(root_type, &operation.selection_set, &mut groups);
    collector.merge_groups(root_type, groups)
}

struct FieldCollector<'a> {
    schema: &'a Schema,
    document: &'a ExecutableDocument,
    variables: &'a JsonMap,
    field_count: usize,
}

impl<'a> FieldCollector<'a> {
    /// Adds the fields of `selection_set` that apply to the object type `type_name` to `groups`.
    fn group_fields(
        &self,
        type_name: &Name,
        selection_set: &'a SelectionSet,
        groups: &mut FieldGroups<'a>,
    ) {
        for selection in &selection_set.selections {
            if !self.is_included(selection.directives()) {
                continue;
            }
            let fragment_selections = match selection {
                Selection::Field(field) => {
                    groups.entry(field.response_key()).or_default().push(field);
                    continue;
                }
                Selection::InlineFragment(fragment) => &fragment.selection_set,
                Selection::FragmentSpread(spread) => {
                    &self.document.fragments[&spread.fragment_name].selection_set
                }
            };
            let type_condition = &fragment_selections.ty;
            if type_condition == type_name || self.schema.is_subtype(type_condition, type_name) {
                self.group_fields(type_name, fragment_selections, groups);
            }
        }
    }

    /// Turns each group into one field.
    fn merge_groups(
        &mut self,
        type_name: &'a Name,
        groups: FieldGroups<'a>,
    ) -> Result<CollectedObject<'a>> {
        // A selection on an abstract type is repeated for each concrete type, so count again.
        self.field_count += groups.len();
        size::check_selection_count(self.field_count)?;

        let mut fields = Vec::with_capacity(groups.len());
        for occurrences in groups.into_values() {
            fields.push(self.merge_occurrences(&occurrences)?);
        }
        Ok(CollectedObject { type_name, fields })
    }

    fn merge_occurrences(&mut self, occurrences: &[&'a Field]) -> Result<CollectedField<'a>> {
        let field = occurrences[0];
        let mut possible_objects = Vec::new();
        for type_name in self.list_possible_types(field) {
            let mut groups = FieldGroups::default();
            for occurrence in occurrences {
                self.group_fields(type_name, &occurrence.selection_set, &mut groups);
            }
            possible_objects.push(self.merge_groups(type_name, groups)?);
        }
        Ok(CollectedField {
            field,
            possible_objects,
        })
    }

    /// Returns the object types that `field` can return.
    fn list_possible_types(&self, field: &'a Field) -> Vec<&'a Name> {
        if field.selection_set.selections.is_empty() {
            return Vec::new();
        }
        let field_type = field.ty().inner_named_type();
        if self.schema.get_object(field_type).is_some() {
            return vec![field_type];
        }

        let mut type_names = Vec::new();
        for (name, definition) in &self.schema.types {
            let is_object = matches!(definition, ExtendedType::Object(_));
            if is_object && self.schema.is_subtype(field_type, name) {
                type_names.push(name);
            }
        }
        type_names
    }

    /// Applies `@skip` and `@include`.
    fn is_included(&self, directives: &DirectiveList) -> bool {
        let is_skipped = self.evaluate_condition(directives, "skip").unwrap_or(false);
        let is_included = self
            .evaluate_condition(directives, "include")
            .unwrap_or(true);
        is_included && !is_skipped
    }

    /// Returns whether the directive's `if` argument is true, or `None` if there is no directive.
    fn evaluate_condition(&self, directives: &DirectiveList, name: &str) -> Option<bool> {
        let condition = directives.get(name)?.specified_argument_by_name("if")?;
        let value = match condition.as_ref() {
            Value::Variable(variable) => {
                let value = self.variables.get(variable.as_str());
                value.and_then(JsonValue::as_bool)
            }
            literal => literal.to_bool(),
        };
        Some(value == Some(true))
    }
}
