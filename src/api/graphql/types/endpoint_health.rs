//! The delivery statistics and failure state of an endpoint.

use async_graphql::{ComplexObject, Context, ID, SimpleObject};

use super::scalars::Date;
use crate::api::graphql::context::ContextExt;
use crate::deliveries::{BacklogQuery, EndpointStatistics, MAX_COUNTED_BACKLOG};
use crate::endpoints::{Endpoint, EndpointRef};
use crate::error::Result;

/// The health of an endpoint. Attempt statistics cover the last 24 hours and exclude test events.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct EndpointHealth {
    #[graphql(skip)]
    endpoint: EndpointRef,
    #[graphql(skip)]
    capped_backlog: i64,
    /// The id of the endpoint.
    id: ID,
    /// The number of attempts that received a 2xx response.
    successes: i64,
    /// The number of all other attempts.
    failures: i64,
    /// The fraction of attempts that succeeded, from 0 to 1. Null if there were no attempts.
    success_rate: Option<f64>,
    /// The mean duration of an attempt. Null if there were no attempts.
    average_duration_ms: Option<i64>,
    /// The maximum duration of an attempt. Null if there were no attempts.
    longest_duration_ms: Option<i64>,
    /// The time of the first failure since the last success. Null if the latest attempt succeeded.
    failing_since: Option<Date>,
    /// The earliest time of the next probe. Null unless the receiver is down.
    next_probe_at: Option<Date>,
}

#[ComplexObject]
impl EndpointHealth {
    /// The number of pending deliveries. A count of 1,000 or more can be some seconds old.
    async fn backlog(&self, context: &Context<'_>) -> Result<i64> {
        if self.capped_backlog < MAX_COUNTED_BACKLOG {
            return Ok(self.capped_backlog);
        }
        let count = context.load(BacklogQuery(self.endpoint)).await?;
        Ok(count.unwrap_or_default())
    }
}

impl EndpointHealth {
    pub fn new(
        endpoint: &Endpoint,
        reference: EndpointRef,
        statistics: &EndpointStatistics,
    ) -> Self {
        Self {
            endpoint: reference,
            capped_backlog: statistics.backlog,
            id: endpoint.id.into(),
            successes: statistics.successes,
            failures: statistics.failures,
            success_rate: statistics.success_rate(),
            average_duration_ms: statistics.average_ms(),
            longest_duration_ms: statistics.longest_ms,
            failing_since: endpoint.failing_since.map(Date),
            next_probe_at: endpoint.probe_at.map(Date),
        }
    }
}
