//! Rotating and expiring an endpoint's signing secrets.

use axum::extract::Path;
use secrecy::ExposeSecret;

use crate::api::portal::confirmation::Confirmation;
use crate::api::portal::context::RequestContext;
use crate::api::portal::flash::FlashMessage;
use crate::api::portal::paths::build_endpoint_path;
use crate::api::portal::response::{HandlerResult, PortalResponse, redirect_with_message};
use crate::crypto::SigningSecret;
use crate::endpoints::Endpoint;

/// Redirects to the endpoint's page, where `message` and `secret` are shown once.
pub fn redirect_with_secret(
    endpoint: &Endpoint,
    message: &str,
    secret: &SigningSecret,
) -> PortalResponse {
    PortalResponse::Redirect {
        path: build_endpoint_path(endpoint.id),
        flash: Some(FlashMessage {
            text: message.into(),
            secret: Some(secret.encode().expose_secret().into()),
        }),
    }
}

pub async fn rotate_secret(mut context: RequestContext, Path(id): Path<String>) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    if context.form.is_submitted {
        let grace_seconds = context.form.parse_integer("gracePeriodSeconds")?;
        let endpoints = &context.app.endpoints;
        match endpoints
            .rotate_secret(&permission, &id, grace_seconds, None)
            .await
        {
            Ok((_, secret)) => {
                return Ok(redirect_with_secret(
                    &endpoint,
                    "The secret was rotated.",
                    &secret,
                ));
            }
            Err(error) => context.form.set_error(&error),
        }
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &build_endpoint_path(endpoint.id),
        resource_name: &endpoint.url,
        action: "rotate",
        title: "Rotate the secret",
        warning: "During the grace period, deliveries are signed with both secrets, so that you \
                  can update the receiver.",
        has_grace_period: true,
    };
    confirmation.render_page()
}

pub async fn expire_previous_secrets(
    context: RequestContext,
    Path(id): Path<String>,
) -> HandlerResult {
    let permission = context.principal.require_workspace_admin()?;
    let endpoint = context.load_endpoint(&id).await?;
    let path = build_endpoint_path(endpoint.id);
    if context.form.is_submitted {
        let endpoints = &context.app.endpoints;
        endpoints.expire_previous_secrets(&permission, &id).await?;
        return Ok(redirect_with_message(
            path,
            "The previous secrets were expired.",
        ));
    }
    let confirmation = Confirmation {
        form: &context.form,
        resource_path: &path,
        resource_name: &endpoint.url,
        action: "expire",
        title: "Expire the previous secrets",
        warning: "Deliveries will be signed with the newest secret only. A receiver that still \
                  uses a previous secret will reject them.",
        has_grace_period: false,
    };
    confirmation.render_page()
}
