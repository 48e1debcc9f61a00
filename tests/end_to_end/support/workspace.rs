//! A workspace, with helpers for its tokens, endpoints, events and deliveries.

use serde_json::{Value, json};

use super::{
    CREATE_ENDPOINT, CREATE_WORKSPACE, CREATE_WORKSPACE_TOKEN, Client, DELETE_ENDPOINT,
    DISCARD_EVENT, DISTANT_PAST, EXPIRE_PREVIOUS_SECRETS, GraphqlError, HttpResponse,
    RELEASE_EVENT, REMOVE_USER, REPLAY_DELIVERIES, RESEND_DELIVERY, ROTATE_SECRET, SEND_TEST_EVENT,
    UPDATE_ENDPOINT, as_array, as_str, build_payload, build_workspace_query, merge_json,
    wait_until,
};

/// A workspace and the clients that act on it. Its helpers panic if the API returns an error.
#[derive(Clone)]
pub struct Workspace {
    pub id: String,
    /// A client for the user `admin`, with role `ADMIN` and access `READ_WRITE`.
    pub admin: Client,
    /// The client that creates tokens and publishes events.
    pub operator: Client,
}

/// The id and initial signing secret of an endpoint.
pub struct Endpoint {
    pub id: String,
    pub secret: String,
}

impl Endpoint {
    /// Builds the variables of a mutation whose input is `endpointId` and `fields`.
    pub fn build_variables(&self, fields: Value) -> Value {
        json!({ "input": merge_json(json!({ "endpointId": self.id }), fields) })
    }
}

/// Users and tokens.
impl Workspace {
    /// Creates the workspace `id` and a token for its administrator.
    pub async fn create(operator: &Client, id: &str) -> Self {
        let variables = json!({ "input": { "id": id, "name": "Acme" } });
        operator.expect_data(CREATE_WORKSPACE, variables).await;
        let mut workspace = Self {
            id: id.into(),
            admin: operator.clone(),
            operator: operator.clone(),
        };
        workspace.admin = workspace.create_user_client(json!({})).await;
        workspace
    }

    /// Creates an administrator token with `overrides` applied, and returns its `id` and `token`.
    pub async fn create_token(&self, overrides: Value) -> Value {
        let defaults = json!({
            "workspaceId": self.id,
            "userId": "admin",
            "role": "ADMIN",
            "access": "READ_WRITE",
        });
        let variables = json!({ "input": merge_json(defaults, overrides) });
        self.operator
            .expect_data(CREATE_WORKSPACE_TOKEN, variables)
            .await
    }

    /// Creates a token with [`Self::create_token`] and returns a client that uses it.
    pub async fn create_user_client(&self, overrides: Value) -> Client {
        let created = self.create_token(overrides).await;
        self.operator.with_token(as_str(&created["token"]))
    }

    /// Removes the user `user_id` and returns the mutation's Boolean result.
    pub async fn remove_user(&self, user_id: &str) -> Value {
        let variables = json!({ "workspaceId": self.id, "userId": user_id });
        self.operator.expect_data(REMOVE_USER, variables).await
    }

    /// Returns `selection` of the workspace, as its administrator.
    pub async fn query_fields(&self, selection: &str) -> Value {
        let query = build_workspace_query(selection);
        self.admin.expect_data(&query, json!({})).await["workspace"].take()
    }
}

/// Endpoints.
impl Workspace {
    /// Creates an endpoint for `url` with default settings.
    pub async fn create_endpoint(&self, url: &str) -> Endpoint {
        self.create_endpoint_with(url, json!({})).await
    }

    /// Creates an endpoint for `url` with the additional input `fields`.
    pub async fn create_endpoint_with(&self, url: &str, fields: Value) -> Endpoint {
        let variables = json!({ "input": merge_json(json!({ "url": url }), fields) });
        let created = self.admin.expect_data(CREATE_ENDPOINT, variables).await;
        Endpoint {
            id: as_str(&created["endpoint"]["id"]).into(),
            secret: as_str(&created["signingSecret"]).into(),
        }
    }

    /// Creates an endpoint for `url` and pauses it, so that its deliveries stay pending.
    pub async fn create_paused_endpoint(&self, url: &str) -> Endpoint {
        let endpoint = self.create_endpoint(url).await;
        self.update_endpoint(&endpoint, json!({ "enabled": false }))
            .await;
        endpoint
    }

    /// Returns `selection` of `endpoint`.
    pub async fn query_endpoint(&self, endpoint: &Endpoint, selection: &str) -> Value {
        let selection = format!(
            r#"webhookEndpoint(id: "{}") {{ {selection} }}"#,
            endpoint.id
        );
        self.query_fields(&selection).await["webhookEndpoint"].take()
    }

    /// Returns `selection` of the `health` of `endpoint`.
    pub async fn query_health(&self, endpoint: &Endpoint, selection: &str) -> Value {
        let selection = format!("health {{ {selection} }}");
        self.query_endpoint(endpoint, &selection).await["health"].take()
    }

    /// Applies `patch` to `endpoint` and returns the updated endpoint.
    pub async fn update_endpoint(&self, endpoint: &Endpoint, patch: Value) -> Value {
        self.admin
            .expect_data(UPDATE_ENDPOINT, endpoint.build_variables(patch))
            .await
    }

    /// Sends a `patch` for `endpoint` that must be rejected and returns the error.
    pub async fn expect_update_error(&self, endpoint: &Endpoint, patch: Value) -> GraphqlError {
        self.admin
            .expect_error(UPDATE_ENDPOINT, endpoint.build_variables(patch))
            .await
    }

    /// Enables a paused or disabled `endpoint`.
    pub async fn enable_endpoint(&self, endpoint: &Endpoint) {
        self.update_endpoint(endpoint, json!({ "enabled": true }))
            .await;
    }

    /// Deletes `endpoint` and returns the mutation's Boolean result.
    pub async fn delete_endpoint(&self, endpoint: &Endpoint) -> Value {
        self.admin
            .expect_data(DELETE_ENDPOINT, json!({ "id": endpoint.id }))
            .await
    }

    /// Rotates the secret of `endpoint` with the input `fields` and returns the new secret.
    pub async fn rotate_secret(&self, endpoint: &Endpoint, fields: Value) -> String {
        let variables = endpoint.build_variables(fields);
        let rotated = self.admin.expect_data(ROTATE_SECRET, variables).await;
        as_str(&rotated["signingSecret"]).into()
    }

    /// Ends the grace period of every previous secret of `endpoint`.
    pub async fn expire_previous_secrets(&self, endpoint: &Endpoint) {
        self.admin
            .expect_data(EXPIRE_PREVIOUS_SECRETS, json!({ "id": endpoint.id }))
            .await;
    }
}

/// Events.
impl Workspace {
    /// Builds a valid `task.running` event for this workspace.
    pub fn build_event(&self) -> Value {
        json!({ "workspaceId": self.id, "eventType": "task.running", "payload": build_payload() })
    }

    /// Builds an event with `overrides` applied.
    pub fn build_event_with(&self, overrides: Value) -> Value {
        merge_json(self.build_event(), overrides)
    }

    /// Publishes one event and returns its id.
    pub async fn publish_event(&self) -> String {
        self.publish_event_with(json!({})).await
    }

    /// Publishes one event with `overrides` applied and returns its id.
    pub async fn publish_event_with(&self, overrides: Value) -> String {
        let response = self.post_event_with(overrides).await;
        assert_eq!(response.status, 202, "body: {}", response.body);
        as_str(&response.parse_json()["id"]).into()
    }

    /// Posts one event with `overrides` applied and returns the response without checking it.
    pub async fn post_event_with(&self, overrides: Value) -> HttpResponse {
        self.operator
            .post_events(&self.build_event_with(overrides))
            .await
    }

    /// Publishes `count` events in one request and returns their ids in order.
    pub async fn publish_events(&self, count: usize) -> Vec<String> {
        let events = Value::from(vec![self.build_event(); count]);
        let results = self.operator.post_events(&events).await.parse_json();
        as_array(&results)
            .iter()
            .map(|result| as_str(&result["id"]).into())
            .collect()
    }

    /// Releases the held event `event_id` and returns the mutation's Boolean result.
    pub async fn release_event(&self, event_id: &str) -> Value {
        let variables = json!({ "workspaceId": self.id, "eventId": event_id });
        self.operator.expect_data(RELEASE_EVENT, variables).await
    }

    /// Discards the held event `event_id` and returns the mutation's Boolean result.
    pub async fn discard_event(&self, event_id: &str) -> Value {
        let variables = json!({ "workspaceId": self.id, "eventId": event_id });
        self.operator.expect_data(DISCARD_EVENT, variables).await
    }

    /// Sends a `task.completed` test event to `endpoint` and returns its id.
    pub async fn send_test_event(&self, endpoint: &Endpoint) -> String {
        let variables = json!({ "endpointId": endpoint.id, "eventType": "task.completed" });
        let delivery = self.admin.expect_data(SEND_TEST_EVENT, variables).await;
        as_str(&delivery["event"]["id"]).into()
    }
}

/// Deliveries.
impl Workspace {
    /// Returns `selection` of the delivery of `event_id` to `endpoint`.
    pub async fn query_delivery(
        &self,
        endpoint: &Endpoint,
        event_id: &str,
        selection: &str,
    ) -> Value {
        let selection = format!(r#"delivery(eventId: "{event_id}") {{ {selection} }}"#);
        self.query_endpoint(endpoint, &selection).await["delivery"].take()
    }

    /// Waits until the `status` or `waitingReason` of a delivery equals `state`.
    pub async fn wait_for_delivery_state(&self, endpoint: &Endpoint, event_id: &str, state: &str) {
        wait_until(&format!("delivery state {state}"), async || {
            let delivery = self
                .query_delivery(endpoint, event_id, "status waitingReason")
                .await;
            delivery["status"] == state || delivery["waitingReason"] == state
        })
        .await;
    }

    /// Resends the delivery of `event_id` to `endpoint` and asserts that it becomes pending.
    pub async fn resend_delivery(&self, endpoint: &Endpoint, event_id: &str) {
        let variables = json!({ "endpointId": endpoint.id, "eventId": event_id });
        let delivery = self.admin.expect_data(RESEND_DELIVERY, variables).await;
        assert_eq!(delivery["status"], "PENDING");
    }

    /// Starts a replay since [`DISTANT_PAST`] with `overrides`, and returns `queued` and `done`.
    pub async fn replay_deliveries(&self, endpoint: &Endpoint, overrides: Value) -> Value {
        let fields = merge_json(json!({ "since": DISTANT_PAST }), overrides);
        self.admin
            .expect_data(REPLAY_DELIVERIES, endpoint.build_variables(fields))
            .await
    }

    /// Starts a replay of every event, whatever its delivery status.
    pub async fn replay_all_events(&self, endpoint: &Endpoint) -> Value {
        self.replay_deliveries(endpoint, json!({ "onlyFailed": false }))
            .await
    }
}
