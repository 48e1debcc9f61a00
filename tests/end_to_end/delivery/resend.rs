//! `resendDelivery`.

use serde_json::json;

use crate::support::{MockReceiver, RESEND_DELIVERY, TestApp, as_array, collect_field};

#[tokio::test]
async fn resend_restarts_retry_schedule_of_same_delivery() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_failing_if(|request| request.index < 5).await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "FAILED")
        .await;

    workspace.resend_delivery(&endpoint, &event_id).await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;

    let selection = "deliveries { data { attempts { responseStatus } } }";
    let fields = workspace.query_endpoint(&endpoint, selection).await;
    let deliveries = as_array(&fields["deliveries"]["data"]);
    assert_eq!(deliveries.len(), 1);
    assert_eq!(
        collect_field(&deliveries[0]["attempts"], "responseStatus"),
        json!([500, 500, 500, 500, 500, 204])
    );
    assert_eq!(receiver.get_event_ids(), [event_id.as_str(); 6]);
}

#[tokio::test]
async fn resend_without_existing_delivery_returns_not_found() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let earlier_event_id = workspace.publish_event().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    for event_id in [earlier_event_id.as_str(), "msg_1"] {
        let variables = json!({ "endpointId": endpoint.id, "eventId": event_id });
        let error = workspace
            .admin
            .expect_error(RESEND_DELIVERY, variables)
            .await;
        assert_eq!(error.message, "Delivery not found");
    }
}

#[tokio::test]
async fn resend_during_attempt_is_sent_after_it() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_id = workspace.publish_event().await;
    receiver.wait_for_requests(1).await;

    workspace.resend_delivery(&endpoint, &event_id).await;
    receiver.unblock();
    app.wait_for_empty_queue().await;

    assert_eq!(receiver.get_event_ids(), [event_id.as_str(); 2]);
}
