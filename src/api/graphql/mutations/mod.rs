//! The fields of the `Mutation` root type, with their input and payload types.
//!
//! Each resolver obtains a permission from the caller, converts its input and calls one service.

mod catalog;
mod deliveries;
mod endpoint_inputs;
mod endpoints;
mod events;
mod tokens;
mod workflow_inputs;
mod workflows;
mod workspaces;

use async_graphql::MergedObject;

/// The root type of all mutations.
#[derive(MergedObject, Default)]
pub struct Mutation(
    endpoints::EndpointMutation,
    deliveries::DeliveryMutation,
    workspaces::WorkspaceMutation,
    tokens::TokenMutation,
    events::EventMutation,
    catalog::CatalogMutation,
    workflows::WorkflowMutation,
);
