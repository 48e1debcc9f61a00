//! Assigns workspaces to partitions, the unit that Citus assigns to a worker.

use std::collections::BTreeMap;
use std::sync::Arc;

use sqlx::PgExecutor;

use crate::ids::WorkspaceKey;

/// A value of the `partition` column of the large tables.
pub type Partition = i16;

/// All partitions, in ascending order. A database that is not distributed has one.
#[derive(Clone)]
pub struct Partitions(Arc<[Partition]>);

impl Partitions {
    pub(super) async fn load(executor: impl PgExecutor<'_>) -> sqlx::Result<Self> {
        let numbers = sqlx::query_scalar!("SELECT number FROM hookyard.partitions ORDER BY number")
            .fetch_all(executor)
            .await?;
        Ok(Self(numbers.into()))
    }

    pub fn is_distributed(&self) -> bool {
        self.0.len() > 1
    }

    /// Returns the partition that holds the rows of `workspace`.
    pub fn get(&self, workspace: WorkspaceKey) -> Partition {
        self.0[workspace as usize % self.0.len()]
    }

    pub fn to_vec(&self) -> Vec<Partition> {
        self.0.to_vec()
    }

    /// Groups `items` by partition, keeping their order. It returns no empty group.
    pub fn group<'a, T>(
        &self,
        items: &'a [T],
        get_workspace: impl Fn(&T) -> WorkspaceKey,
    ) -> BTreeMap<Partition, Vec<&'a T>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for item in items {
            let partition = self.get(get_workspace(item));
            groups.entry(partition).or_default().push(item);
        }
        groups
    }
}
