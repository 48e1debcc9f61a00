//! Finds the subscribers of events, through the `subscriptions` table.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use sqlx::PgExecutor;

use crate::catalog::EventType;
use crate::database::{collect_column, ordinal_to_index};
use crate::error::Result;
use crate::ids::{RowVersion, WorkspaceKey};

/// The properties of an event that select its subscribers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SubscriberQuery<'a> {
    workspace_id: &'a str,
    /// The topics that match the event, separated by line breaks.
    topics: String,
    /// The most rows of `subscriptions` to read.
    limit: Option<usize>,
}

/// The endpoints that subscribe to an event.
pub struct Subscribers {
    pub workspace: WorkspaceKey,
    pub endpoint_keys: Vec<i64>,
    /// The version of each endpoint's row.
    pub endpoint_versions: Vec<RowVersion>,
    /// Whether the query exceeded its limit, so that some endpoints may be missing.
    pub is_truncated: bool,
}

impl<'a> SubscriberQuery<'a> {
    pub fn new(workspace_id: &'a str, event_type: &EventType, channels: Option<&[String]>) -> Self {
        let mut topics = event_type.selectors.join("\n");
        for channel in channels.unwrap_or_default() {
            topics.push_str("\n#");
            topics.push_str(channel);
        }
        Self {
            workspace_id,
            topics,
            limit: None,
        }
    }

    /// Creates a query that finds the workspace, and no endpoint.
    pub fn workspace_only(workspace_id: &'a str) -> Self {
        Self {
            workspace_id,
            topics: String::new(),
            limit: None,
        }
    }

    pub fn with_limit(self, limit: Option<usize>) -> Self {
        Self { limit, ..self }
    }
}

/// Returns the subscribers for each query, or `None` if its workspace does not exist.
pub async fn find_subscribers(
    executor: impl PgExecutor<'_>,
    queries: &[SubscriberQuery<'_>],
) -> Result<Vec<Option<Arc<Subscribers>>>> {
    // The events of a batch often have equal queries, which are executed once.
    let mut distinct_queries = Vec::new();
    let mut index_by_query = HashMap::with_capacity(queries.len());
    let distinct_indexes = collect_column(queries, |query| {
        *index_by_query.entry(query).or_insert_with(|| {
            distinct_queries.push(query);
            distinct_queries.len() - 1
        })
    });

    let results = execute_queries(executor, &distinct_queries).await?;
    let results: Vec<_> = results
        .into_iter()
        .map(|result| result.map(Arc::new))
        .collect();
    Ok(collect_column(&distinct_indexes, |index| {
        results[*index].clone()
    }))
}

async fn execute_queries(
    executor: impl PgExecutor<'_>,
    queries: &[&SubscriberQuery<'_>],
) -> Result<Vec<Option<Subscribers>>> {
    // One row more than the limit shows whether it is exceeded.
    let fetch_limits = collect_column(queries, |query| Some(query.limit? as i64 + 1));
    let mut rows = sqlx::query!(
        r#"SELECT ordinal AS "ordinal!", workspace_key AS "workspace_key!", topic_count,
                  endpoint_key, endpoint_version
           FROM hookyard.find_subscribers($1, $2, $3)"#,
        &collect_column(queries, |query| query.workspace_id) as &[&str],
        &collect_column(queries, |query| query.topics.as_str()) as &[&str],
        &fetch_limits as &[Option<i64>],
    )
    .fetch(executor);

    let mut results = collect_column(queries, |_| None);
    let mut topic_counts = vec![0; queries.len()];
    while let Some(row) = rows.try_next().await? {
        let index = ordinal_to_index(row.ordinal);
        let subscribers = results[index].get_or_insert_with(|| Subscribers {
            workspace: row.workspace_key,
            endpoint_keys: Vec::new(),
            endpoint_versions: Vec::new(),
            is_truncated: false,
        });
        subscribers.endpoint_keys.extend(row.endpoint_key);
        subscribers.endpoint_versions.extend(row.endpoint_version);
        topic_counts[index] += row.topic_count.unwrap_or_default();
        subscribers.is_truncated = fetch_limits[index] == Some(topic_counts[index]);
    }
    Ok(results)
}
