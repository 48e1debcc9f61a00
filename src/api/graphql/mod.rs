//! The GraphQL API.
//!
//! [`Executor::prepare`] validates a request and limits its cost (`validation`). [`Executor::execute`] then
//! runs the resolvers in `queries`, `mutations` and `types`, which check permissions and call the
//! services, either directly or through `loaders`. During execution, `budget` limits a request's
//! use of the database, and `response_limit` the size of its response.
//!
//! The schema is generated from the Rust code: the names of resolver types, methods and arguments
//! are GraphQL names, and their doc comments are the public descriptions. After changing either,
//! run `make generate` to update `schema.graphql`.

// async-graphql's `Enum` derive generates an `async fn` without `await`. Resolvers are `async` even
// if they do not await, because a synchronous resolver overwrites the path of a nested error.
#![allow(clippy::unused_async, clippy::unused_async_trait_impl)]

mod budget;
pub mod compare;
mod context;
mod errors;
mod executor;
mod loaders;
mod mutations;
mod nullable;
mod queries;
mod response_limit;
mod row_size;
mod schema;
mod types;
mod validation;

pub use self::errors::to_graphql_error;
pub use self::executor::{ExecutionResult, Executor};
pub use self::schema::generate_sdl;
pub use self::validation::Request;
