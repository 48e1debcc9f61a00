//! Publishing events with `POST /events` and `publishEvent`.

mod channels;
mod graphql_mutation;
mod held_events;
mod idempotency;
mod idempotency_header;
mod payloads;
mod validation;
