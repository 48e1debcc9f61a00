//! Workspaces, and the lookups and lists of everything that a workspace owns.

use async_graphql::{Context, ID, Object};

use super::audit::AuditEntryPage;
use super::endpoint::{WebhookEndpoint, WebhookEndpointPage};
use super::event::{Event, EventPage};
use super::event_type::WebhookEventType;
use super::page::define_page;
use super::scalars::Date;
use super::token::TokenPage;
use super::workflow::{Workflow, WorkflowPage};
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::error::Result;
use crate::events::EventIdQuery;
use crate::ids::EventId;
use crate::pagination::{DEFAULT_LIMIT, PageRequest};
use crate::workspaces;

pub struct Workspace(pub workspaces::Workspace);

/// A tenant: one of the operator's customers, with its own endpoints, events and tokens.
#[Object]
impl Workspace {
    /// The id that the operator assigned, or a generated UUID.
    async fn id(&self) -> ID {
        ID(self.0.id.clone())
    }

    /// The display name.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// When the workspace was created.
    async fn created_at(&self) -> Date {
        Date(self.0.created_at)
    }

    /// The workspace's endpoints. Requires a read-write administrator token or the `OBSERVE` scope.
    async fn webhook_endpoints(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WebhookEndpointPage> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let page_request = PageRequest { limit, iterator };
        let endpoints = &context.app().endpoints;
        let query = endpoints.list(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The endpoint with the given id, or null if this workspace has none. Requires a read-write
    /// administrator token or the `OBSERVE` scope.
    async fn webhook_endpoint(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the endpoint.")] id: ID,
    ) -> Nullable<WebhookEndpoint> {
        self.find_endpoint(context, &id).await.transpose()
    }

    /// The event types that the workspace's endpoints can subscribe to: the catalog and, in the
    /// `@operator` workspace, also Hookyard's system events.
    async fn event_catalog(&self, context: &Context<'_>) -> Result<Vec<WebhookEventType>> {
        let query = context.app().catalog.snapshot();
        let catalog = context.run_query(query).await?;
        let event_types = catalog.types_for_workspace(self.0.key).cloned();
        Ok(event_types.map(WebhookEventType).collect())
    }

    /// The retained events. Requires a read-write administrator token or the `OBSERVE` scope.
    async fn events(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Filters by event type.")] event_type: Option<String>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<EventPage> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let page_request = PageRequest { limit, iterator };
        let events = &context.app().events;
        let query = events.build_list_query(permission, event_type, page_request)?;
        let page = context.load(query).await?.unwrap_or_default();
        Ok(page.into())
    }

    /// The events that are held until `releaseEvent` or `discardEvent` is called. Requires a
    /// read-write administrator token or the `OBSERVE` scope.
    async fn held_events(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<EventPage> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let page_request = PageRequest { limit, iterator };
        let events = &context.app().events;
        let query = events.build_held_list_query(permission, page_request)?;
        let page = context.load(query).await?.unwrap_or_default();
        Ok(page.into())
    }

    /// The event with the given id, or null if this workspace has no such retained event. Requires
    /// a read-write administrator token or the `OBSERVE` scope.
    async fn event(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the event.")] id: ID,
    ) -> Nullable<Event> {
        self.find_event(context, &id).await.transpose()
    }

    /// The workflows that are visible to the caller. Requires a token of this workspace or the
    /// `OBSERVE` scope.
    async fn workflows(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<WorkflowPage> {
        let permission = context.caller().require_workflow_read(self.0.key)?;
        let page_request = PageRequest { limit, iterator };
        let workflows = &context.app().workflows;
        let query = workflows.list(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The workflow with the given id, or null if none is visible to the caller. Requires a token
    /// of this workspace or the `OBSERVE` scope.
    async fn workflow(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the workflow.")] id: ID,
    ) -> Nullable<Workflow> {
        self.find_workflow(context, &id).await.transpose()
    }

    /// The log of who changed which endpoint, workflow, token or secret. Requires a read-write
    /// administrator token or the `OBSERVE` scope.
    async fn audit_log(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<AuditEntryPage> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let page_request = PageRequest { limit, iterator };
        let workspaces = &context.app().workspaces;
        let query = workspaces.list_audit_entries(&permission, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }

    /// The workspace's tokens that have not been revoked. Requires the `PROVISION` scope.
    async fn tokens(
        &self,
        context: &Context<'_>,
        #[graphql(
            desc = "The page size, from 1 to 100.",
            default_with = "Some(DEFAULT_LIMIT)"
        )]
        limit: Option<i32>,
        #[graphql(desc = "The `iterator` of the previous page.")] iterator: Option<String>,
    ) -> Result<TokenPage> {
        let permission = context.caller().require_workspace_provision()?;
        let page_request = PageRequest { limit, iterator };
        let tokens = &context.app().tokens;
        let query = tokens.list_workspace_tokens(&permission, &self.0, page_request);
        let page = context.run_query(query).await?;
        Ok(page.into())
    }
}

impl Workspace {
    async fn find_endpoint(
        &self,
        context: &Context<'_>,
        id: &str,
    ) -> Result<Option<WebhookEndpoint>> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let query = context.app().endpoints.find(&permission, id);
        let endpoint = context.run_query(query).await?;
        Ok(endpoint.map(WebhookEndpoint::from))
    }

    async fn find_event(&self, context: &Context<'_>, id: &str) -> Result<Option<Event>> {
        let permission = context.caller().require_workspace_read(self.0.key)?;
        let Some(id) = EventId::parse(id) else {
            return Ok(None);
        };
        let Some(reference) = context.load(EventIdQuery(permission, id)).await? else {
            return Ok(None);
        };
        let event = context.load(reference).await?;
        Ok(event.map(Event))
    }

    async fn find_workflow(&self, context: &Context<'_>, id: &str) -> Result<Option<Workflow>> {
        let permission = context.caller().require_workflow_read(self.0.key)?;
        let query = context.app().workflows.find(&permission, id);
        let workflow = context.run_query(query).await?;
        Ok(workflow.map(Workflow))
    }
}

define_page! {
    /// A page of workspaces.
    name: WorkspacePage,
    item: Workspace,
    source: workspaces::Workspace,
    convert: Workspace,
}
