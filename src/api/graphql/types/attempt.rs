//! The attempts of a delivery.

use async_graphql::{Context, Enum, ID, Object};

use super::delivery::load_delivery_id;
use super::scalars::Date;
use crate::deliveries;
use crate::error::Result;

/// The reason that an attempt failed.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "deliveries::FailureKind")]
enum AttemptError {
    /// The receiver responded with a status other than 2xx.
    HttpStatus,
    /// No response was received within the timeout.
    Timeout,
    /// The host name could not be resolved.
    Dns,
    /// The connection could not be established, or was interrupted.
    Connection,
    /// Certificate validation or the TLS handshake failed.
    Tls,
    /// The URL resolves to an address that is not public.
    BlockedAddress,
    /// The event lacks the version that the endpoint pins. No request was sent.
    VersionUnavailable,
}

pub struct Attempt {
    pub delivery: deliveries::Delivery,
    pub attempt: deliveries::Attempt,
}

/// One HTTP request to a receiver.
#[Object]
impl Attempt {
    /// An opaque id.
    async fn id(&self, context: &Context<'_>) -> Result<ID> {
        let delivery_id = load_delivery_id(context, &self.delivery).await?;
        let start_micros = self.attempt.started_at.timestamp_micros();
        Ok(ID(format!("{delivery_id}:{start_micros}")))
    }

    /// When the attempt started.
    async fn started_at(&self) -> Date {
        Date(self.attempt.started_at)
    }

    /// The duration in milliseconds, from the DNS lookup to the last byte read.
    async fn duration_ms(&self) -> i32 {
        self.attempt.duration_ms
    }

    /// The HTTP status code. Null if no response was received.
    async fn response_status(&self) -> Option<i32> {
        self.attempt.response_status.map(Into::into)
    }

    /// The first 1,024 bytes of the response body, with invalid UTF-8 replaced by U+FFFD. Null if
    /// no response was received.
    async fn response_body(&self) -> Option<&str> {
        self.attempt.response_body.as_deref()
    }

    /// The reason for the failure. Null if the attempt succeeded.
    async fn error(&self) -> Option<AttemptError> {
        self.attempt.failure.map(|failure| failure.kind().into())
    }

    /// A human-readable explanation of the failure and how to fix it. Null if the attempt
    /// succeeded.
    async fn cause(&self) -> Option<String> {
        let failure = self.attempt.failure?;
        Some(failure.explain(self.attempt.response_status))
    }
}
