//! The default output of schemars: it registers unchanged, and means what the Rust types mean.

use std::collections::BTreeMap;

use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{TestApp, build_definition, merge_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only deserialized")]
struct Order {
    id: u64,
    period: (chrono::NaiveDate, u8),
    /// A description, which schemars writes next to the `$ref`.
    status: Status,
    quantities: BTreeMap<u32, i32>,
    parent: Option<Box<Order>>,
    #[serde(flatten)]
    payment: Payment,
}

#[derive(Deserialize, JsonSchema)]
enum Status {
    Open,
    Paid,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only deserialized")]
enum Payment {
    Card { digits: String },
    Transfer(String),
}

#[tokio::test]
async fn schema_accepts_the_payloads_that_serde_accepts() {
    let app = TestApp::start().await;
    let definition = build_definition("order.paid", "1", schema_for!(Order).to_value());
    app.operator.register_event_type(&definition).await;
    let order = json!({
        "id": u64::MAX,
        "period": ["2027-01-04", 30],
        "status": "Paid",
        "quantities": { "7": -1 },
        "Card": { "digits": "4242" },
    });

    for (changes, is_valid) in [
        (json!({}), true),
        (json!({ "parent": order }), true),
        (json!({ "id": -1 }), false),
        (json!({ "period": [30, "2027-01-04"] }), false),
        (json!({ "period": ["2027-01-04", 30, 1] }), false),
        (json!({ "status": "Lost" }), false),
        (json!({ "quantities": { "a": 1 } }), false),
        (json!({ "parent": {} }), false),
        (json!({ "Transfer": 1 }), false),
        (json!({ "unknown": 1 }), false),
    ] {
        let payload: Value = merge_json(order.clone(), changes);
        assert_eq!(Order::deserialize(&payload).is_ok(), is_valid, "{payload}");

        let event =
            json!({ "workspaceId": "@operator", "eventType": "order.paid", "payload": payload });
        let response = app.operator.post_events(&event).await;
        assert_eq!(
            response.status,
            if is_valid { 202 } else { 422 },
            "{payload}"
        );
    }
}
