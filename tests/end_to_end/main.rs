//! Black-box tests of the `hookyard` binary, over HTTP, with a real Postgres and TLS receivers.
//!
//! Each test starts its own server and database, and is named `subject_condition_expected_result`.
//! Start with [`support`], which has the fixtures, and `delivery/requests.rs`, which uses them.

mod support;

mod api;
mod auth;
mod catalog;
mod chaos;
mod cli;
mod delivery;
mod endpoints;
mod operations;
mod publishing;
mod stored;
mod versions;
mod workflows;
