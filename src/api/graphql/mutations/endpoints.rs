//! The mutations that manage endpoints and their signing secrets.

use async_graphql::{Context, ID, InputObject, Object, SimpleObject};
use secrecy::ExposeSecret;

use super::endpoint_inputs::{CreateWebhookEndpointInput, UpdateWebhookEndpointInput};
use crate::api::graphql::context::ContextExt;
use crate::api::graphql::types::WebhookEndpoint;
use crate::crypto::keyring::DEFAULT_GRACE_SECONDS;
use crate::error::Result;

#[derive(Default)]
pub struct EndpointMutation;

#[Object]
impl EndpointMutation {
    /// Creates an endpoint in the caller's workspace. Requires a read-write administrator token.
    async fn create_webhook_endpoint(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The endpoint to create.")] input: CreateWebhookEndpointInput,
    ) -> Result<CreateWebhookEndpointPayload> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoints = &context.app().endpoints;
        let (endpoint, secret) = endpoints.create(&permission, input.into()).await?;
        Ok(CreateWebhookEndpointPayload {
            endpoint: WebhookEndpoint::from(endpoint),
            signing_secret: secret.encode().expose_secret().into(),
        })
    }

    /// Updates the given fields of an endpoint. Requires a read-write administrator token.
    async fn update_webhook_endpoint(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The endpoint id, and at least one field to update.")]
        input: UpdateWebhookEndpointInput,
    ) -> Result<WebhookEndpoint> {
        let permission = context.caller().require_workspace_admin()?;
        let id = input.endpoint_id.clone();
        let endpoints = &context.app().endpoints;
        let endpoint = endpoints.update(&permission, &id, input.into()).await?;
        Ok(WebhookEndpoint::from(endpoint))
    }

    /// Deletes an endpoint and discards its pending deliveries. Requires a read-write administrator
    /// token.
    async fn delete_webhook_endpoint(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the endpoint to delete.")] endpoint_id: ID,
    ) -> Result<bool> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoints = &context.app().endpoints;
        endpoints.delete(&permission, &endpoint_id).await?;
        Ok(true)
    }

    /// Replaces an endpoint's signing secret. Requires a read-write administrator token.
    async fn rotate_webhook_endpoint_secret(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The endpoint id, and the grace period of its previous secrets.")]
        input: RotateWebhookEndpointSecretInput,
    ) -> Result<RotateWebhookEndpointSecretPayload> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoints = &context.app().endpoints;
        let (endpoint, secret) = endpoints
            .rotate_secret(
                &permission,
                &input.endpoint_id,
                input.grace_period_seconds,
                input.secret.as_deref(),
            )
            .await?;
        Ok(RotateWebhookEndpointSecretPayload {
            endpoint: WebhookEndpoint::from(endpoint),
            signing_secret: secret.encode().expose_secret().into(),
        })
    }

    /// Ends the grace period immediately, so that only the newest secret signs deliveries. Requires
    /// a read-write administrator token.
    async fn expire_previous_secrets(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id of the endpoint.")] endpoint_id: ID,
    ) -> Result<WebhookEndpoint> {
        let permission = context.caller().require_workspace_admin()?;
        let endpoints = &context.app().endpoints;
        let endpoint = endpoints
            .expire_previous_secrets(&permission, &endpoint_id)
            .await?;
        Ok(WebhookEndpoint::from(endpoint))
    }
}

/// A new endpoint and its signing secret.
#[derive(SimpleObject)]
struct CreateWebhookEndpointPayload {
    /// The new endpoint, which is enabled.
    endpoint: WebhookEndpoint,
    /// The secret for verifying the endpoint's deliveries. It is returned only once.
    signing_secret: String,
}

/// The parameters of a secret rotation.
#[derive(InputObject)]
struct RotateWebhookEndpointSecretInput {
    /// The id of the endpoint.
    endpoint_id: ID,
    /// The maximum time for which previous secrets also sign deliveries, from 0 to 604800. Null
    /// means the default.
    #[graphql(default_with = "Some(DEFAULT_GRACE_SECONDS)")]
    grace_period_seconds: Option<i32>,
    /// A secret to use instead of a generated one: `whsec_` followed by 24 to 64 bytes in Base64.
    secret: Option<String>,
}

/// An endpoint and its new signing secret.
#[derive(SimpleObject)]
struct RotateWebhookEndpointSecretPayload {
    /// The endpoint whose secret was rotated.
    endpoint: WebhookEndpoint,
    /// The secret that signs all subsequent deliveries. It is returned only once.
    signing_secret: String,
}
