//! Fixtures and helpers shared by the end-to-end tests and the load benchmark.
//!
//! A typical test starts a [`TestApp`], creates a [`Workspace`], points an [`Endpoint`] at a
//! [`MockReceiver`], publishes an event and asserts on the [`ReceivedRequest`].

mod assertions;
mod citus;
mod client;
mod database;
mod database_proxy;
mod dns_server;
mod fixtures;
mod graphql;
mod https_server;
mod json;
mod postgres;
mod process;
mod receiver;
mod server;
mod wait;
mod workflow;
mod workspace;

pub use self::assertions::*;
pub use self::citus::*;
pub use self::client::*;
pub use self::database::*;
pub use self::database_proxy::*;
pub use self::dns_server::*;
pub use self::fixtures::*;
pub use self::graphql::*;
pub use self::https_server::*;
pub use self::json::*;
pub use self::postgres::*;
pub use self::process::*;
pub use self::receiver::*;
pub use self::server::*;
pub use self::wait::*;
pub use self::workflow::*;
pub use self::workspace::*;
