//! The part of a declaration that clients depend on, and the rules for changing it.

use std::fmt;

use apollo_compiler::ast::Type;

/// What a declaration declares, apart from its name and deprecation.
#[derive(PartialEq)]
pub enum Signature {
    /// A declaration for which every change is breaking, such as the kind of a type. The text is
    /// compared for equality, and printed in the report.
    Exact(String),
    /// A field of an object type or interface.
    Output(Type),
    /// An argument, or a field of an input type.
    Input {
        value_type: Type,
        default: Option<String>,
    },
}

impl Signature {
    /// Returns whether this is an input that clients must supply.
    pub fn is_required_input(&self) -> bool {
        matches!(self, Self::Input { value_type, default: None } if value_type.is_non_null())
    }

    /// Returns whether existing clients still work after this signature changes to `new`.
    ///
    /// An output may become non-null, and an input may become nullable. An existing default must
    /// not change, because clients can rely on it.
    pub fn can_change_to(&self, new: &Self) -> bool {
        match (self, new) {
            (Self::Output(old_type), Self::Output(new_type)) => new_type.is_assignable_to(old_type),
            (
                Self::Input {
                    value_type: old_type,
                    default: old_default,
                },
                Self::Input {
                    value_type: new_type,
                    default: new_default,
                },
            ) => {
                let preserves_default = old_default.is_none() || old_default == new_default;
                preserves_default && old_type.is_assignable_to(new_type)
            }
            _ => false,
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(text) => formatter.write_str(text),
            Self::Output(value_type) => write!(formatter, "`{value_type}`"),
            Self::Input {
                value_type,
                default,
            } => match default {
                Some(default) => write!(formatter, "`{value_type} = {default}`"),
                None => write!(formatter, "`{value_type}`"),
            },
        }
    }
}
