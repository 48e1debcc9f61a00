//! Tracks whether a connection is waiting for its client, so that the server knows which to close
//! when it reaches its connection limit.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Instant;

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};

/// The state of one connection. Clones share it.
#[derive(Clone)]
pub struct ConnectionActivity(Arc<Mutex<State>>);

struct State {
    /// When the connection was opened, or its latest request started or ended.
    changed_at: Instant,
    has_request: bool,
    is_waiting_for_body: bool,
}

/// A request body that records whether its reader is waiting for the client.
pub struct TrackedBody {
    body: Incoming,
    activity: ConnectionActivity,
}

impl ConnectionActivity {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State::new(false))))
    }

    /// Returns since when the connection has been idle, or receiving one request body. Returns
    /// `None` while the server is working on a request.
    pub fn get_waiting_since(&self) -> Option<Instant> {
        let state = self.0.lock().unwrap();
        (!state.has_request || state.is_waiting_for_body).then_some(state.changed_at)
    }

    pub fn start_request(&self, body: Incoming) -> TrackedBody {
        *self.0.lock().unwrap() = State::new(true);
        TrackedBody {
            body,
            activity: self.clone(),
        }
    }

    pub fn end_request(&self) {
        *self.0.lock().unwrap() = State::new(false);
    }
}

impl State {
    fn new(has_request: bool) -> Self {
        Self {
            changed_at: Instant::now(),
            has_request,
            is_waiting_for_body: false,
        }
    }
}

impl Body for TrackedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let poll = Pin::new(&mut self.body).poll_frame(context);
        self.activity.0.lock().unwrap().is_waiting_for_body = poll.is_pending();
        poll
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
