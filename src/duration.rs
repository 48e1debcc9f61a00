//! Parses durations such as `10s` and `2h`, for the settings, the command line and the portal.

use std::time::Duration;

use chrono::{DateTime, Utc};

/// The longest delay in a retry schedule.
pub const MAX_RETRY_DELAY: Duration = Duration::from_hours(30 * 24);

/// Why text is not an acceptable duration. Each variant quotes the text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DurationError {
    #[error("\"{0}\" is not a duration such as 10s, 5m, 2h or 90d")]
    Syntax(String),
    #[error("\"{text}\" must be more than zero and at most {}", humantime::format_duration(*.max))]
    OutOfRange { text: String, max: Duration },
    #[error("\"{0}\" is not whole seconds such as 10s, 5m or 2h")]
    FractionalSeconds(String),
}

/// Parses a duration that is more than zero and at most `max`.
pub fn parse_duration(text: &str, max: Duration) -> Result<Duration, DurationError> {
    let duration = parse_unbounded(text)?;
    if duration.is_zero() || duration > max {
        let text = text.trim().to_owned();
        return Err(DurationError::OutOfRange { text, max });
    }
    Ok(duration)
}

/// Parses a duration of whole seconds, including zero.
pub fn parse_seconds(text: &str) -> Result<u64, DurationError> {
    to_whole_seconds(parse_unbounded(text)?)
}

/// Parses comma-separated retry delays. Empty text is a schedule with no retries.
pub fn parse_retry_schedule(text: &str) -> Result<Vec<Duration>, DurationError> {
    text.split_terminator(',')
        .map(|delay| parse_duration(delay, MAX_RETRY_DELAY))
        .collect()
}

/// Parses a retry schedule into the whole seconds that an endpoint's `retrySchedule` takes.
pub fn parse_retry_schedule_seconds(text: &str) -> Result<Vec<i32>, DurationError> {
    let mut schedule = Vec::new();
    for delay in parse_retry_schedule(text)? {
        schedule.push(to_whole_seconds(delay)? as i32);
    }
    Ok(schedule)
}

/// Returns the time from `start` to `end`, or zero if `end` is earlier.
pub fn saturating_between(start: DateTime<Utc>, end: DateTime<Utc>) -> Duration {
    (end - start).to_std().unwrap_or_default()
}

fn parse_unbounded(text: &str) -> Result<Duration, DurationError> {
    let text = text.trim();
    humantime::parse_duration(text).map_err(|_| DurationError::Syntax(text.to_owned()))
}

fn to_whole_seconds(duration: Duration) -> Result<u64, DurationError> {
    if duration.subsec_nanos() != 0 {
        let text = humantime::format_duration(duration).to_string();
        return Err(DurationError::FractionalSeconds(text));
    }
    Ok(duration.as_secs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_schedule_allows_spaces_and_a_trailing_comma() {
        let schedule = parse_retry_schedule_seconds("5s, 5m ,2h,");
        assert_eq!(schedule, Ok(vec![5, 300, 7200]));
    }

    #[test]
    fn empty_retry_schedule_has_no_delays() {
        assert_eq!(parse_retry_schedule_seconds(""), Ok(Vec::new()));
    }

    #[test]
    fn retry_schedule_error_quotes_the_invalid_delay() {
        for (schedule, expected) in [
            ("5s,soon", "\"soon\" is not a duration"),
            ("5s,0s", "\"0s\" must be more than zero"),
            ("31d", "\"31d\" must be more than zero and at most 30days"),
            ("500ms", "\"500ms\" is not whole seconds"),
        ] {
            let error = parse_retry_schedule_seconds(schedule).unwrap_err();
            assert!(error.to_string().starts_with(expected), "{error}");
        }
    }
}
