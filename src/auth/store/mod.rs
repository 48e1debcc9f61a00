//! SQL for the `tokens`, `removed_users` and `sessions` tables.

pub mod sessions;
pub mod tokens;
