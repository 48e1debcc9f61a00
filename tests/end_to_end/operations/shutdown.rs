//! Graceful shutdown.

use nix::sys::signal::Signal;

use crate::support::{MockReceiver, TestApp};

#[tokio::test]
async fn sigterm_waits_for_attempts_in_flight() {
    let mut app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    workspace.create_endpoint(&receiver.url).await;
    workspace.publish_event().await;
    receiver.wait_for_requests(1).await;

    app.send_signal(Signal::SIGTERM);
    app.log.wait_for_line("stopping").await;
    receiver.unblock();

    assert!(app.wait_for_exit().await.success());
    assert_eq!(app.database.count_rows("queue").await, 0);
    assert_eq!(
        app.database
            .count_rows("deliveries WHERE status = 'SUCCEEDED'")
            .await,
        1
    );
}
