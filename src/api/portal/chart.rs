//! The bar chart of successful and failed attempts over time.

use std::borrow::Borrow;

use askama::Template;
use askama::filters::HtmlSafe;
use chrono::{DurationRound, TimeDelta, Utc};

use super::choice::{Choice, find_choice};
use super::formatting;
use crate::deliveries::{Deliveries, StatisticsScope, TimeBucket};
use crate::error::{Error, Result};

/// How a period is divided into bars.
#[derive(Clone, Copy)]
pub struct Buckets {
    hours_each: i64,
    count: i32,
}

/// The periods that a chart can cover. The first is the default.
pub const PERIODS: [Choice<Buckets>; 3] = [
    Choice::new(
        "",
        "24 hours",
        Buckets {
            hours_each: 1,
            count: 24,
        },
    ),
    Choice::new(
        "week",
        "7 days",
        Buckets {
            hours_each: 6,
            count: 28,
        },
    ),
    Choice::new(
        "month",
        "30 days",
        Buckets {
            hours_each: 24,
            count: 30,
        },
    ),
];

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    period_label: &'static str,
    buckets: Vec<TimeBucket>,
    success_count: i64,
    failure_count: i64,
    /// The number of attempts in the largest bucket.
    peak_count: i64,
}

impl HtmlSafe for Chart {}

impl Chart {
    /// Loads the chart for one of [`PERIODS`]. An unknown `period` selects the default.
    pub async fn load(
        deliveries: &Deliveries,
        scope: StatisticsScope,
        period: &str,
    ) -> Result<Self> {
        let period = find_choice(&PERIODS, period).unwrap_or(PERIODS[0]);
        let bucket_count = period.data.count;
        let bucket_duration = TimeDelta::hours(period.data.hours_each);
        let last_bucket_start = Utc::now()
            .duration_trunc(bucket_duration)
            .map_err(Error::internal)?;
        let since = last_bucket_start - bucket_duration * (bucket_count - 1);
        let buckets = deliveries
            .load_time_series(scope, since, bucket_duration, bucket_count)
            .await?;

        let attempt_counts = buckets
            .iter()
            .map(|bucket| bucket.successes + bucket.failures);
        Ok(Self {
            period_label: period.label,
            success_count: buckets.iter().map(|bucket| bucket.successes).sum(),
            failure_count: buckets.iter().map(|bucket| bucket.failures).sum(),
            peak_count: attempt_counts.max().unwrap_or_default(),
            buckets,
        })
    }

    /// Returns a bar's height in percent. It is at least 2 for any attempt, to stay visible.
    fn calculate_bar_height(&self, attempt_count: impl Borrow<i64>) -> i64 {
        match *attempt_count.borrow() {
            0 => 0,
            count => 2 + count * 96 / self.peak_count,
        }
    }
}
