//! The paths of resource pages, relative to the portal's base path.

use crate::ids::{EndpointId, WorkflowId};

pub fn build_endpoint_path(id: EndpointId) -> String {
    format!("endpoints/{id}")
}

pub fn build_workflow_path(id: WorkflowId) -> String {
    format!("workflows/{id}")
}
