//! The per-endpoint delivery settings: their fields, patches and valid ranges.
//!
//! Creating, updating and delivering treat the settings as one value. `docs/architecture.md` lists
//! the other files that a new setting needs.

use crate::duration::MAX_RETRY_DELAY;
use crate::error::{Error, Result};

/// A graceful shutdown waits for attempts in flight, so a customer cannot make them much longer.
pub const MAX_TIMEOUT_SECONDS: i32 = 60;
const MAX_RETRIES: usize = 50;
const MAX_CONCURRENCY: i32 = 1000;
const MAX_PER_SECOND: i32 = 10_000;

/// How deliveries to one endpoint are sent. `None` means the server's default.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DeliverySettings {
    pub timeout_seconds: Option<i32>,
    /// The delays between attempts, in seconds.
    pub retry_schedule: Option<Vec<i32>>,
    pub max_concurrency: Option<i32>,
    pub max_per_second: Option<i32>,
    /// Whether to deliver one event at a time, in the order of publishing.
    pub ordered: bool,
    /// Whether to add the `X-<Brand>-Signature` headers.
    pub body_signature: Option<bool>,
}

/// A change to [`DeliverySettings`]. `None` leaves a field unchanged, and `Some(None)` resets it.
#[derive(Debug, Clone, Default)]
pub struct DeliverySettingsPatch {
    pub timeout_seconds: Option<Option<i32>>,
    pub retry_schedule: Option<Option<Vec<i32>>>,
    pub max_concurrency: Option<Option<i32>>,
    pub max_per_second: Option<Option<i32>>,
    pub ordered: Option<bool>,
    pub body_signature: Option<Option<bool>>,
}

impl DeliverySettings {
    /// Checks that each value is within its range.
    pub(super) fn validate(&self) -> Result<()> {
        let retry_delays = self.retry_schedule.as_deref().unwrap_or_default();
        if retry_delays.len() > MAX_RETRIES {
            let message = format!("retrySchedule must have at most {MAX_RETRIES} entries");
            return Err(Error::invalid_input("retrySchedule", message));
        }
        validate_range("timeoutSeconds", self.timeout_seconds, MAX_TIMEOUT_SECONDS)?;
        for delay in retry_delays {
            let max_delay = MAX_RETRY_DELAY.as_secs() as i32;
            validate_range("retrySchedule", Some(*delay), max_delay)?;
        }
        validate_range("maxConcurrency", self.max_concurrency, MAX_CONCURRENCY)?;
        validate_range("maxPerSecond", self.max_per_second, MAX_PER_SECOND)
    }
}

impl DeliverySettingsPatch {
    /// Returns the patch that sets exactly the fields in which `new` differs from `old`.
    pub fn between(old: &DeliverySettings, new: &DeliverySettings) -> Self {
        Self {
            timeout_seconds: get_if_changed(&old.timeout_seconds, &new.timeout_seconds),
            retry_schedule: get_if_changed(&old.retry_schedule, &new.retry_schedule),
            max_concurrency: get_if_changed(&old.max_concurrency, &new.max_concurrency),
            max_per_second: get_if_changed(&old.max_per_second, &new.max_per_second),
            ordered: get_if_changed(&old.ordered, &new.ordered),
            body_signature: get_if_changed(&old.body_signature, &new.body_signature),
        }
    }

    /// Returns each field's API name, and whether the patch sets it.
    pub(super) fn list_fields(&self) -> Vec<(&'static str, bool)> {
        vec![
            ("timeoutSeconds", self.timeout_seconds.is_some()),
            ("retrySchedule", self.retry_schedule.is_some()),
            ("maxConcurrency", self.max_concurrency.is_some()),
            ("maxPerSecond", self.max_per_second.is_some()),
            ("ordered", self.ordered.is_some()),
            ("bodySignature", self.body_signature.is_some()),
        ]
    }

    /// Returns `settings` with the patch applied.
    pub(super) fn apply(self, settings: DeliverySettings) -> DeliverySettings {
        DeliverySettings {
            timeout_seconds: self.timeout_seconds.unwrap_or(settings.timeout_seconds),
            retry_schedule: self.retry_schedule.unwrap_or(settings.retry_schedule),
            max_concurrency: self.max_concurrency.unwrap_or(settings.max_concurrency),
            max_per_second: self.max_per_second.unwrap_or(settings.max_per_second),
            ordered: self.ordered.unwrap_or(settings.ordered),
            body_signature: self.body_signature.unwrap_or(settings.body_signature),
        }
    }

    /// Checks that each value that the patch sets is within its range.
    pub(super) fn validate(&self) -> Result<()> {
        self.clone().apply(DeliverySettings::default()).validate()
    }
}

fn get_if_changed<T: Clone + PartialEq>(old: &T, new: &T) -> Option<T> {
    (old != new).then(|| new.clone())
}

fn validate_range(field: &'static str, value: Option<i32>, max: i32) -> Result<()> {
    match value {
        Some(value) if !(1..=max).contains(&value) => {
            let message = format!("{field} must be from 1 to {max}, but is {value}");
            Err(Error::invalid_input(field, message))
        }
        _ => Ok(()),
    }
}
