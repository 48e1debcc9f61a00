//! Behaviour common to the whole API: the GraphQL schema, HTTP handling, limits and pagination.

mod audit_log;
mod fuzzing;
mod graphql_http;
mod graphql_schema;
mod idle_timeout;
mod overload;
mod pagination;
mod query_limits;
mod rate_limits;
mod request_ids;
mod workspaces;
