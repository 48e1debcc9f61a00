//! The `Idempotency-Key` header of `POST /events`.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{HttpResponse, TestApp, assert_contains, send_request};

async fn post_with_key(app: &TestApp, key: &str, body: &Value) -> HttpResponse {
    let request = app.operator.build_request(Method::POST, "/events");
    send_request(request.header("idempotency-key", key).json(body)).await
}

#[tokio::test]
async fn header_and_field_are_the_same_key() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event = workspace.build_event();
    let event_with_key = workspace.build_event_with(json!({ "idempotencyKey": "order-1" }));

    let first = post_with_key(&app, "order-1", &event).await;

    assert_eq!(first.status, 202);
    let expected = json!({ "id": first.parse_json()["id"], "duplicate": true });
    for repeat in [
        post_with_key(&app, "order-1", &event).await,
        post_with_key(&app, "order-1", &event_with_key).await,
        app.operator.post_events(&event_with_key).await,
    ] {
        assert_eq!(repeat.parse_json(), expected);
    }
}

#[tokio::test]
async fn header_with_an_array_or_a_different_field_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    for (body, expected_message) in [
        (
            json!([workspace.build_event()]),
            "applies to a single event",
        ),
        (
            workspace.build_event_with(json!({ "idempotencyKey": "order-2" })),
            "differs from",
        ),
    ] {
        let response = post_with_key(&app, "order-1", &body).await;

        assert_eq!(response.status, 400);
        assert_contains(&response.body, expected_message);
    }
    assert_eq!(app.database.count_rows("events").await, 0);
}
