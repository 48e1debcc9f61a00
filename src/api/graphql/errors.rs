//! Converts service errors to GraphQL errors with `code`, `field` and `detail` extensions.

use async_graphql::ServerError;

use crate::api::error::{get_detail, get_graphql_code};
use crate::error::Error;

/// Converts an error that occurred outside a resolver. Logs it if it is a server-side error.
#[expect(
    clippy::needless_pass_by_value,
    reason = "a conversion consumes its input, so that an error is logged only once"
)]
pub fn to_graphql_error(error: Error) -> ServerError {
    let mut graphql_error = ServerError::new(error.to_string(), None);
    error.log("executing a GraphQL request");
    set_extensions(&mut graphql_error, &error);
    graphql_error
}

/// Adds the extensions to an error that occurred during execution. Logs it if it is a server-side
/// error.
pub fn add_extensions(graphql_error: &mut ServerError) {
    let error = match graphql_error.source::<Error>() {
        Some(resolver_error) => resolver_error.clone(),
        // No resolver returned this error, so async-graphql rejected an argument.
        None => Error::invalid_input("variables", graphql_error.message.clone()),
    };
    error.log("resolving a GraphQL field");
    set_extensions(graphql_error, &error);
}

fn set_extensions(graphql_error: &mut ServerError, error: &Error) {
    let extensions = graphql_error.extensions.get_or_insert_default();
    extensions.set("code", get_graphql_code(error));
    if let Error::InvalidInput { field, .. } = error {
        extensions.set("field", *field);
    }
    if let Some(detail) = get_detail(error) {
        extensions.set("detail", detail);
    }
}
