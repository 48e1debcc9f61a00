//! A webhook receiver that records its requests.

use axum::response::{IntoResponse, Response};
use tokio::sync::watch;

use super::{ReceivedRequest, build_response, start_https_server, with_timeout};

/// An HTTPS server that records every request. It keeps serving after it is dropped.
pub struct MockReceiver {
    pub url: String,
    requests: watch::Receiver<Vec<ReceivedRequest>>,
    /// The index of the request that [`Self::wait_for_next_request`] returns next.
    next_index: usize,
    /// The response status, which is `None` while blocked. Absent with a custom handler.
    status_sender: Option<watch::Sender<Option<u16>>>,
}

impl MockReceiver {
    /// Starts a receiver that responds with 204.
    pub async fn start() -> Self {
        Self::start_with_status(204).await
    }

    /// Starts a receiver that responds with `status` until [`Self::set_status`] changes it.
    pub async fn start_with_status(status: u16) -> Self {
        Self::start_with_status_channel(Some(status)).await
    }

    /// Starts a receiver that records requests but does not respond until [`Self::unblock`].
    pub async fn start_blocked() -> Self {
        Self::start_with_status_channel(None).await
    }

    /// Starts a receiver that responds with the value of `status_sender` once it has one.
    async fn start_with_status_channel(initial_status: Option<u16>) -> Self {
        let status_sender = watch::Sender::new(initial_status);
        let status_receiver = status_sender.subscribe();
        let mut receiver = Self::start_with_async_handler(move |_| {
            let mut status_receiver = status_receiver.clone();
            async move {
                match status_receiver.wait_for(Option::is_some).await {
                    Ok(status) => build_response(status.unwrap()),
                    // The receiver was dropped while blocked.
                    Err(_) => build_response(500),
                }
            }
        })
        .await;
        receiver.status_sender = Some(status_sender);
        receiver
    }

    /// Starts a receiver that responds with 500 if `should_fail` returns true, and otherwise 204.
    pub async fn start_failing_if(
        should_fail: impl Fn(&ReceivedRequest) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::start_with_handler(move |request| {
            build_response(if should_fail(&request) { 500 } else { 204 })
        })
        .await
    }

    /// Starts a receiver that responds with the result of `handler`.
    pub async fn start_with_handler<R: IntoResponse>(
        handler: impl Fn(ReceivedRequest) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::start_with_async_handler(move |request| {
            std::future::ready(handler(request).into_response())
        })
        .await
    }

    /// Starts a receiver that responds with the result of the asynchronous `handler`.
    pub async fn start_with_async_handler<H, F>(handler: H) -> Self
    where
        H: Fn(ReceivedRequest) -> F + Send + Sync + 'static,
        F: Future<Output = Response> + Send + 'static,
    {
        let request_sender = watch::Sender::new(Vec::new());
        let requests = request_sender.subscribe();
        let url = start_https_server(move |mut request| {
            request_sender.send_modify(|requests| {
                request.index = requests.len();
                requests.push(request.clone());
            });
            let response = handler(request);
            async { Some(response.await) }
        })
        .await;
        Self {
            url,
            requests,
            next_index: 0,
            status_sender: None,
        }
    }

    /// Sets the status of all further responses.
    pub fn set_status(&self, status: u16) {
        let sender = self
            .status_sender
            .as_ref()
            .expect("a custom handler sets its own status");
        sender.send_replace(Some(status));
    }

    /// Responds with 204 to all blocked and further requests.
    pub fn unblock(&self) {
        self.set_status(204);
    }

    /// Waits for the first request that this method has not yet returned.
    pub async fn wait_for_next_request(&mut self) -> ReceivedRequest {
        let index = self.next_index;
        self.next_index += 1;
        self.wait_for_requests(index + 1).await;
        self.requests.borrow()[index].clone()
    }

    /// Waits until at least `count` requests have arrived.
    pub async fn wait_for_requests(&self, count: usize) {
        let mut receiver = self.requests.clone();
        let arrival = receiver.wait_for(|requests| requests.len() >= count);
        with_timeout(&format!("{count} requests"), arrival)
            .await
            .unwrap();
    }

    /// Returns the requests in arrival order.
    pub fn get_requests(&self) -> Vec<ReceivedRequest> {
        self.requests.borrow().clone()
    }

    /// Returns the number of requests so far.
    pub fn count_requests(&self) -> usize {
        self.requests.borrow().len()
    }

    /// Returns the event id of each request, in arrival order.
    pub fn get_event_ids(&self) -> Vec<String> {
        self.requests
            .borrow()
            .iter()
            .map(ReceivedRequest::get_event_id)
            .collect()
    }

    /// Returns the distinct event ids in ascending order, which is their creation order.
    pub fn get_distinct_event_ids(&self) -> Vec<String> {
        let mut event_ids = self.get_event_ids();
        event_ids.sort();
        event_ids.dedup();
        event_ids
    }
}
