//! The expected permissions of every GraphQL field. A new field needs a rule in [`RULES`].

use self::Caller::{
    Admin, Anonymous, CatalogService, InvalidToken, Member, ObserveService, Operator,
    ProvisionService, PublishService, ReadOnlyAdmin,
};

/// A kind of credential. Lists of callers are in declaration order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    Anonymous,
    InvalidToken,
    Admin,
    ReadOnlyAdmin,
    Member,
    PublishService,
    ProvisionService,
    CatalogService,
    ObserveService,
    Operator,
}

pub const ALL_CALLERS: &[Caller] = &[
    Anonymous,
    InvalidToken,
    Admin,
    ReadOnlyAdmin,
    Member,
    PublishService,
    ProvisionService,
    CatalogService,
    ObserveService,
    Operator,
];
/// The callers whose `me` is a `WorkspaceUser`.
pub const USER_CALLERS: &[Caller] = &[Admin, ReadOnlyAdmin, Member];
/// The callers whose `me` is an `Operator`.
pub const SERVICE_CALLERS: &[Caller] = &[
    PublishService,
    ProvisionService,
    CatalogService,
    ObserveService,
    Operator,
];
const LOG_READERS: &[Caller] = &[Admin, ObserveService, Operator];

/// The callers that may access some fields, given access to the parent object.
struct Rule {
    /// Type names, separated by whitespace.
    types: &'static str,
    /// Field names, separated by whitespace, or `*` if all fields have the same permissions.
    fields: &'static str,
    callers: &'static [Caller],
}

const RULES: &[Rule] = &[
    Rule {
        types: "Query",
        fields: "webhookEventCatalog me",
        callers: ALL_CALLERS,
    },
    Rule {
        types: "WorkspaceUser",
        fields: "id userId role access workspace",
        callers: USER_CALLERS,
    },
    Rule {
        types: "Operator",
        fields: "id",
        callers: SERVICE_CALLERS,
    },
    Rule {
        types: "Operator",
        fields: "workspace workspaces",
        callers: &[ProvisionService, ObserveService, Operator],
    },
    Rule {
        types: "Operator",
        fields: "failingEndpoints versionUsage pinnedEndpoints",
        callers: &[ObserveService, Operator],
    },
    Rule {
        types: "Operator",
        fields: "serviceTokens",
        callers: &[Operator],
    },
    Rule {
        types: "Workspace",
        fields: "id name createdAt eventCatalog",
        callers: ALL_CALLERS,
    },
    Rule {
        types: "Workspace",
        fields: "webhookEndpoints webhookEndpoint events heldEvents event auditLog",
        callers: LOG_READERS,
    },
    Rule {
        types: "Workspace",
        fields: "workflows workflow",
        callers: &[Admin, ReadOnlyAdmin, Member, ObserveService, Operator],
    },
    Rule {
        types: "Workspace",
        fields: "tokens",
        callers: &[ProvisionService, Operator],
    },
    Rule {
        types: "Workflow",
        fields: "id name state visibility requestsPerMinute creatorId creatorRemoved url trigger
                 bodyType endpointIds createdAt publishedVersion version versions run runs",
        callers: ALL_CALLERS,
    },
    Rule {
        types: "Workflow",
        fields: "secret",
        callers: &[Admin, Member],
    },
    Rule {
        types: "RunStep",
        fields: "id endpointId succeeded",
        callers: ALL_CALLERS,
    },
    Rule {
        types: "RunStep",
        fields: "delivery",
        callers: LOG_READERS,
    },
    Rule {
        types: "WebhookEndpoint",
        fields: "id workspaceId url description enabled disabledReason eventTypes channels
                 bodySignature receiverAuthKind headerNames timeoutSeconds retrySchedule
                 maxConcurrency maxPerSecond ordered createdAt updatedAt health delivery
                 deliveries eventVersions",
        callers: LOG_READERS,
    },
    Rule {
        types: "Token",
        fields: "id userId role access name scopes createdAt expiresAt",
        callers: &[ProvisionService, Operator],
    },
    Rule {
        types: "Attempt AuditEntry Delivery EndpointHealth Event EventVersion VersionedPayload",
        fields: "*",
        callers: LOG_READERS,
    },
    Rule {
        types: "Run WebhookEventType WebhookEventVersion WorkflowVersion VersionUsage",
        fields: "*",
        callers: ALL_CALLERS,
    },
    Rule {
        types: "Mutation",
        fields: "createWebhookEndpoint updateWebhookEndpoint deleteWebhookEndpoint
                 rotateWebhookEndpointSecret expirePreviousSecrets resendDelivery
                 replayDeliveries sendTestEvent takeOverWorkflow",
        callers: &[Admin],
    },
    Rule {
        types: "Mutation",
        fields: "createWorkflow updateWorkflow publishWorkflow restoreWorkflowVersion
                 rotateWorkflowSecret deleteWorkflow runWorkflow rerunWorkflow",
        callers: &[Admin, Member],
    },
    Rule {
        types: "Mutation",
        fields: "createPortalLink",
        callers: USER_CALLERS,
    },
    Rule {
        types: "Mutation",
        fields: "createWorkspace deleteWorkspace removeWorkspaceUser createWorkspaceToken
                 revokeToken",
        callers: &[ProvisionService, Operator],
    },
    Rule {
        types: "Mutation",
        fields: "createServiceToken",
        callers: &[Operator],
    },
    Rule {
        types: "Mutation",
        fields: "publishEvent releaseEvent discardEvent",
        callers: &[PublishService, Operator],
    },
    Rule {
        types: "Mutation",
        fields: "registerEventType deleteEventType applyCatalog",
        callers: &[CatalogService, Operator],
    },
];

/// Returns the callers that may access `type_name.field_name`, and panics if it has no rule.
pub fn get_allowed_callers(type_name: &str, field_name: &str) -> &'static [Caller] {
    // A page has the permissions of the field that returns it.
    if type_name.ends_with("Page") {
        return ALL_CALLERS;
    }
    for rule in RULES {
        let matches_type = rule.types.split_whitespace().any(|name| name == type_name);
        let matches_field = rule.fields == "*"
            || rule
                .fields
                .split_whitespace()
                .any(|name| name == field_name);
        if matches_type && matches_field {
            return rule.callers;
        }
    }
    panic!(
        "{type_name}.{field_name} has no entry in RULES in {}",
        file!()
    );
}
