//! The custom scalars `Date` and `JSON`.

use async_graphql::{InputValueError, InputValueResult, Name, Scalar, ScalarType, Value};
use chrono::{DateTime, Utc};

use crate::text;

/// async-graphql serializes an object with only this key by writing the key's string value
/// verbatim, as JSON.
pub const RAW_JSON_KEY: &str = "$serde_json::private::RawValue";

pub struct Date(pub DateTime<Utc>);

/// An RFC 3339 timestamp in UTC with milliseconds: `2027-01-31T09:30:00.000Z`.
#[Scalar]
impl ScalarType for Date {
    fn parse(value: Value) -> InputValueResult<Self> {
        let Value::String(text) = &value else {
            return Err(InputValueError::expected_type(value));
        };
        let timestamp = DateTime::parse_from_rfc3339(text)?;
        Ok(Self(timestamp.to_utc()))
    }

    fn to_value(&self) -> Value {
        Value::String(text::format_timestamp(self.0))
    }
}

/// Serialized JSON. It is stored as text so that responses include it without parsing it.
pub struct Json(pub String);

/// Any JSON value.
#[Scalar(name = "JSON")]
impl ScalarType for Json {
    fn parse(value: Value) -> InputValueResult<Self> {
        Ok(Self(serde_json::to_string(&value)?))
    }

    fn to_value(&self) -> Value {
        let entry = (Name::new(RAW_JSON_KEY), Value::String(self.0.clone()));
        Value::Object([entry].into())
    }
}
