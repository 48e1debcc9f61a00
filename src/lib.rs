//! Hookyard, a self-hosted webhook service. `docs/architecture.md` explains how the parts fit.
//!
//! The modules are grouped in layers, and imports point only downwards. `tests/architecture`
//! enforces that.

// Entry points.
pub mod cli;
mod server;

// Client interfaces.
mod api;

// Background work, and outbound HTTP.
mod maintenance;
mod transport;
mod worker;

// Services. Each owns its types, its rules and its tables.
mod audit;
mod auth;
mod catalog;
mod deliveries;
mod endpoints;
mod events;
mod redelivery;
mod workflows;
mod workspaces;

// Foundation.
mod background;
mod compute;
mod config;
mod crypto;
pub mod data_directory;
pub mod database;
mod duration;
mod error;
mod ids;
mod json;
mod notifier;
mod pagination;
mod rate_limit;
mod telemetry;
mod tenants;
mod text;
mod validation;
