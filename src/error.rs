//! The error type of all services.
//!
//! The `Display` text of an [`Error`] is safe to show to the client. The source of an `Unavailable`
//! or `Internal` error is for the operator, and goes only to the log. Start-up and the command
//! line, whose reader is the operator, use `anyhow`.

use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::PgDatabaseError;

use crate::telemetry::metrics::METRICS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The underlying cause of a server-side error. It is shared because a failed batch returns the
/// same error to every request in it.
pub type Source = Arc<dyn std::error::Error + Send + Sync>;

/// SQLSTATE prefixes of errors that a retry can resolve.
const TRANSIENT_SQLSTATES: [&str; 8] = [
    "08",    // connection exception
    "25",    // invalid transaction state, such as a read-only standby
    "28",    // invalid authorization
    "40",    // transaction rollback, such as a deadlock
    "53",    // insufficient resources, such as a full disk
    "55P03", // lock timeout
    "57",    // operator intervention, such as a shutdown
    "58",    // operating system error
];

/// Citus reports a worker's connection that broke during a transaction as an internal error. Only
/// the source file distinguishes it.
const CITUS_CONNECTION_SOURCE_FILE: &str = "remote_transaction.c";

/// Why a request failed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// `required` describes the credential that would be accepted.
    #[error("Unauthorized")]
    Unauthorized { required: &'static str },

    /// The value names the kind of resource, such as "Workspace".
    #[error("{0} not found")]
    NotFound(&'static str),

    /// `detail` names the cause where the API contract fixes the wording of `message`.
    #[error("{message}")]
    InvalidInput {
        field: &'static str,
        message: String,
        detail: Option<String>,
    },

    #[error("{0}")]
    Conflict(String),

    /// The value lists the incompatibilities.
    #[error(
        "This change would break receivers. {0}. Put it in a new version, and make that current \
         with pinExistingEndpoints. To apply it as it is, use force"
    )]
    BreakingChange(String),

    #[error("{0}")]
    LimitExceeded(String),

    #[error(
        "Rate limit exceeded: a workspace token is limited to {requests_per_minute} requests per \
         minute. Retry in a minute"
    )]
    RateLimited { requests_per_minute: i32 },

    #[error("Request body was not received within the timeout of 60 seconds")]
    BodyTimeout,

    /// The caller's share of the server's threads or memory is in use.
    #[error("Too many requests are in progress. Send fewer at a time, and retry shortly")]
    Overloaded,

    /// A transient database failure.
    #[error("The database is unavailable. Retry shortly")]
    Unavailable(#[source] Source),

    /// A bug, or corrupt stored data.
    #[error("Internal error. The server log has the cause")]
    Internal(#[source] Source),
}

/// The source of an [`Error::Unavailable`] that a timeout caused.
#[derive(Debug, thiserror::Error)]
#[error("no response from the database within {}", humantime::format_duration(*.0))]
pub struct DatabaseTimeout(pub Duration);

impl Error {
    pub fn invalid_input(field: &'static str, message: impl Into<String>) -> Self {
        Self::InvalidInput {
            field,
            message: message.into(),
            detail: None,
        }
    }

    pub fn invalid_input_with_detail(
        field: &'static str,
        message: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self::InvalidInput {
            field,
            message: message.into(),
            detail: Some(detail.into()),
        }
    }

    /// Creates an `Internal` error from another error or from a message.
    pub fn internal(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Internal(Arc::from(source.into()))
    }

    /// Logs and counts a server-side error. Client errors are skipped, because they can quote the
    /// client's input.
    pub fn log(&self, operation: &str) {
        let kind = match self {
            Self::Unavailable(source) => {
                tracing::warn!(operation, cause = %source, "the database is unavailable");
                "unavailable"
            }
            Self::Internal(source) => {
                tracing::error!(operation, cause = %source, "internal error");
                "internal"
            }
            // It is not logged, because any caller could then fill the log.
            Self::Overloaded => "overloaded",
            _ => return,
        };
        METRICS.errors.get_or_create(&[("kind", kind)]).inc();
    }

    /// Replaces the client-facing message with the source, for output that the operator reads.
    pub fn into_cause(self) -> anyhow::Error {
        match self {
            Self::Unavailable(source) | Self::Internal(source) => source.into(),
            client_error => client_error.into(),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        if is_transient(&error) {
            Self::Unavailable(Arc::new(error))
        } else {
            Self::Internal(Arc::new(error))
        }
    }
}

fn is_transient(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Database(error) => {
            let sqlstate = error.code().unwrap_or_default();
            let source_file = error.try_downcast_ref().and_then(PgDatabaseError::file);
            source_file == Some(CITUS_CONNECTION_SOURCE_FILE)
                || TRANSIENT_SQLSTATES
                    .iter()
                    .any(|prefix| sqlstate.starts_with(prefix))
        }
        sqlx::Error::Io(_)
        | sqlx::Error::Tls(_)
        | sqlx::Error::Protocol(_)
        | sqlx::Error::PoolTimedOut
        | sqlx::Error::PoolClosed => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn pool_timeout_is_unavailable_and_keeps_its_source() {
        let error = Error::from(sqlx::Error::PoolTimedOut);

        let Error::Unavailable(source) = &error else {
            panic!("expected Unavailable, got {error:?}");
        };
        assert!(matches!(
            source.downcast_ref(),
            Some(sqlx::Error::PoolTimedOut)
        ));
    }

    #[test]
    fn internal_error_message_omits_its_source() {
        let error = Error::internal("column secrets is corrupt");

        assert!(!error.to_string().contains("secrets"));
        assert_eq!(
            error.source().unwrap().to_string(),
            "column secrets is corrupt"
        );
    }
}
