//! The authenticated caller: a workspace user or the operator.

use std::sync::Arc;

use async_graphql::{Context, ID, Object, Union};

use super::endpoint::WebhookEndpointPage;
use super::event_version::VersionUsage;
use super::token::{TokenAccess, TokenPage, WorkspaceRole};
use super::workspace::{Workspace, WorkspacePage};
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::auth::User;
use crate::endpoints::EventVersion;
use crate::error::Result;
use crate::pagination::{DEFAULT_LIMIT, PageRequest};

/// An authenticated caller.
#[derive(Union)]
pub enum Me {
    WorkspaceUser(WorkspaceUser),
    Operator(Operator),
}

pub struct WorkspaceUser(pub Arc<User>);

/// A caller with a workspace token.
#[Object]
impl WorkspaceUser {
    /// An opaque id. Unlike `userId`, it is unique across workspaces.
    async fn id(&self) -> ID {
        ID(format!("{}:{}", self.0.workspace.id, self.0.id))
    }

    /// The id that the operator assigned to this person or program.
    async fn user_id(&self) -> &str {
        &self.0.id
    }

    /// The token's role in the workspace.
    async fn role(&self) -> WorkspaceRole {
        self.0.role.into()
    }

    /// Whether the token has write access.
    async fn access(&self) -> TokenAccess {
        self.0.access.into()
    }

    /// The workspace that the token belongs to.
    async fn workspace(&self) -> Workspace {
        Workspace(self.0.workspace.clone())
    }
}

pub struct Operator;

/// A caller with the operator token or a service token.
#[Object]
impl Operator {
    /// Always `operator`, because an installation has one operator.
    async fn id(&self) -> ID {
        ID::from("operator")
    }

    /// The workspace with the given id, or null if there is none. Requires the `PROVISION` or
    /// `OBSERVE` scope.
    async fn workspace(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workspace.")] id: ID,
    ) -> Nullable<Workspace> {
        find_workspace(context, &id).await.transpose()
    }

    /// All workspaces. Requires the `PROVISION` or `OBSERVE` scope.
    async fn workspaces(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WorkspacePage> {
        let permission = context.caller().require_workspace_lookup()?;
        let page_request = PageRequest { limit, iterator };
        let workspaces = &context.app().workspaces;
        let query = workspaces.list(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The endpoints of all workspaces whose latest attempt failed, except paused endpoints.
    /// Requires the `OBSERVE` scope.
    async fn failing_endpoints(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WebhookEndpointPage> {
        let permission = context.caller().require_global_read()?;
        let page_request = PageRequest { limit, iterator };
        let endpoints = &context.app().endpoints;
        let query = endpoints.list_failing(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The number of endpoints that pin each version, in catalog order. Requires the `OBSERVE`
    /// scope.
    async fn version_usage(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Filters by event type.")] event_type: Option<String>,
    ) -> Result<Vec<VersionUsage>> {
        let permission = context.caller().require_global_read()?;
        let catalog = &context.app().catalog;
        let query = catalog.count_pins(&permission, event_type.as_deref());
        let counts = context.run_query(query).await?;
        Ok(counts.into_iter().map(VersionUsage::from).collect())
    }

    /// The endpoints of all workspaces that pin one version. Requires the `OBSERVE` scope.
    async fn pinned_endpoints(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The name of the event type.")] event_type: String,
        #[graphql(desc = "The pinned version.")] version: String,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WebhookEndpointPage> {
        let permission = context.caller().require_global_read()?;
        let pin = EventVersion {
            event_type,
            version,
        };
        let page_request = PageRequest { limit, iterator };
        let endpoints = &context.app().endpoints;
        let query = endpoints.list_pinned(&permission, &pin, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The service tokens that have not been revoked. Requires the operator token.
    async fn service_tokens(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<TokenPage> {
        let permission = context.caller().require_operator()?;
        let page_request = PageRequest { limit, iterator };
        let tokens = &context.app().tokens;
        let query = tokens.list_service_tokens(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }
}

async fn find_workspace(context: &Context<'_>, id: &str) -> Result<Option<Workspace>> {
    let permission = context.caller().require_workspace_lookup()?;
    let query = context.app().workspaces.find(&permission, id);
    let workspace = context.run_query(query).await?;
    Ok(workspace.map(Workspace))
}
