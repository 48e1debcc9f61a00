//! The log of each delivery's attempts.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tracing::instrument;

use super::{Deliveries, DeliveryRef, Failure, store};
use crate::error::Result;

/// Twice the longest retry schedule. Only repeated resending exceeds it.
const MAX_LISTED_ATTEMPTS: usize = 100;

/// A completed attempt that is not yet stored.
pub struct NewAttempt {
    pub started_at: DateTime<Utc>,
    pub duration: Duration,
    pub response_status: Option<u16>,
    /// The start of the body, with credentials redacted.
    pub response_body: Option<Vec<u8>>,
    /// `None` for a success.
    pub failure: Option<Failure>,
}

/// A stored attempt.
#[derive(Clone)]
pub struct Attempt {
    pub started_at: DateTime<Utc>,
    pub duration_ms: i32,
    pub response_status: Option<u16>,
    pub response_body: Option<String>,
    /// `None` for a success.
    pub failure: Option<Failure>,
}

/// Selects the attempts of one delivery.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AttemptsQuery(pub DeliveryRef);

impl NewAttempt {
    pub(super) fn get_duration_ms(&self) -> i32 {
        self.duration.as_millis() as i32
    }

    /// Returns the response status as the `smallint` that stores it.
    pub(super) fn get_stored_status(&self) -> Option<i16> {
        self.response_status.map(u16::cast_signed)
    }
}

impl Deliveries {
    /// Loads the latest attempts of each delivery, oldest first.
    #[instrument(name = "deliveries.load_attempts", level = "debug", skip_all)]
    pub async fn load_attempts(
        &self,
        queries: &[AttemptsQuery],
    ) -> Result<HashMap<AttemptsQuery, Vec<Attempt>>> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let mut attempts_by_query =
            store::attempts::load_latest(&mut transaction, queries, MAX_LISTED_ATTEMPTS).await?;
        for attempts in attempts_by_query.values_mut() {
            attempts.sort_by_key(|attempt| attempt.started_at);
            attempts.drain(..attempts.len().saturating_sub(MAX_LISTED_ATTEMPTS));
        }
        Ok(attempts_by_query)
    }
}
