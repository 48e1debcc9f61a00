//! The errors in a GraphQL response.

use anyhow::anyhow;
use serde_json::Value;

/// The first error of a GraphQL response.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct GraphqlError {
    message: String,
    is_unauthorized: bool,
}

/// Fails with the first error in the GraphQL response `body`, if it has any.
pub fn check_graphql_errors(body: &Value) -> Result<(), GraphqlError> {
    let error = &body["errors"][0];
    let Some(message) = error["message"].as_str() else {
        return Ok(());
    };
    let message = match error["extensions"]["detail"].as_str() {
        Some(detail) => format!("{message}. {detail}"),
        None => message.to_owned(),
    };
    Err(GraphqlError {
        message,
        is_unauthorized: error["extensions"]["code"] == "UNAUTHORIZED",
    })
}

/// Adds a hint to an authorization error of a command that ran without `--workspace`.
pub fn suggest_workspace_flag(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<GraphqlError>() {
        Some(cause) if cause.is_unauthorized => {
            anyhow!("{error:#}\nWith the operator token or a service token, add --workspace <ID>")
        }
        _ => error,
    }
}
