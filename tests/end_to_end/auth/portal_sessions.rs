//! Portal links, sessions and security headers. `tests/node/browser` tests the pages themselves.

use reqwest::Method;
use serde_json::json;

use crate::support::{
    CREATE_PORTAL_LINK, Client, HttpResponse, Server, TestApp, UNUSED_URL, Workspace,
    assert_contains, assert_secret_absent, build_workspace_query, send_request, wait_until,
};

/// Redeems the portal `link` and returns the `Set-Cookie` header if it created a session.
async fn redeem_link(app: &TestApp, link: &str) -> Option<String> {
    let response = app.anonymous.post("/portal/enter", link.to_owned()).await;
    let set_cookie = response.headers.get("set-cookie")?;
    Some(set_cookie.to_str().unwrap().to_owned())
}

/// Creates a session for the user of `client` and returns its `Set-Cookie` header.
async fn create_session(app: &TestApp, client: &Client) -> String {
    let link = client.create_portal_link().await;
    redeem_link(app, &link).await.unwrap()
}

/// Requests `path` with the cookie from the header `set_cookie`.
async fn request_page(app: &TestApp, set_cookie: &str, method: Method, path: &str) -> HttpResponse {
    let cookie = set_cookie.split(';').next().unwrap();
    send_request(
        app.anonymous
            .build_request(method, path)
            .header("cookie", cookie),
    )
    .await
}

/// Returns the status of a page that requires a session.
async fn get_protected_page_status(app: &TestApp, set_cookie: &str) -> u16 {
    request_page(app, set_cookie, Method::GET, "/portal/audit")
        .await
        .status
}

/// Extracts the session token from the header `set_cookie`.
fn parse_session_token(set_cookie: &str) -> &str {
    set_cookie.split(['=', ';']).nth(1).unwrap()
}

#[tokio::test]
async fn portal_link_for_operator_is_unauthorized() {
    let app = TestApp::start().await;
    let error = app
        .operator
        .expect_error(CREATE_PORTAL_LINK, json!({}))
        .await;
    assert_eq!(error.code, "UNAUTHORIZED");
}

#[tokio::test]
async fn link_token_used_as_cookie_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let link = workspace.admin.create_portal_link().await;

    let cookie = link.replace("link=", "portal_session=");
    assert_eq!(get_protected_page_status(&app, &cookie).await, 403);
    assert!(redeem_link(&app, &link).await.is_some());
}

#[tokio::test]
async fn link_redeemed_concurrently_creates_one_session() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let link = workspace.admin.create_portal_link().await;

    let results = tokio::join!(redeem_link(&app, &link), redeem_link(&app, &link));

    let cookie = results
        .0
        .xor(results.1)
        .expect("exactly one request must create a session");
    assert_contains(&cookie, "; HttpOnly; SameSite=Lax; Path=/portal");
    assert_eq!(get_protected_page_status(&app, &cookie).await, 200);
}

#[tokio::test]
async fn session_token_is_not_stored_in_plaintext() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let cookie = create_session(&app, &workspace.admin).await;

    assert_secret_absent(
        &app.database.dump_rows().await,
        parse_session_token(&cookie),
    );
}

#[tokio::test]
async fn session_token_used_as_bearer_token_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let cookie = create_session(&app, &workspace.admin).await;
    assert_eq!(get_protected_page_status(&app, &cookie).await, 200);

    let client = app.anonymous.with_token(parse_session_token(&cookie));
    let error = client
        .expect_error(&build_workspace_query("id"), json!({}))
        .await;
    assert_eq!(error.code, "UNAUTHORIZED");
}

#[tokio::test]
async fn expired_link_or_session_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let cookie = create_session(&app, &workspace.admin).await;
    assert_eq!(get_protected_page_status(&app, &cookie).await, 200);
    let link = workspace.admin.create_portal_link().await;

    app.database
        .execute_sql("UPDATE hookyard.sessions SET expires_at = now()")
        .await;

    assert_eq!(redeem_link(&app, &link).await, None);
    assert_eq!(get_protected_page_status(&app, &cookie).await, 403);
}

#[tokio::test]
async fn new_session_deletes_expired_sessions() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    create_session(&app, &workspace.admin).await;
    workspace.admin.create_portal_link().await;
    app.database
        .execute_sql("UPDATE hookyard.sessions SET expires_at = now()")
        .await;

    create_session(&app, &workspace.admin).await;

    assert_eq!(app.database.count_rows("sessions").await, 1);
}

#[tokio::test]
async fn session_with_expired_workspace_token_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let cookie = create_session(&app, &workspace.admin).await;

    app.database
        .execute_sql("UPDATE hookyard.tokens SET expires_at = now()")
        .await;

    wait_until("the session to be rejected", async || {
        get_protected_page_status(&app, &cookie).await == 403
    })
    .await;
}

/// Creates an endpoint, a workflow, an event and a run, and returns all their portal paths.
async fn create_resource_paths(workspace: &Workspace) -> Vec<String> {
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let workflow = workspace.create_live_workflow(json!({})).await;
    let event_id = workspace.publish_event().await;
    let run_id = workflow.trigger_run("{}").await;

    let mut paths = Vec::new();
    for suffix in [
        "",
        "/verify",
        "/edit",
        "/pause",
        "/resume",
        "/test",
        "/rotate",
        "/expire",
        "/delete",
        "/replay",
        "/replay/progress",
        &format!("/deliveries/{event_id}"),
    ] {
        paths.push(format!("/portal/endpoints/{}{suffix}", endpoint.id));
    }
    for suffix in [
        "",
        "/edit",
        "/publish",
        "/resume",
        "/pause",
        "/take-over",
        "/restore/1",
        "/rotate",
        "/delete",
        "/run",
        &format!("/runs/{run_id}"),
    ] {
        paths.push(format!("/portal/workflows/{}{suffix}", workflow.id));
    }
    paths.push(format!("/portal/events/{event_id}"));
    paths.push(format!("/portal/events/{event_id}/payload"));
    paths
}

#[tokio::test]
async fn resource_page_without_permission_is_denied() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let paths = create_resource_paths(&workspace).await;
    let foreign_admin = app.create_workspace().await.admin;
    let member = workspace
        .create_user_client(json!({ "userId": "other", "role": "MEMBER" }))
        .await;
    let cookies = [
        "none=".to_owned(),
        create_session(&app, &foreign_admin).await,
        create_session(&app, &member).await,
    ];
    let audit_entry_count = app.database.count_rows("audit_log").await;

    for path in &paths {
        for cookie in &cookies {
            let get_response = request_page(&app, cookie, Method::GET, path).await;
            assert!(matches!(get_response.status, 403..=405), "GET {path}");
            let policy = get_response.get_header("content-security-policy");
            assert_contains(policy, "frame-ancestors 'none'");

            let post_response = request_page(&app, cookie, Method::POST, path).await;
            assert!(matches!(post_response.status, 403..=405), "POST {path}");
        }
    }
    assert_eq!(
        app.database.count_rows("audit_log").await,
        audit_entry_count
    );
}

#[tokio::test]
async fn public_url_determines_portal_scope() {
    for (public_url, expected_cookie_part, expected_base) in [
        (
            "https://hooks.example.com",
            "__Host-portal_session=",
            "/portal/",
        ),
        (
            "https://example.com/hooks/",
            "; HttpOnly; SameSite=Lax; Secure; Path=/hooks/portal",
            "/hooks/portal/",
        ),
    ] {
        let app = TestApp::start_with_env(&[("HOOKYARD_PUBLIC_URL", public_url)]).await;
        let workspace = app.create_workspace().await;

        let cookie = create_session(&app, &workspace.admin).await;
        assert_contains(&cookie, expected_cookie_part);
        let page = app.anonymous.get("/portal/catalog").await;
        assert_contains(&page.body, &format!(r#"<base href="{expected_base}">"#));
    }
}

#[tokio::test]
async fn frame_ancestors_with_invalid_origin_fails_startup() {
    let env_vars = [("HOOKYARD_FRAME_ANCESTORS", "https://a.example;script-src")];
    let stderr = Server::expect_startup_error(&env_vars).await;
    assert_contains(&stderr, "is not an origin");
}
