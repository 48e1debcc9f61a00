//! Limits the number of endpoints and workflows in a workspace.
//!
//! The counters are on the workspace's row. Updating one locks the row until the transaction ends,
//! so the limit holds under concurrent requests.

use sqlx::{PgConnection, PgExecutor};

use super::store::workspaces as store;
use crate::error::{Error, Result};
use crate::ids::WorkspaceKey;

pub const MAX_COUNT: i32 = 10_000;

/// A kind of resource that has a quota.
#[derive(Clone, Copy)]
pub enum Resource {
    Endpoint,
    Workflow,
}

/// Counts one more `resource`, or fails if the workspace is at its limit.
pub async fn acquire(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    resource: Resource,
) -> Result<()> {
    if store::add_to_count(connection, workspace, resource, 1).await? {
        Ok(())
    } else {
        Err(explain_rejection(connection, workspace, resource).await)
    }
}

/// Returns the error for a `resource` that the SQL function `add_to_counts` did not count.
pub async fn explain_rejection(
    executor: impl PgExecutor<'_>,
    workspace: WorkspaceKey,
    resource: Resource,
) -> Error {
    let resource_name = match resource {
        Resource::Endpoint => "webhook endpoints",
        Resource::Workflow => "workflows",
    };
    match store::exists(executor, workspace).await {
        Ok(true) => Error::LimitExceeded(format!(
            "A workspace is limited to {MAX_COUNT} {resource_name}"
        )),
        Ok(false) => Error::Unauthorized {
            required: "a token of a workspace that has not been deleted",
        },
        Err(error) => error,
    }
}

/// Counts one `resource` fewer. Call it before deleting the row, to follow the lock order.
pub async fn release(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    resource: Resource,
) -> Result<()> {
    store::add_to_count(connection, workspace, resource, -1).await?;
    Ok(())
}
