//! Builds the GraphQL errors for a request that fails validation.

use std::fmt::Display;

use apollo_compiler::validation::DiagnosticList;
use async_graphql::{Pos, ServerError};

use crate::api::graphql::errors::to_graphql_error;
use crate::error::Error;
use crate::text;

const MAX_REPORTED_DIAGNOSTICS: usize = 10;

/// The `errors` of the response to a request that is not executed.
pub type Rejection = Vec<ServerError>;

pub fn from_error(error: Error) -> Rejection {
    vec![to_graphql_error(error)]
}

/// Reports that the request's `field` is invalid.
pub fn from_invalid_input(field: &'static str, message: impl Display) -> Rejection {
    vec![build_invalid_input_error(field, &message.to_string())]
}

/// Reports the first syntax or validation errors of a query, with their locations.
pub fn from_diagnostics(diagnostics: &DiagnosticList) -> Rejection {
    let mut errors = Vec::new();
    for diagnostic in diagnostics.iter().take(MAX_REPORTED_DIAGNOSTICS) {
        let diagnostic = diagnostic.to_json();
        let mut error = build_invalid_input_error("query", &diagnostic.message);
        for location in &diagnostic.locations {
            error.locations.push(Pos {
                line: location.line,
                column: location.column,
            });
        }
        errors.push(error);
    }
    errors
}

/// Truncates `message`, because it can quote client input of any length.
fn build_invalid_input_error(field: &'static str, message: &str) -> ServerError {
    to_graphql_error(Error::invalid_input(field, text::truncate(message)))
}
