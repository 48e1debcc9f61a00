//! Converts collected fields to the document that async-graphql executes.
//!
//! Variables are replaced by their values, so the document declares none.

use std::collections::HashMap;

use apollo_compiler::ast::Value;
use apollo_compiler::executable::{Operation, OperationType};
use apollo_compiler::response::JsonMap;
use async_graphql::indexmap::IndexMap;
use async_graphql::parser::types as output;
use async_graphql::{Name, Pos, Positioned, Value as ConstValue};

use super::collection::{CollectedField, CollectedObject};
use super::positions::PositionTable;
use super::rejection::{self, Rejection};

/// Converts one operation, with the variables of one request.
pub struct Converter<'a> {
    pub positions: &'a PositionTable,
    pub variables: &'a JsonMap,
}

impl Converter<'_> {
    /// Returns a document with one anonymous operation, which selects the fields of `root`.
    pub fn convert_operation(
        &self,
        operation: &Operation,
        root: &CollectedObject<'_>,
    ) -> Result<output::ExecutableDocument, Rejection> {
        let operation_type = match operation.operation_type {
            OperationType::Query => output::OperationType::Query,
            OperationType::Mutation => output::OperationType::Mutation,
            OperationType::Subscription => output::OperationType::Subscription,
        };
        let position = Pos { line: 1, column: 1 };
        let definition = output::OperationDefinition {
            ty: operation_type,
            variable_definitions: Vec::new(),
            directives: Vec::new(),
            selection_set: Positioned::new(self.convert_object(root)?, position),
        };
        Ok(output::ExecutableDocument {
            operations: output::DocumentOperations::Single(Positioned::new(definition, position)),
            fragments: HashMap::new(),
        })
    }

    fn convert_object(
        &self,
        object: &CollectedObject<'_>,
    ) -> Result<output::SelectionSet, Rejection> {
        let mut items = Vec::with_capacity(object.fields.len());
        for collected in &object.fields {
            let field = self.convert_field(collected)?;
            let position = field.pos;
            items.push(Positioned::new(output::Selection::Field(field), position));
        }
        Ok(output::SelectionSet { items })
    }

    fn convert_field(
        &self,
        collected: &CollectedField<'_>,
    ) -> Result<Positioned<output::Field>, Rejection> {
        let field = collected.field;
        let position = self.positions.get_position(field.response_key().location());

        let mut arguments = Vec::with_capacity(field.arguments.len());
        for argument in &field.arguments {
            if let Some(value) = self.convert_value(&argument.value)? {
                let value_position = self.positions.get_position(argument.value.location());
                arguments.push((
                    convert_name(&argument.name, value_position),
                    Positioned::new(value.into_value(), value_position),
                ));
            }
        }

        let selection_set = self.convert_subselections(collected, position)?;
        let converted = output::Field {
            alias: field
                .alias
                .as_ref()
                .map(|alias| convert_name(alias, position)),
            name: convert_name(&field.name, position),
            arguments,
            directives: Vec::new(),
            selection_set: Positioned::new(selection_set, position),
        };
        Ok(Positioned::new(converted, position))
    }

    /// Returns the fields of an object, or one inline fragment for each member of an abstract type.
    fn convert_subselections(
        &self,
        collected: &CollectedField<'_>,
        position: Pos,
    ) -> Result<output::SelectionSet, Rejection> {
        if let [object] = collected.possible_objects.as_slice()
            && object.type_name == collected.field.ty().inner_named_type()
        {
            return self.convert_object(object);
        }

        let mut items = Vec::new();
        for object in &collected.possible_objects {
            let type_condition = output::TypeCondition {
                on: convert_name(object.type_name, position),
            };
            let fragment = output::InlineFragment {
                type_condition: Some(Positioned::new(type_condition, position)),
                directives: Vec::new(),
                selection_set: Positioned::new(self.convert_object(object)?, position),
            };
            let selection = output::Selection::InlineFragment(Positioned::new(fragment, position));
            items.push(Positioned::new(selection, position));
        }
        Ok(output::SelectionSet { items })
    }

    /// Returns `None` for a variable that the request omits.
    fn convert_value(&self, value: &Value) -> Result<Option<ConstValue>, Rejection> {
        let converted = match value {
            Value::Variable(name) => return self.convert_variable(name),
            Value::Null => ConstValue::Null,
            Value::Boolean(boolean) => ConstValue::Boolean(*boolean),
            Value::Int(number) => parse_number(number.as_str())?,
            Value::Float(number) => parse_number(number.as_str())?,
            Value::String(text) => ConstValue::String(text.clone()),
            Value::Enum(name) => ConstValue::Enum(Name::new(name)),
            Value::List(items) => {
                let mut list = Vec::with_capacity(items.len());
                for item in items {
                    list.push(self.convert_value(item)?.unwrap_or(ConstValue::Null));
                }
                ConstValue::List(list)
            }
            Value::Object(fields) => {
                let mut object = IndexMap::with_capacity(fields.len());
                for (name, field_value) in fields {
                    if let Some(field_value) = self.convert_value(field_value)? {
                        object.insert(Name::new(name), field_value);
                    }
                }
                ConstValue::Object(object)
            }
        };
        Ok(Some(converted))
    }

    fn convert_variable(&self, name: &str) -> Result<Option<ConstValue>, Rejection> {
        let Some(value) = self.variables.get(name) else {
            return Ok(None);
        };
        let converted = async_graphql::to_value(value)
            .map_err(|error| rejection::from_invalid_input("variables", error))?;
        Ok(Some(converted))
    }
}

fn convert_name(name: &str, position: Pos) -> Positioned<Name> {
    Positioned::new(Name::new(name), position)
}

fn parse_number(text: &str) -> Result<ConstValue, Rejection> {
    let number = text.parse().map_err(|_| {
        rejection::from_invalid_input("query", format!("Number is out of range: {text}"))
    })?;
    Ok(ConstValue::Number(number))
}
