//! Parses a query and runs the checks that do not depend on its variables.

use apollo_compiler::executable::Operation;
use apollo_compiler::parser::Parser;
use apollo_compiler::validation::Valid;
use apollo_compiler::{ExecutableDocument, Schema};

use super::positions::PositionTable;
use super::rejection::{self, Rejection};
use super::size;
use crate::error::{Error, Result};

const MAX_TOKENS: usize = 20_000;
/// The limit on nested braces and brackets, in selections, values and types.
const MAX_NESTING: usize = 60;

/// A valid query that is within the size limits.
pub struct QueryDocument {
    pub validated: Valid<ExecutableDocument>,
    pub positions: PositionTable,
}

impl QueryDocument {
    /// Parses and validates `query`. The order matters: each limit bounds the later steps' work.
    pub fn parse(
        schema: &Valid<Schema>,
        query: &str,
        allow_introspection: bool,
    ) -> Result<Self, Rejection> {
        let parsed = parse_with_limits(schema, query)?;
        size::check_document(&parsed).map_err(rejection::from_error)?;
        let validated = parsed
            .validate(schema)
            .map_err(|invalid| rejection::from_diagnostics(&invalid.errors))?;
        if !allow_introspection {
            for operation in validated.operations.iter() {
                reject_introspection(&validated, operation).map_err(rejection::from_error)?;
            }
        }
        let positions = PositionTable::new(query, &validated);
        Ok(Self {
            validated,
            positions,
        })
    }
}

fn parse_with_limits(schema: &Valid<Schema>, query: &str) -> Result<ExecutableDocument, Rejection> {
    let mut parser = Parser::new()
        .token_limit(MAX_TOKENS)
        .recursion_limit(MAX_NESTING);
    let result = parser.parse_executable(schema, query, "query");
    if parser.tokens_reached() > MAX_TOKENS || parser.recursion_reached() > MAX_NESTING {
        let message = format!(
            "Query exceeds the limit of {MAX_TOKENS} tokens or of {MAX_NESTING} levels of nested \
             brackets"
        );
        return Err(rejection::from_error(Error::LimitExceeded(message)));
    }
    result.map_err(|invalid| rejection::from_diagnostics(&invalid.errors))
}

fn reject_introspection(document: &ExecutableDocument, operation: &Operation) -> Result<()> {
    for field in operation.root_fields(document) {
        if matches!(field.name.as_str(), "__schema" | "__type") {
            let message = "Introspection is disabled on this server";
            return Err(Error::invalid_input("query", message));
        }
    }
    Ok(())
}
