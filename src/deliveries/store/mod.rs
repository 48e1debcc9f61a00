//! SQL for the `queue`, `deliveries`, `attempts` and `endpoint_statistics` tables.
//!
//! A statement that takes a transaction expects the planner settings of `Database::begin_indexed`.
//! "Query plans" in `docs/storage.md` explains the forms that these statements share.

pub mod attempts;
pub mod backlog;
pub mod cleanup;
pub mod enqueue;
pub mod lists;
pub mod outcomes;
pub mod queue;
pub mod statistics;
pub mod status;
