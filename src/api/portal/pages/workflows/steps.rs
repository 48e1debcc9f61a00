//! The endpoints that a workflow's steps deliver to.

use crate::api::portal::context::RequestContext;
use crate::api::portal::formatting::get_endpoint_name;
use crate::error::Result;

pub struct Step {
    pub endpoint_id: String,
    /// `None` if the endpoint was deleted, or if the user may not read endpoints.
    pub endpoint_name: Option<String>,
}

/// Returns one step for each of `endpoint_ids`, in the same order.
pub async fn load_steps(context: &RequestContext, endpoint_ids: Vec<String>) -> Result<Vec<Step>> {
    let permission = context.require_workspace_read().ok();
    let mut steps = Vec::new();
    for endpoint_id in endpoint_ids {
        let endpoint = match &permission {
            Some(permission) => context.app.endpoints.find(permission, &endpoint_id).await?,
            None => None,
        };
        steps.push(Step {
            endpoint_id,
            endpoint_name: endpoint.map(|endpoint| get_endpoint_name(&endpoint).to_owned()),
        });
    }
    Ok(steps)
}
