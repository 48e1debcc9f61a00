//! The `Idempotency-Key` header, an alternative to the `idempotencyKey` field of a single event.

use axum::http::HeaderMap;

use super::parse::BodyShape;
use crate::error::{Error, Result};
use crate::events::PublishRequest;

const HEADER_NAME: &str = "Idempotency-Key";

/// Returns the header's value. An empty header counts as absent.
pub fn get_idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let mut values = headers.get_all(HEADER_NAME).iter();
    let Some(value) = values.next() else {
        return Ok(None);
    };
    if values.any(|other| other != value) {
        return Err(reject("must not have several values"));
    }
    let key = str::from_utf8(value.as_bytes()).map_err(|_| reject("must be UTF-8 text"))?;
    Ok((!key.is_empty()).then(|| key.to_owned()))
}

/// Makes `key` the idempotency key of the request's only event.
pub fn apply_header_key(
    key: String,
    shape: BodyShape,
    events: &mut [PublishRequest],
) -> Result<()> {
    let (BodyShape::Object, [event]) = (shape, events) else {
        return Err(reject(
            "applies to a single event. In an array, set idempotencyKey on each event",
        ));
    };
    if event
        .idempotency_key
        .as_ref()
        .is_some_and(|body_key| *body_key != key)
    {
        return Err(reject("differs from the event's idempotencyKey"));
    }
    event.idempotency_key = Some(key);
    Ok(())
}

fn reject(reason: &str) -> Error {
    Error::invalid_input(HEADER_NAME, format!("The {HEADER_NAME} header {reason}"))
}
