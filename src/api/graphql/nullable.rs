//! Helpers for nullable output fields and input fields.

use async_graphql::MaybeUndefined;

use crate::error::Result;

/// The return type of a nullable field that can fail. An error makes only that field null.
///
/// With `Result<Option<T>>`, async-graphql would make the parent null. Convert with `transpose`.
pub type Nullable<T> = Option<Result<T>>;

/// Converts a patch field: omitted becomes `None`, and null becomes `Some(T::default())`.
pub fn map_null_to_default<T: Default>(field: MaybeUndefined<T>) -> Option<T> {
    match field {
        MaybeUndefined::Undefined => None,
        MaybeUndefined::Null => Some(T::default()),
        MaybeUndefined::Value(value) => Some(value),
    }
}
