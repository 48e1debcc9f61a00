//! Validates a request and limits its cost before it is executed.
//!
//! Validation uses apollo-compiler, because async-graphql is not safe on untrusted queries: its
//! parser overflows the stack on deep nesting, its validation takes exponential time on fragments,
//! and it skips an input object that contains an omitted variable.
//!
//! A query is parsed once (`document`, `size`). For each request, its fields are then collected
//! (`collection`), charged (`cost`) and converted to async-graphql's syntax tree (`conversion`).

mod argument_size;
mod collection;
mod conversion;
mod cost;
mod document;
mod field_costs;
mod positions;
mod rejection;
mod size;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use apollo_compiler::Schema;
use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::response::JsonMap;
use apollo_compiler::validation::Valid;
use quick_cache::sync::Cache;

use self::conversion::Converter;
use self::document::QueryDocument;
use self::rejection::Rejection;
pub use self::size::MAX_DEPTH;

/// Clients repeat a small set of queries, so parsed documents are cached by their text.
const DOCUMENT_CACHE_CAPACITY: usize = 200;
const MAX_CACHED_QUERY_BYTES: usize = 4096;

/// The root fields whose values do not depend on the caller.
const PUBLIC_ROOT_FIELDS: [&str; 2] = ["webhookEventCatalog", "__typename"];

/// The introspection field that async-graphql resolves and apollo-compiler does not define.
const INTROSPECTION_EXTENSION: &str = "extend type __Type { isOneOf: Boolean }";

/// A GraphQL request, as the client sent it.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub query: String,
    pub operation_name: Option<String>,
    pub variables: Option<JsonMap>,
}

/// A request that passed validation and is ready to execute.
pub struct PreparedRequest {
    pub(super) request: async_graphql::Request,
    /// The name that the client sent, unless it was empty.
    pub(super) operation_name: Option<String>,
    pub is_mutation: bool,
    /// Whether the response can be much larger than the data that it reads.
    pub(super) can_repeat_values: bool,
    /// Whether the request selects only [`PUBLIC_ROOT_FIELDS`].
    pub(super) is_public: bool,
    /// The query text, if the response depends only on that text and on the catalog.
    pub(super) cacheable_query: Option<String>,
}

/// Turns a [`Request`] into a [`PreparedRequest`].
pub struct RequestValidator {
    schema: Valid<Schema>,
    allow_introspection: bool,
    document_cache: Cache<String, Arc<QueryDocument>>,
}

impl RequestValidator {
    pub fn new(sdl: &str, allow_introspection: bool) -> Self {
        let sdl = format!("{sdl}\n{INTROSPECTION_EXTENSION}");
        let schema = Schema::parse_and_validate(sdl, "schema.graphql")
            .expect("the generated schema is valid");
        Self {
            schema,
            allow_introspection,
            document_cache: Cache::new(DOCUMENT_CACHE_CAPACITY),
        }
    }

    /// Validates the query, selects the operation, and checks its variables and cost.
    pub fn prepare(&self, request: Request) -> Result<PreparedRequest, Rejection> {
        let document = self.get_or_parse_document(&request.query)?;
        let operations = &document.validated.operations;
        let operation_name = request.operation_name.filter(|name| !name.is_empty());
        let operation = operations
            .get(operation_name.as_deref())
            .map_err(|error| rejection::from_invalid_input("operationName", error.message()))?;
        let variables = request.variables.unwrap_or_default();
        let variables = coerce_variable_values(&self.schema, operation, &variables)
            .map_err(|error| rejection::from_invalid_input("variables", error.message()))?;
        let root =
            collection::collect_operation(&self.schema, &document.validated, operation, &variables)
                .map_err(rejection::from_error)?;
        cost::check_operation(&root, &variables, request.query.len())
            .map_err(rejection::from_error)?;
        let converter = Converter {
            positions: &document.positions,
            variables: &variables,
        };
        let executable = converter.convert_operation(operation, &root)?;

        // The query text is empty because the parsed document replaces it.
        let mut executable_request = async_graphql::Request::new("");
        executable_request.set_parsed_query(executable);

        let is_public = operation
            .root_fields(&document.validated)
            .all(|field| PUBLIC_ROOT_FIELDS.contains(&field.name.as_str()));
        let is_cacheable = is_public && operation.variables.is_empty() && operations.len() == 1;
        Ok(PreparedRequest {
            request: executable_request,
            operation_name,
            is_mutation: operation.is_mutation(),
            can_repeat_values: root.can_repeat_values(false),
            is_public,
            cacheable_query: is_cacheable.then_some(request.query),
        })
    }

    fn get_or_parse_document(&self, query: &str) -> Result<Arc<QueryDocument>, Rejection> {
        let parse_document =
            || QueryDocument::parse(&self.schema, query, self.allow_introspection).map(Arc::new);
        if query.len() > MAX_CACHED_QUERY_BYTES {
            return parse_document();
        }
        self.document_cache
            .get_or_insert_with(query, parse_document)
    }
}
