//! Flattens a schema into a map of declarations, so that two schemas can be compared key by key.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, ensure};
use apollo_compiler::Schema;
use apollo_compiler::ast::{DirectiveDefinition, FieldDefinition, InputValueDefinition};
use apollo_compiler::schema::{EnumValueDefinition, ExtendedType};

use super::signature::Signature;

/// These are ignored, because GraphQL libraries declare them differently or not at all.
const BUILT_IN_DIRECTIVES: [&str; 7] = [
    "skip",
    "include",
    "deprecated",
    "specifiedBy",
    "oneOf",
    "defer",
    "stream",
];

/// Everything that a schema declares.
#[derive(Default)]
pub struct Declarations {
    /// The keys are schema coordinates, such as `Workspace.tokens(limit:)`.
    pub(super) by_coordinate: BTreeMap<String, Declaration>,
}

/// One type, field, argument, enum value, union member, implemented interface or directive.
pub(super) struct Declaration {
    /// The coordinate of the enclosing declaration.
    pub parent: Option<String>,
    pub signature: Signature,
    pub is_deprecated: bool,
}

impl Declarations {
    /// Parses a schema. `source_name` is the file name or URL to show in error messages.
    pub fn parse(sdl: &str, source_name: &str) -> Result<Self> {
        let schema = Schema::parse(sdl, source_name).map_err(|invalid| {
            anyhow!("{source_name} is not a GraphQL schema\n{}", invalid.errors)
        })?;
        ensure!(
            schema.schema_definition.query.is_some(),
            "{source_name} is not a GraphQL schema: it has no Query type"
        );

        let mut declarations = Self::default();
        for (operation_type, type_name) in schema.schema_definition.iter_root_operations() {
            let coordinate = format!("the {} root", operation_type.name());
            declarations.add_exact(None, coordinate, type_name);
        }
        for (name, definition) in &schema.types {
            if !definition.is_built_in() {
                declarations.add_type(name, definition);
            }
        }
        for (name, directive) in &schema.directive_definitions {
            if !BUILT_IN_DIRECTIVES.contains(&name.as_str()) {
                declarations.add_directive(directive);
            }
        }
        Ok(declarations)
    }

    /// Adds a type and its members.
    fn add_type(&mut self, name: &str, definition: &ExtendedType) {
        self.add_exact(None, name.to_owned(), describe_kind(definition));
        match definition {
            ExtendedType::Scalar(_) => {}
            ExtendedType::Object(object) => {
                for interface_name in &object.implements_interfaces {
                    self.add_implemented_interface(name, interface_name);
                }
                for field in object.fields.values() {
                    self.add_output_field(name, field);
                }
            }
            ExtendedType::Interface(interface) => {
                for interface_name in &interface.implements_interfaces {
                    self.add_implemented_interface(name, interface_name);
                }
                for field in interface.fields.values() {
                    self.add_output_field(name, field);
                }
            }
            ExtendedType::Union(union_type) => {
                for member in &union_type.members {
                    self.add_exact(Some(name), format!("{name} = {member}"), "a member");
                }
            }
            ExtendedType::Enum(enum_type) => {
                for value in enum_type.values.values() {
                    self.add_enum_value(name, value);
                }
            }
            ExtendedType::InputObject(input_object) => {
                for field in input_object.fields.values() {
                    self.add_input(name, format!("{name}.{}", field.name), field);
                }
            }
        }
    }

    fn add_directive(&mut self, directive: &DirectiveDefinition) {
        let coordinate = format!("@{}", directive.name);
        for argument in &directive.arguments {
            self.add_argument(&coordinate, argument);
        }
        let locations: BTreeSet<_> = directive
            .locations
            .iter()
            .map(|location| location.name())
            .collect();
        self.add_exact(None, coordinate, &format!("a directive on {locations:?}"));
    }

    fn add_implemented_interface(&mut self, type_name: &str, interface_name: &str) {
        let coordinate = format!("{type_name} implements {interface_name}");
        self.add_exact(Some(type_name), coordinate, "an interface");
    }

    fn add_output_field(&mut self, type_name: &str, field: &FieldDefinition) {
        let coordinate = format!("{type_name}.{}", field.name);
        for argument in &field.arguments {
            self.add_argument(&coordinate, argument);
        }
        let declaration = Declaration {
            parent: Some(type_name.to_owned()),
            signature: Signature::Output(field.ty.clone()),
            is_deprecated: field.directives.has("deprecated"),
        };
        self.by_coordinate.insert(coordinate, declaration);
    }

    fn add_enum_value(&mut self, type_name: &str, definition: &EnumValueDefinition) {
        let coordinate = format!("{type_name}.{}", definition.value);
        let declaration = Declaration {
            parent: Some(type_name.to_owned()),
            signature: Signature::Exact("a value".to_owned()),
            is_deprecated: definition.directives.has("deprecated"),
        };
        self.by_coordinate.insert(coordinate, declaration);
    }

    fn add_argument(&mut self, parent: &str, argument: &InputValueDefinition) {
        self.add_input(parent, format!("{parent}({}:)", argument.name), argument);
    }

    /// Adds an argument or a field of an input type.
    fn add_input(&mut self, parent: &str, coordinate: String, input: &InputValueDefinition) {
        let default = input
            .default_value
            .as_ref()
            .map(|value| value.serialize().no_indent().to_string());
        let declaration = Declaration {
            parent: Some(parent.to_owned()),
            signature: Signature::Input {
                value_type: (*input.ty).clone(),
                default,
            },
            is_deprecated: input.directives.has("deprecated"),
        };
        self.by_coordinate.insert(coordinate, declaration);
    }

    /// Adds a declaration that has a [`Signature::Exact`] and cannot be deprecated.
    fn add_exact(&mut self, parent: Option<&str>, coordinate: String, text: &str) {
        let declaration = Declaration {
            parent: parent.map(str::to_owned),
            signature: Signature::Exact(text.to_owned()),
            is_deprecated: false,
        };
        self.by_coordinate.insert(coordinate, declaration);
    }
}

fn describe_kind(definition: &ExtendedType) -> &'static str {
    match definition {
        ExtendedType::Scalar(_) => "a scalar",
        ExtendedType::Object(_) => "an object type",
        ExtendedType::Interface(_) => "an interface",
        ExtendedType::Union(_) => "a union",
        ExtendedType::Enum(_) => "an enum",
        ExtendedType::InputObject(_) => "an input type",
    }
}
