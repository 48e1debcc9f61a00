//! SQL for the `endpoints` and `subscriptions` tables.

pub mod endpoints;
pub mod health;
pub mod subscriptions;
