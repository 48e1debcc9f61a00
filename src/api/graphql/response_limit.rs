//! Stops the execution of a request whose response becomes too large.
//!
//! The query cost is calculated before the lengths of strings and unpaginated lists are known. This
//! extension measures every resolved value, so a new field needs no code to be covered.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_graphql::async_trait::async_trait;
use async_graphql::extensions::{
    Extension, ExtensionContext, ExtensionFactory, NextResolve, ResolveInfo,
};
use async_graphql::{
    PathSegment, QueryPathNode, QueryPathSegment, ServerError, ServerResult, Value,
};

use super::types::RAW_JSON_KEY;
use crate::error::{Error, Result};

/// The limit on the total size of strings, JSON documents and response keys.
const MAX_TEXT_MEBIBYTES: usize = 32;
/// The limit on fields and list items. It allows the largest catalog.
const MAX_VALUES: usize = 500_000;
/// The limit on the fields and list items of introspection, which needs no token. It is several
/// times the size of the response to the standard introspection query.
const MAX_INTROSPECTION_VALUES: usize = 30_000;

/// Creates a [`ResponseCounter`] for each request.
pub struct ResponseLimit;

impl ExtensionFactory for ResponseLimit {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(ResponseCounter::default())
    }
}

/// The size of the values that one request has resolved.
#[derive(Default)]
struct ResponseCounter {
    text_bytes: AtomicUsize,
    value_count: AtomicUsize,
    introspection_value_count: AtomicUsize,
}

#[async_trait]
impl Extension for ResponseCounter {
    /// Called for each field and for each list item.
    async fn resolve(
        &self,
        context: &ExtensionContext<'_>,
        info: ResolveInfo<'_>,
        next: NextResolve<'_>,
    ) -> ServerResult<Option<Value>> {
        let (path, position) = (info.path_node, info.field.name.pos);
        let is_introspection = info.is_for_introspection;
        let convert_error = |error: Error| ServerError {
            path: list_path_segments(path),
            ..async_graphql::Error::from(error).into_server_error(position)
        };

        self.check_limits().map_err(convert_error)?;
        let value = next.run(context, info).await?;
        if let Some(value) = &value {
            self.count_value(value, is_introspection);
            self.check_limits().map_err(convert_error)?;
        }
        Ok(value)
    }
}

impl ResponseCounter {
    /// Counts the top level of `value`. Its nested values were counted when they were resolved.
    fn count_value(&self, value: &Value, is_introspection: bool) {
        let (text_bytes, value_count) = match value {
            Value::String(text) => (text.len(), 0),
            Value::List(items) => (0, items.len()),
            Value::Object(fields) => match fields.get(RAW_JSON_KEY) {
                Some(Value::String(json_text)) => (json_text.len(), 0),
                _ => (fields.keys().map(|key| key.len()).sum(), fields.len()),
            },
            _ => return,
        };
        self.text_bytes.fetch_add(text_bytes, Ordering::Relaxed);
        let counter = if is_introspection {
            &self.introspection_value_count
        } else {
            &self.value_count
        };
        counter.fetch_add(value_count, Ordering::Relaxed);
    }

    fn check_limits(&self) -> Result<()> {
        let limit = if self.text_bytes.load(Ordering::Relaxed) > MAX_TEXT_MEBIBYTES << 20 {
            format!("{MAX_TEXT_MEBIBYTES} MiB of text")
        } else if self.value_count.load(Ordering::Relaxed) > MAX_VALUES {
            format!("{MAX_VALUES} fields and list items")
        } else if self.introspection_value_count.load(Ordering::Relaxed) > MAX_INTROSPECTION_VALUES
        {
            format!("{MAX_INTROSPECTION_VALUES} fields and list items of introspection")
        } else {
            return Ok(());
        };
        Err(Error::LimitExceeded(format!(
            "Response exceeds the limit of {limit}. Select fewer fields or use a smaller page size"
        )))
    }
}

/// Returns the path from the root of the response to `node`.
fn list_path_segments(node: &QueryPathNode<'_>) -> Vec<PathSegment> {
    let mut segments = node.parent.map_or_default(list_path_segments);
    segments.push(match node.segment {
        QueryPathSegment::Name(name) => PathSegment::Field(name.to_owned()),
        QueryPathSegment::Index(index) => PathSegment::Index(index),
    });
    segments
}
