//! Authentication and authorization.

mod permission_rules;
mod permissions;
mod portal_sessions;
mod tokens;
mod workspace_isolation;
