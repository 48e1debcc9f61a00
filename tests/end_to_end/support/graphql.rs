//! GraphQL documents used by several tests, and the parser of GraphQL errors.

use serde_json::Value;

use super::{as_str, assert_contains};

pub const CREATE_WORKSPACE: &str = "
    mutation($input: CreateWorkspaceInput!) {
        createWorkspace(input: $input) { id name }
    }";

pub const DELETE_WORKSPACE: &str = "mutation($id: ID!) { deleteWorkspace(workspaceId: $id) }";

pub const REMOVE_USER: &str = "
    mutation($workspaceId: ID!, $userId: String!) {
        removeWorkspaceUser(workspaceId: $workspaceId, userId: $userId)
    }";

pub const CREATE_WORKSPACE_TOKEN: &str = "
    mutation($input: CreateWorkspaceTokenInput!) {
        createWorkspaceToken(input: $input) { id token }
    }";

pub const CREATE_SERVICE_TOKEN: &str = "
    mutation($input: CreateServiceTokenInput!) {
        createServiceToken(input: $input) { id token }
    }";

pub const REVOKE_TOKEN: &str = "mutation($id: ID!) { revokeToken(tokenId: $id) }";

pub const CREATE_PORTAL_LINK: &str = "mutation { createPortalLink { url } }";

pub const REGISTER_EVENT_TYPE: &str = "
    mutation($input: RegisterEventTypeInput!) {
        registerEventType(input: $input) { version optIn versions { version } }
    }";

pub const PUBLISH_EVENT: &str = "
    mutation($input: PublishEventInput!) {
        publishEvent(input: $input) { id duplicate }
    }";

pub const RELEASE_EVENT: &str = "
    mutation($workspaceId: ID!, $eventId: ID!) {
        releaseEvent(workspaceId: $workspaceId, eventId: $eventId)
    }";

pub const DISCARD_EVENT: &str = "
    mutation($workspaceId: ID!, $eventId: ID!) {
        discardEvent(workspaceId: $workspaceId, eventId: $eventId)
    }";

pub const CREATE_ENDPOINT: &str = "
    mutation($input: CreateWebhookEndpointInput!) {
        createWebhookEndpoint(input: $input) {
            endpoint { id url description enabled eventTypes createdAt updatedAt }
            signingSecret
        }
    }";

pub const UPDATE_ENDPOINT: &str = "
    mutation($input: UpdateWebhookEndpointInput!) {
        updateWebhookEndpoint(input: $input) {
            id url description enabled eventTypes createdAt updatedAt
        }
    }";

pub const DELETE_ENDPOINT: &str = "mutation($id: ID!) { deleteWebhookEndpoint(endpointId: $id) }";

pub const LIST_ENDPOINTS: &str = "
    query($limit: Int, $iterator: String) {
        me { ... on WorkspaceUser { workspace {
            webhookEndpoints(limit: $limit, iterator: $iterator) { data { id } done iterator }
        } } }
    }";

pub const ROTATE_SECRET: &str = "
    mutation($input: RotateWebhookEndpointSecretInput!) {
        rotateWebhookEndpointSecret(input: $input) { signingSecret }
    }";

pub const EXPIRE_PREVIOUS_SECRETS: &str = "
    mutation($id: ID!) {
        expirePreviousSecrets(endpointId: $id) { id }
    }";

pub const REPLAY_DELIVERIES: &str = "
    mutation($input: ReplayDeliveriesInput!) {
        replayDeliveries(input: $input) { queued done }
    }";

pub const RESEND_DELIVERY: &str = "
    mutation($endpointId: ID!, $eventId: ID!) {
        resendDelivery(endpointId: $endpointId, eventId: $eventId) { status }
    }";

pub const SEND_TEST_EVENT: &str = "
    mutation($endpointId: ID!, $eventType: String!) {
        sendTestEvent(endpointId: $endpointId, eventType: $eventType) { event { id test } }
    }";

pub const CREATE_WORKFLOW: &str = "
    mutation($input: CreateWorkflowInput!) {
        createWorkflow(input: $input) { id url secret }
    }";

pub const UPDATE_WORKFLOW: &str = "
    mutation($input: UpdateWorkflowInput!) {
        updateWorkflow(input: $input) { id }
    }";

/// Builds a query for `selection` on the caller's own workspace.
pub fn build_workspace_query(selection: &str) -> String {
    format!("{{ me {{ ... on WorkspaceUser {{ workspace {{ {selection} }} }} }} }}")
}

/// The first error of a GraphQL response.
#[derive(Debug)]
pub struct GraphqlError {
    pub code: String,
    pub message: String,
    /// The `field` extension, or an empty string if the error has none.
    pub field: String,
}

impl GraphqlError {
    /// Extracts the first error of `response`, and panics if there is none.
    #[track_caller]
    pub fn from_response(response: &Value) -> Self {
        let Some(error) = response["errors"].get(0) else {
            panic!("expected a GraphQL error, got {response}");
        };
        let extensions = &error["extensions"];
        Self {
            code: as_str(&extensions["code"]).into(),
            message: as_str(&error["message"]).into(),
            field: extensions["field"].as_str().unwrap_or_default().into(),
        }
    }

    /// Asserts an `INVALID_INPUT` error on `field` whose message contains `expected_message`.
    #[track_caller]
    pub fn assert_invalid_input(&self, field: &str, expected_message: &str) {
        assert_eq!(self.code, "INVALID_INPUT", "{self:?}");
        assert_eq!(self.field, field, "{self:?}");
        assert_contains(&self.message, expected_message);
    }
}
