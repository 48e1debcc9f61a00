//! Authentication, rate limiting and deduplication of requests to a trigger URL.

use reqwest::Method;
use serde_json::json;
use tokio::task::JoinSet;

use super::{MAX_BODY_BYTES, assert_rejected};
use crate::support::{
    Server, TestApp, Workflow, as_str, assert_contains, assert_secret_absent, merge_json,
    send_request,
};

/// Sends one request for each check of the trigger URL, and asserts that check's error.
///
/// Each request would also fail the later checks. Returns the workflow that it created.
async fn assert_errors_in_check_order(app: &TestApp) -> Workflow {
    let workspace = app.create_workspace().await;
    let fields = json!({ "trigger": "MANUAL", "requestsPerMinute": 4 });
    let workflow = Workflow::create(&workspace.admin, fields).await;
    let oversized_body = "x".repeat(MAX_BODY_BYTES + 1);
    let oversized_key = "k".repeat(256);
    let build_request = |body: &str, key: &str| {
        workflow
            .build_trigger_request(body.to_owned())
            .header("idempotency-key", key)
    };
    let build_unauthorized_request =
        || build_request(&oversized_body, &oversized_key).header("x-webhook-secret", "whsec_wrong");

    let request = app
        .anonymous
        .build_request(Method::PUT, "/api/webhooks/workflows/whk_none");
    assert_rejected(request, 405, "method_not_allowed").await;
    let request = app
        .anonymous
        .build_request(Method::POST, "/api/webhooks/workflows/%ff/x");
    assert_rejected(request, 404, "not_found").await;

    // The URL exists only while the state is `LIVE` and the trigger is `WEBHOOK`.
    for patch in [
        json!({ "state": "LIVE" }),
        json!({ "state": "PAUSED", "trigger": "WEBHOOK" }),
        json!({ "state": "LIVE" }),
    ] {
        assert_rejected(build_unauthorized_request(), 404, "not_found").await;
        workflow.update(patch).await;
    }
    assert_rejected(build_unauthorized_request(), 401, "unauthorized").await;

    for (body, key, expected_status, expected_error) in [
        (
            oversized_body.as_str(),
            oversized_key.as_str(),
            413,
            "body_too_large",
        ),
        ("{", oversized_key.as_str(), 400, "idempotency_key_too_long"),
        ("", "key", 400, "invalid_json"),
        ("{}", "key", 409, "no_version"),
    ] {
        assert_rejected(build_request(body, key), expected_status, expected_error).await;
    }

    // Those four requests used up the rate limit, which is checked before the body.
    let response = send_request(build_request(&oversized_body, &oversized_key)).await;
    assert_eq!(response.status, 429);
    let retry_after_ms = response.parse_json()["retryAfterMs"].as_u64().unwrap();
    assert_eq!(
        response.get_header("retry-after"),
        retry_after_ms.div_ceil(1000).to_string()
    );
    workflow
}

#[tokio::test]
async fn trigger_with_several_errors_reports_first_failed_check() {
    let app = TestApp::start().await;
    assert_errors_in_check_order(&app).await;
}

#[tokio::test]
async fn trigger_credentials_are_never_persisted_in_plaintext() {
    let app = TestApp::start_with_env(&[("HOOKYARD_LOG_LEVEL", "debug")]).await;
    let workflow = assert_errors_in_check_order(&app).await;

    let url_token = workflow.url.rsplit('/').next().unwrap();
    for text in [app.database.dump_rows().await, app.log.get_text()] {
        assert_secret_absent(&text, url_token);
        assert_secret_absent(&text, &workflow.secret);
    }
}

#[tokio::test]
async fn unauthorized_triggers_have_separate_rate_limit() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = workspace
        .create_live_workflow(json!({ "requestsPerMinute": 2 }))
        .await;

    for (secret, expected_statuses) in [("", [401, 401, 429]), (&workflow.secret, [202, 202, 429])]
    {
        for expected_status in expected_statuses {
            let request = app
                .anonymous
                .build_request(Method::POST, workflow.trigger_path())
                .header("x-webhook-secret", secret)
                .body("1");
            assert_eq!(send_request(request).await.status, expected_status);
        }
    }
    let metrics = app.operator.get("/metrics").await.body;
    assert_contains(
        &metrics,
        "hookyard_triggers_total{outcome=\"rate_limited\"} 2",
    );
}

#[tokio::test]
async fn concurrent_triggers_with_same_key_create_one_run_per_workflow() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_server = Server::start_with_database(&app.database, &[]).await;
    let clients = [&app.operator, &other_server.operator];

    for _ in 0..2 {
        let workflow = workspace.create_live_workflow(json!({})).await;
        let mut tasks = JoinSet::new();
        for client in clients.iter().cycle().take(20) {
            let request = workflow
                .build_trigger_request_for(client, "{}")
                .header("idempotency-key", "é".as_bytes());
            tasks.spawn(send_request(request));
        }
        let mut responses = tasks.join_all().await;

        responses.sort_by_key(|response| response.status);
        let accepted = responses.pop().unwrap();
        assert_eq!(accepted.status, 202);
        let expected_body = merge_json(accepted.parse_json(), json!({ "duplicate": true }));
        for response in responses {
            assert_eq!(response.status, 200);
            assert_eq!(response.parse_json(), expected_body);
        }
    }
    assert_eq!(app.database.count_rows("runs").await, 2);
}

#[tokio::test]
async fn rotation_with_default_grace_keeps_old_secret_valid() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = workspace.create_live_workflow(json!({})).await;

    let rotated = workflow
        .run_mutation("rotateWorkflowSecret", "", "url secret")
        .await;

    assert_eq!(rotated["url"], workflow.url);
    assert_ne!(rotated["secret"], workflow.secret);
    workflow.trigger_run("{}").await;
}

#[tokio::test]
async fn rotation_with_zero_grace_invalidates_old_secret() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut workflow = workspace.create_live_workflow(json!({})).await;
    // The original secret is in its grace period, and the server has cached it.
    workflow
        .run_mutation("rotateWorkflowSecret", "", "secret")
        .await;
    workflow.trigger_run("{}").await;

    let rotated = workflow
        .run_mutation("rotateWorkflowSecret", "gracePeriodSeconds: 0", "secret")
        .await;

    assert_rejected(workflow.build_trigger_request("{}"), 401, "unauthorized").await;
    workflow.secret = as_str(&rotated["secret"]).into();
    workflow.trigger_run("{}").await;
}
