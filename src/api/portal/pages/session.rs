//! Signing in and out.

use askama::Template;
use secrecy::ExposeSecret;

use crate::api::portal::context::RequestContext;
use crate::api::portal::response::{HandlerResult, PortalResponse, redirect_to, render_page};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInTemplate<'a> {
    /// `None` if the link was already used or has expired.
    link: Option<&'a str>,
}

/// Redirects to the first section that the user may open.
pub async fn redirect_to_home(context: RequestContext) -> HandlerResult {
    context.principal.require_workspace_member()?;
    let is_admin = context.principal.require_workspace_admin().is_ok();
    let path = if is_admin { "endpoints" } else { "workflows" };
    Ok(redirect_to(path))
}

/// Exchanges a single-use link for a session. Only a POST redeems it, so link previews do not.
pub async fn sign_in(context: RequestContext) -> HandlerResult {
    let sessions = &context.app.sessions;
    let link = context.form.get("link");
    if context.form.is_submitted
        && let Some(new_token) = sessions.redeem_link(link).await?
    {
        sessions.end(context.session_token.as_deref()).await?;
        return Ok(PortalResponse::SetSession(Some(
            new_token.expose_secret().into(),
        )));
    }

    let is_valid = sessions.is_link_valid(link).await?;
    let template = SignInTemplate {
        link: is_valid.then_some(link),
    };
    render_page("Sign in", &template)
}

pub async fn sign_out(context: RequestContext) -> HandlerResult {
    let session_token = context.session_token.as_deref();
    context.app.sessions.end(session_token).await?;
    Ok(PortalResponse::SetSession(None))
}
