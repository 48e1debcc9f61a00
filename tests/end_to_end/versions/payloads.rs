//! Publishing one event in several versions.

use serde_json::json;

use super::{NAME, build_event, build_pin, build_version, publish_event, start_app};
use crate::support::{
    MockReceiver, PUBLISH_EVENT, as_str, assert_contains, assert_not_contains, merge_json,
};

#[tokio::test]
async fn invalid_combination_of_fields_is_rejected() {
    let (app, workspace) = start_app().await;
    let eleven_versions = (1..=11).map(|number| (number.to_string(), json!({})));
    let eleven_versions: serde_json::Map<_, _> = eleven_versions.collect();
    for (overrides, expected_message) in [
        (json!({ "payload": null }), "cannot both be given"),
        (json!({ "payloads": null }), "payload is required"),
        (json!({ "version": "1" }), "version cannot be given"),
        (json!({ "payloads": {} }), "1 to 10 versions"),
        (json!({ "payloads": eleven_versions }), "1 to 10 versions"),
        (json!({ "payloads": [] }), "object from version to payload"),
        (
            json!({ "payloads": { "2": { "total2": 5 } } }),
            "version \"1\"",
        ),
    ] {
        let valid = build_event(&workspace, &["1", "2"]);
        let invalid = merge_json(valid.clone(), overrides);

        let response = app.operator.post_events(&json!([valid, invalid])).await;

        let problem = response.parse_json();
        assert_eq!(problem["error"], "invalid_request", "{problem}");
        assert_eq!(problem["index"], 1, "{problem}");
        assert_contains(as_str(&problem["message"]), expected_message);
    }
    assert_eq!(app.database.count_rows("events").await, 0);
}

#[tokio::test]
async fn repeated_version_is_rejected() {
    let (app, workspace) = start_app().await;
    let event = build_event(&workspace, &["1", "2"]).to_string();

    let body = event.replace(r#""2":{"total2""#, r#""1":{"total1""#);
    let response = app.operator.post("/events", body).await;

    assert_eq!(response.status, 400);
    assert_contains(&response.body, "more than once");
}

#[tokio::test]
async fn each_payload_is_validated_against_its_version() {
    let (app, workspace) = start_app().await;
    let mut event = build_event(&workspace, &["1", "2"]);
    event["payloads"]["2"]["total2"] = json!("five");

    let problem = app.operator.post_events(&event).await.parse_json();

    assert_eq!(problem["error"], "invalid_payload");
    assert_eq!(problem["violations"][0]["pointer"], "/total2");
    assert_contains(as_str(&problem["message"]), "version \"2\"");
}

#[tokio::test]
async fn unknown_version_is_rejected() {
    let (app, workspace) = start_app().await;

    let event = build_event(&workspace, &["1", "3"]);
    let response = app.operator.post_events(&event).await;

    assert_eq!(response.parse_json()["error"], "unknown_event_type");
}

#[tokio::test]
async fn idempotency_key_covers_every_version_but_not_their_order() {
    let (app, workspace) = start_app().await;
    let key = json!({ "idempotencyKey": "invoice-7" });
    let build_keyed = |versions| merge_json(build_event(&workspace, versions), key.clone());
    let event_id = publish_event(&workspace, &build_keyed(&["1", "2"])).await;
    let mut changed = build_keyed(&["1", "2"]);
    changed["payloads"]["2"]["total2"] = json!(6);

    let repeat = app.operator.post_events(&build_keyed(&["2", "1"])).await;

    let expected = json!({ "id": event_id, "duplicate": true });
    assert_eq!(repeat.parse_json(), expected);
    for conflicting in [changed, build_keyed(&["1"])] {
        assert_eq!(app.operator.post_events(&conflicting).await.status, 409);
    }
}

#[tokio::test]
async fn mutation_stores_and_delivers_each_version_byte_for_byte() {
    let (app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    workspace
        .create_endpoint_with(&receiver.url, build_pin("2"))
        .await;
    let second_payload = " { \"total2\": 5,\n\"rate\": 1.10, \"note\": \"\\u0000\" }\n";
    let payloads = json!([
        { "version": "1", "payload": "{\"total1\":5}" },
        { "version": "2", "payload": second_payload },
    ]);
    let input = json!({ "workspaceId": workspace.id, "eventType": NAME, "payloads": payloads });

    let variables = json!({ "input": input });
    app.operator.expect_data(PUBLISH_EVENT, variables).await;

    assert_eq!(receiver.wait_for_next_request().await.body, second_payload);
    let selection = "events { data { version payloads { version payload } } }";
    let fields = workspace.query_fields(selection).await;
    let expected = json!([{ "version": "1", "payloads": payloads }]);
    assert_eq!(fields["events"]["data"], expected);
}

#[tokio::test]
async fn envelope_names_the_version_of_each_payload() {
    let (app, workspace) = start_app().await;
    let definition = build_version("1", json!({ "envelope": true }));
    app.operator.register_event_type(&definition).await;
    let mut receiver = MockReceiver::start().await;
    workspace
        .create_endpoint_with(&receiver.url, build_pin("2"))
        .await;

    publish_event(&workspace, &build_event(&workspace, &["1", "2"])).await;

    let expected =
        json!({ "event": NAME, "version": "2", "workspaceId": workspace.id, "total2": 5 });
    assert_eq!(
        receiver.wait_for_next_request().await.parse_json(),
        expected
    );
}

#[tokio::test]
async fn discarding_erases_every_version() {
    let (app, workspace) = start_app().await;
    let mut event = merge_json(
        build_event(&workspace, &["1", "2"]),
        json!({ "hold": true }),
    );
    event["payloads"]["2"]["note"] = json!("confidential");
    let event_id = publish_event(&workspace, &event).await;

    workspace.discard_event(&event_id).await;

    let rows = app.database.dump_rows().await;
    assert_not_contains(&rows, &hex::encode("confidential"));
    let fields = workspace
        .query_fields("events { data { payloads { payload } } }")
        .await;
    let expected = json!([{ "payloads": [{ "payload": "null" }] }]);
    assert_eq!(fields["events"]["data"], expected);
}
