//! SQL for the `workspaces` and `purge_tasks` tables.

pub mod purge_queue;
pub mod workspaces;
