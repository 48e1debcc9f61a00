//! The interfaces that clients use: HTTP routes, GraphQL and the portal.
//!
//! They parse input, check permissions, call a service and render its result. They contain no SQL
//! and no business rules.

mod app;
mod body;
mod error;
pub mod graphql;
pub mod http;
mod memory;
pub mod portal;

pub use self::app::App;
pub use self::memory::MemoryBudget;
