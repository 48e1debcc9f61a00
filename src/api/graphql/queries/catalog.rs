//! The public query for the catalog of event types.

use async_graphql::{Context, Object};

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::WebhookEventType;
use crate::error::Result;

#[derive(Default)]
pub struct CatalogQuery;

#[Object]
impl CatalogQuery {
    /// The event types that endpoints can subscribe to. Requires no token.
    async fn webhook_event_catalog(&self, context: &Context<'_>) -> Result<Vec<WebhookEventType>> {
        let query = context.app().catalog.snapshot();
        let catalog = context.run_query(query).await?;
        let event_types = catalog.types().iter().cloned();
        Ok(event_types.map(WebhookEventType).collect())
    }
}
