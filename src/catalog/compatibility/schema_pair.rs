//! The two subschemas that one step of the comparison operates on.

use serde_json::Value;

use super::keywords::get_subschema;
use super::value_kind::{ValueKind, may_accept_kind, type_allows_kind};

/// Two subschemas, of which `superset` is expected to accept every value that `subset` accepts.
///
/// The comparison starts with the old schema as `superset` and the new one as `subset`. They are
/// swapped to compare `not` subschemas and to check equivalence.
#[derive(Clone, Copy)]
pub struct SchemaPair<'a> {
    pub superset: &'a Value,
    pub subset: &'a Value,
    pub mode: Mode,
    /// If set, only the values of this kind that `subset` accepts are of interest.
    pub only_kind: Option<ValueKind>,
}

/// How to treat a property that only the new schema declares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// `subset` is the new schema. It may add one, even if `additionalProperties` is false.
    Forward,
    /// `superset` is the new schema. The optional properties that it adds are skipped.
    Reversed,
    /// Such a property is compared like any other. In a condition or a negation, it changes which
    /// other subschemas apply.
    Exact,
}

impl<'a> SchemaPair<'a> {
    /// Returns a pair of other subschemas in the same mode.
    pub fn with_schemas(self, superset: &'a Value, subset: &'a Value) -> Self {
        Self {
            superset,
            subset,
            mode: self.mode,
            only_kind: None,
        }
    }

    /// Returns the pair of the two subschemas under `keyword`.
    pub fn descend_into(self, keyword: &str) -> Self {
        self.with_schemas(
            get_subschema(self.superset, keyword),
            get_subschema(self.subset, keyword),
        )
    }

    pub fn with_exact_mode(self) -> Self {
        Self {
            mode: Mode::Exact,
            ..self
        }
    }

    pub fn with_only_kind(self, kind: ValueKind) -> Self {
        Self {
            only_kind: Some(kind),
            ..self
        }
    }

    /// Returns whether `subset` may accept a value of `kind` that is of interest.
    pub fn subset_allows_kind(self, kind: ValueKind) -> bool {
        self.only_kind.is_none_or(|only_kind| only_kind == kind)
            && may_accept_kind(self.subset, kind)
    }

    /// Returns the pair for the opposite subset relation.
    pub fn swap_sides(self) -> Self {
        let mode = match self.mode {
            Mode::Forward => Mode::Reversed,
            Mode::Reversed => Mode::Forward,
            Mode::Exact => Mode::Exact,
        };
        Self {
            superset: self.subset,
            subset: self.superset,
            mode,
            only_kind: None,
        }
    }

    /// Returns whether both sides allow `kind`, so that the keywords for it need comparing.
    ///
    /// If only `subset` allows it, that is reported once, and the keywords would add nothing.
    pub fn both_allow_kind(self, kind: ValueKind) -> bool {
        self.subset_allows_kind(kind) && type_allows_kind(self.superset, kind)
    }
}
