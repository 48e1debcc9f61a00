//! SQL for the `events` table.
//!
//! A statement that takes a transaction expects the planner settings of `Database::begin_indexed`.
//! "Query plans" in `docs/storage.md` explains the forms that these statements share.

pub mod cleanup;
pub mod hold;
pub mod insert;
pub mod query;
pub mod replay;
