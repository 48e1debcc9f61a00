//! The mutations that create and delete workspaces, and remove their users.

use async_graphql::{Context, ID, InputObject, Object};

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::Workspace;
use crate::error::Result;

#[derive(Default)]
pub struct WorkspaceMutation;

#[Object]
impl WorkspaceMutation {
    /// Creates a workspace. If the id already exists, returns that workspace unchanged. Requires
    /// the `PROVISION` scope.
    async fn create_workspace(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The workspace to create.")] input: CreateWorkspaceInput,
    ) -> Result<Workspace> {
        let permission = context.caller().require_workspace_provision()?;
        let id = input.id.map(String::from);
        let workspaces = &context.app().workspaces;
        let workspace = workspaces.create(&permission, id, &input.name).await?;
        Ok(Workspace(workspace))
    }

    /// Deletes a workspace. Its tokens are revoked and its deliveries stop immediately, and its
    /// data is purged shortly afterwards. Requires the `PROVISION` scope.
    async fn delete_workspace(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workspace to delete.")] workspace_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_workspace_provision()?;
        let workspaces = &context.app().workspaces;
        workspaces.delete(&permission, &workspace_id).await?;
        Ok(true)
    }

    /// Revokes a user's tokens, and causes the runs of the user's workflows to fail. Returns false
    /// if the user had no token. Requires the `PROVISION` scope.
    async fn remove_workspace_user(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the user's workspace.")] workspace_id: ID,
        #[graphql(desc = "The `userId` that the tokens were created with.")] user_id: String,
    ) -> Result<bool> {
        let permission = context.caller().require_workspace_provision()?;
        let tokens = &context.app().tokens;
        tokens
            .remove_user(&permission, &workspace_id, &user_id)
            .await
    }
}

/// The fields of a new workspace.
#[derive(InputObject)]
struct CreateWorkspaceInput {
    /// Your own id for the customer: 1 to 64 characters of `A-Z a-z 0-9 _ . -`. If omitted, a UUID
    /// is generated.
    id: Option<ID>,
    /// The display name.
    name: String,
}
