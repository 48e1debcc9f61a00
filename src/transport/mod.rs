//! Sends one signed HTTP request to a receiver, and classifies the result.
//!
//! This is the only part of delivery that knows HTTP. It follows no redirects, and ignores proxy
//! environment variables.

mod classify;
mod client;
mod pool;
mod redaction;
mod request;
mod resolver;
mod response;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::time::{Instant, timeout_at};

use self::classify::classify_attempt;
use self::client::{ConnectionReuse, HttpClient};
use self::request::RequestBuilder;
use self::response::{Response, read_response};
use crate::deliveries::{Failure, Message, NewAttempt};
use crate::endpoints::address_policy::AddressPolicy;
use crate::endpoints::health::AttemptResult;
use crate::endpoints::{EndpointConfig, MAX_TIMEOUT_SECONDS};

pub struct TransportConfig {
    /// The product name in `User-Agent` and in the `X-<Brand>-…` headers.
    pub brand: String,
    /// Applies to endpoints that do not set `bodySignature`.
    pub default_body_signature: bool,
    /// Applies to endpoints that do not set `timeoutSeconds`.
    pub default_timeout: Duration,
    /// A PEM file of root certificates to trust in addition to the system's.
    pub ca_file: Option<PathBuf>,
    /// If it is empty, the system's DNS servers are used.
    pub dns_servers: Vec<SocketAddr>,
    pub max_idle_connections: usize,
}

/// The outbound HTTP client for deliveries.
pub struct Transport {
    client: HttpClient,
    address_policy: Arc<AddressPolicy>,
    request_builder: RequestBuilder,
    default_timeout: Duration,
}

/// The result of [`Transport::send`].
pub struct SendReport {
    pub result: AttemptResult,
    /// The minimum delay before a retry, if the receiver specified one.
    pub retry_after: Option<Duration>,
    /// The same delay, if it applies to all deliveries to the endpoint.
    pub pause: Option<Duration>,
    pub attempt: NewAttempt,
    /// The preceding attempt, if that failed because its pooled connection had been closed. It is
    /// logged because it may have reached the receiver.
    pub stale_attempt: Option<NewAttempt>,
}

impl SendReport {
    /// Returns the report of an attempt that ended in an internal error.
    pub fn internal_error(started_at: DateTime<Utc>) -> Self {
        Self::without_response(AttemptResult::Retryable, Failure::Internal, started_at)
    }

    /// Returns the report of an attempt for which no request can be built.
    pub fn not_sent(failure: Failure) -> Self {
        Self::without_response(AttemptResult::NotSent, failure, Utc::now())
    }

    fn without_response(
        result: AttemptResult,
        failure: Failure,
        started_at: DateTime<Utc>,
    ) -> Self {
        Self {
            result,
            retry_after: None,
            pause: None,
            attempt: NewAttempt {
                started_at,
                duration: Duration::ZERO,
                response_status: None,
                response_body: None,
                failure: Some(failure),
            },
            stale_attempt: None,
        }
    }
}

impl Transport {
    /// Loads the root certificates, and spawns the task that closes idle connections.
    pub fn new(
        config: &TransportConfig,
        address_policy: Arc<AddressPolicy>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            client: HttpClient::new(config, address_policy.clone())?,
            address_policy,
            request_builder: RequestBuilder::new(config)?,
            default_timeout: config.default_timeout,
        })
    }

    /// Returns the longest timeout that any endpoint can have.
    pub fn max_timeout(&self) -> Duration {
        let max_endpoint_timeout = Duration::from_secs(MAX_TIMEOUT_SECONDS as u64);
        self.default_timeout.max(max_endpoint_timeout)
    }

    /// Sends `message` to the endpoint. If a pooled connection turns out to be closed, sends it
    /// again on a new connection, within the same timeout.
    pub async fn send(&self, endpoint: &EndpointConfig, message: &Message) -> SendReport {
        let timeout = match endpoint.settings.timeout_seconds {
            Some(seconds) => Duration::from_secs(seconds as u64),
            None => self.default_timeout,
        };
        let deadline = Instant::now() + timeout;

        let first = self
            .run_attempt(endpoint, message, ConnectionReuse::Allowed, deadline)
            .await;
        if first.attempt.failure != Some(Failure::StaleConnection) {
            return first;
        }
        // Boxed, so that this rare case does not enlarge every attempt's future.
        let reuse = ConnectionReuse::Forbidden;
        let retry = Box::pin(self.run_attempt(endpoint, message, reuse, deadline)).await;
        SendReport {
            stale_attempt: Some(first.attempt),
            ..retry
        }
    }

    async fn run_attempt(
        &self,
        endpoint: &EndpointConfig,
        message: &Message,
        reuse: ConnectionReuse,
        deadline: Instant,
    ) -> SendReport {
        let started_at = Utc::now();
        let start_instant = Instant::now();
        let result = self
            .exchange(endpoint, message, started_at, reuse, deadline)
            .await;

        let mut attempt = NewAttempt {
            started_at,
            duration: start_instant.elapsed(),
            response_status: None,
            response_body: None,
            failure: None,
        };
        let mut retry_after = None;
        match result {
            Ok(response) => {
                attempt.failure = (!response.status.is_success()).then_some(Failure::HttpStatus);
                attempt.response_status = Some(response.status.as_u16());
                attempt.response_body = Some(response.body_prefix);
                retry_after = response.retry_after;
            }
            Err(failure) => attempt.failure = Some(failure),
        }
        let is_overloaded = matches!(attempt.response_status, Some(429 | 503));
        SendReport {
            result: classify_attempt(attempt.failure, attempt.response_status),
            retry_after,
            pause: retry_after.filter(|delay| is_overloaded && !delay.is_zero()),
            attempt,
            stale_attempt: None,
        }
    }

    /// Connects, sends the request and reads the response.
    async fn exchange(
        &self,
        endpoint: &EndpointConfig,
        message: &Message,
        signed_at: DateTime<Utc>,
        reuse: ConnectionReuse,
        deadline: Instant,
    ) -> Result<Response, Failure> {
        // The policy may have changed since the URL was saved.
        let uri = self
            .address_policy
            .parse_destination(&endpoint.url)
            .map_err(|_| Failure::BlockedAddress)?;

        let send_request = async {
            let timeout = deadline.saturating_duration_since(Instant::now());
            let mut connection = self.client.connect(&uri, reuse, timeout).await?;
            let request = self
                .request_builder
                .build(&uri, endpoint, message, signed_at);
            let response = connection.send(request).await?;
            Ok((connection, response))
        };
        let (connection, response) = timeout_at(deadline, send_request)
            .await
            .unwrap_or(Err(Failure::Timeout))?;

        let response = read_response(response, endpoint, deadline).await;
        self.client.release(connection);
        Ok(response)
    }
}
