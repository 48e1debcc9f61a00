//! Managing endpoints: their fields, delivery settings, credentials and signing secrets.

mod body_signature;
mod create_and_delete;
mod credentials;
mod secret_rotation;
mod update;
mod validation;
