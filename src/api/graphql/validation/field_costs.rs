//! Classifies the fields of the schema by the work that their resolvers do.

use apollo_compiler::executable::Field;

/// The fields that read the database through a loader, as pairs of type name and field name.
const BATCHED_FIELDS: [(&str, &str); 20] = [
    ("Attempt", "id"),
    ("Delivery", "attempts"),
    ("Delivery", "endpoint"),
    ("Delivery", "event"),
    ("Delivery", "id"),
    ("Delivery", "version"),
    ("EndpointHealth", "backlog"),
    ("Event", "deliveries"),
    ("Event", "payload"),
    ("Run", "triggerBody"),
    ("RunStep", "delivery"),
    ("VersionedPayload", "payload"),
    ("WebhookEndpoint", "deliveries"),
    ("WebhookEndpoint", "delivery"),
    ("WebhookEndpoint", "eventVersions"),
    ("WebhookEndpoint", "health"),
    ("WebhookEndpoint", "workspaceId"),
    ("Workspace", "event"),
    ("Workspace", "events"),
    ("Workspace", "heldEvents"),
];

/// The mutations that reload the catalog or scan a range of events.
const BULK_MUTATIONS: [&str; 4] = [
    "applyCatalog",
    "deleteEventType",
    "registerEventType",
    "replayDeliveries",
];

/// The assumed length of the catalog.
const CATALOG_LENGTH: u128 = 1000;
/// The assumed length of any other list that is not paginated.
const UNPAGINATED_LIST_LENGTH: u128 = 10;

/// The work that one call of a resolver does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    /// Returns data that is already in memory.
    InMemory,
    /// Adds the key of a related row to a loader's batch.
    BatchedLookup,
    /// Adds a search or a page to a loader's batch.
    BatchedSearch,
    /// Makes its own database query.
    Unbatched,
    /// Makes its own database queries, which can take seconds.
    BulkMutation,
}

impl FieldKind {
    /// Classifies `field` of the object type `type_name`. A field with arguments is `Unbatched`
    /// unless it is listed, so that a new field is not undercharged.
    pub fn classify(type_name: &str, field: &Field) -> Self {
        let field_name = field.name.as_str();
        if type_name.starts_with("__") || field_name.starts_with("__") {
            return Self::InMemory;
        }
        if type_name == "Mutation" {
            if BULK_MUTATIONS.contains(&field_name) {
                return Self::BulkMutation;
            }
            return Self::Unbatched;
        }

        let is_batched = BATCHED_FIELDS.contains(&(type_name, field_name));
        let has_arguments = !field.definition.arguments.is_empty();
        match (is_batched, has_arguments) {
            (true, true) => Self::BatchedSearch,
            (true, false) => Self::BatchedLookup,
            (false, true) => Self::Unbatched,
            (false, false) => Self::InMemory,
        }
    }

    pub fn get_cost(self) -> u128 {
        match self {
            Self::InMemory => 1,
            Self::BatchedLookup => 10,
            Self::BatchedSearch | Self::Unbatched => 100,
            Self::BulkMutation => 20_000,
        }
    }

    pub fn makes_own_query(self) -> bool {
        matches!(self, Self::Unbatched | Self::BulkMutation)
    }
}

/// Returns the assumed length of a list that is not paginated. `response_limit` bounds the actual
/// length during execution.
pub fn estimate_list_length(field: &Field) -> u128 {
    if field.ty().inner_named_type() == "WebhookEventType" {
        CATALOG_LENGTH
    } else {
        UNPAGINATED_LIST_LENGTH
    }
}

#[cfg(test)]
mod tests {
    use apollo_compiler::Schema;

    use super::{BATCHED_FIELDS, BULK_MUTATIONS};
    use crate::api::graphql::generate_sdl;

    #[test]
    fn listed_fields_exist_in_schema() {
        let schema = Schema::parse(generate_sdl(), "schema.graphql").unwrap();
        let mutations = BULK_MUTATIONS.map(|field_name| ("Mutation", field_name));
        for (type_name, field_name) in BATCHED_FIELDS.into_iter().chain(mutations) {
            let definition = schema.type_field(type_name, field_name);
            assert!(definition.is_ok(), "{type_name}.{field_name} is undefined");
        }
    }
}
