//! The per-request state that every handler receives.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::form::Form;
use crate::api::App;
use crate::auth::{Principal, WorkspaceRead};
use crate::endpoints::{self, Endpoint};
use crate::error::{Error, Result};
use crate::workflows::{self, Workflow};

#[derive(Clone)]
pub struct RequestContext {
    pub app: Arc<App>,
    /// The owner of the token that created the session.
    pub principal: Principal,
    pub session_token: Option<String>,
    /// The body of a POST request, or the query string of any other.
    pub form: Form,
}

impl RequestContext {
    /// Returns the permission to read endpoints and events, which only administrators have.
    pub fn require_workspace_read(&self) -> Result<WorkspaceRead> {
        Ok(self.principal.require_workspace_admin()?.to_read())
    }

    /// Loads an endpoint of the user's workspace, or returns `NotFound`.
    pub async fn load_endpoint(&self, id: &str) -> Result<Endpoint> {
        let permission = self.require_workspace_read()?;
        let endpoint = self.app.endpoints.find(&permission, id).await?;
        endpoint.ok_or(endpoints::NOT_FOUND)
    }

    /// Loads a workflow that is visible to the user, or returns `NotFound`.
    pub async fn load_workflow(&self, id: &str) -> Result<Workflow> {
        let permission = self
            .principal
            .require_workspace_member()?
            .to_workflow_read();
        let workflow = self.app.workflows.find(&permission, id).await?;
        workflow.ok_or(workflows::NOT_FOUND)
    }

    pub fn can_edit_workflow(&self, workflow: &Workflow) -> bool {
        self.principal
            .require_workflow_write()
            .is_ok_and(|permission| workflow.is_editable_by(&permission))
    }

    /// Prepares a form that creates a resource.
    ///
    /// The query string is discarded, so that a link cannot prefill a secret. The form is bound to
    /// the current workspace, because another tab can switch the session before it is submitted.
    pub fn prepare_creation_form(&mut self) -> Result<()> {
        let permission = self.principal.require_workspace_member()?;
        let workspace_id = &permission.user().workspace.id;
        if !self.form.is_submitted {
            self.form = Form::default();
            self.form.set("workspace", workspace_id);
        }
        if self.form.get("workspace") != workspace_id {
            let message = "Nothing was saved, because you have since opened another workspace";
            return Err(Error::Conflict(message.into()));
        }
        Ok(())
    }
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = Infallible;

    fn from_request_parts(
        parts: &mut Parts,
        _: &S,
    ) -> impl Future<Output = Result<Self, Infallible>> {
        let context = parts.extensions.remove();
        std::future::ready(Ok(context.expect("the middleware inserts the context")))
    }
}
