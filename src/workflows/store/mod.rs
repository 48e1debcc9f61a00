//! SQL for the `workflows`, `workflow_versions`, `runs` and `run_events` tables.
//!
//! Every statement here expects the planner settings of `Database::begin_indexed`.

pub mod progress;
pub mod run_events;
pub mod runs;
pub mod versions;
pub mod workflows;
