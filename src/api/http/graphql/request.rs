//! Parses a GraphQL request from a POST body or from URL parameters.

use async_graphql::ServerError;
use async_graphql_axum::GraphQLRequest;
use axum::body::Body;
use axum::extract::{FromRequest, Query, Request};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use super::media_type::has_json_content_type;
use super::response::RequestError;
use crate::api::graphql;
use crate::error::Error;
use crate::json::{StrictValue, count_values};
use crate::text;

/// Execution makes several copies of the variables, in which each value takes over 100 bytes.
const MAX_BODY_VALUES: usize = 1_000_000;

/// The URL parameters of a GET request.
///
/// async-graphql-axum does not parse them, because it reads `operation_name` instead of
/// `operationName`, rejects an empty `variables`, and treats a missing `query` as empty.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UrlParameters {
    query: Option<String>,
    operation_name: Option<String>,
    variables: Option<String>,
    extensions: Option<String>,
}

/// The body of a POST request, with the variations that common clients send.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LenientBody {
    query: Option<String>,
    operation_name: Option<String>,
    #[serde(default)]
    variables: Value,
    #[serde(default)]
    extensions: Value,
}

impl UrlParameters {
    pub fn parse(uri: &Uri) -> Result<Self, RequestError> {
        match Query::try_from_uri(uri) {
            Ok(Query(parameters)) => Ok(parameters),
            Err(rejection) => Err(reject_input("query", &rejection.body_text())),
        }
    }

    pub fn has_query(&self) -> bool {
        self.query.is_some()
    }

    pub fn into_request(self) -> Result<graphql::Request, RequestError> {
        let Some(query) = self.query else {
            let extensions = serde_json::from_str(&self.extensions.unwrap_or_default());
            reject_persisted_query(&extensions.unwrap_or_default())?;
            return Err(reject_input("query", "Missing URL parameter: query"));
        };
        let variables = match self.variables.as_deref() {
            None | Some("" | "[]") => None,
            Some(json) => serde_json::from_str(json).map_err(|error| {
                let message = format!("variables must be a JSON object: {error}");
                reject_input("variables", &message)
            })?,
        };
        Ok(graphql::Request {
            query,
            operation_name: self.operation_name,
            variables,
        })
    }
}

pub fn check_content_type(headers: &HeaderMap) -> Result<(), RequestError> {
    if has_json_content_type(headers) {
        return Ok(());
    }
    let error = Error::invalid_input("Content-Type", "Content-Type must be application/json");
    Err(RequestError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, error))
}

/// Parses the body of a POST request with async-graphql-axum.
///
/// Its extractor reads a body of any size, and also parses multipart uploads and batches. So the
/// caller limits the size, and this function first checks that `body` is one JSON object.
pub async fn parse_body(body: Bytes) -> Result<graphql::Request, RequestError> {
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(reject_input(
            "body",
            "Request body must be one JSON object with a query. Batches are not supported",
        ));
    }

    if count_values(&body) > MAX_BODY_VALUES {
        return Err(RequestError::from(Error::LimitExceeded(format!(
            "Request body exceeds the limit of {MAX_BODY_VALUES} JSON values. For applyCatalog, \
             send each definition as a string that contains its JSON"
        ))));
    }
    match extract_request(body.clone()).await {
        Some(request) if !request.query.is_empty() => convert_request(request),
        _ => reparse_body(&body),
    }
}

/// Rejects a body in which an object repeats a key. Parsing keeps only the last value, which would
/// drop a constraint from a schema in the variables.
pub fn reject_repeated_key(body: &[u8]) -> Result<(), RequestError> {
    match serde_json::from_slice::<StrictValue>(body) {
        Ok(_) => Ok(()),
        Err(error) => Err(reject_input(
            "body",
            &format!("Invalid request body: {error}"),
        )),
    }
}

/// Runs the extractor on `body`. Its rejection is dropped because it does not name the cause.
async fn extract_request(body: Bytes) -> Option<async_graphql::Request> {
    // Without a `Content-Type` header, the extractor parses JSON.
    let mut http_request = Request::new(Body::from(body));
    *http_request.method_mut() = Method::POST;

    let result: Result<GraphQLRequest, _> = GraphQLRequest::from_request(http_request, &()).await;
    result.ok().map(GraphQLRequest::into_inner)
}

/// Converts the extractor's output to the representation that validation uses.
fn convert_request(request: async_graphql::Request) -> Result<graphql::Request, RequestError> {
    let variables =
        async_graphql::from_value(request.variables.into_value()).map_err(Error::internal)?;
    Ok(graphql::Request {
        query: request.query,
        operation_name: request.operation_name,
        variables,
    })
}

/// Parses a body for which the extractor returned an error or an empty query.
///
/// The extractor loses the cause of an error in its untagged batch enum, and does not distinguish a
/// missing `query` from an empty one. It also rejects a malformed `extensions`, which this server
/// ignores, and the `[]` that PHP sends for empty variables.
fn reparse_body(body: &[u8]) -> Result<graphql::Request, RequestError> {
    let mut deserializer = serde_json::Deserializer::from_slice(body);
    let request: LenientBody =
        serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            // The path comes last, so that truncation of a long path does not remove the cause.
            reject_body(&format!("{}, in `{}`", error.inner(), error.path()))
        })?;
    deserializer
        .end()
        .map_err(|error| reject_body(&error.to_string()))?;

    let Some(query) = request.query else {
        reject_persisted_query(&request.extensions)?;
        return Err(reject_body("missing field `query`"));
    };
    let variables = match request.variables {
        Value::Array(items) if items.is_empty() => None,
        value => serde_json::from_value(value)
            .map_err(|error| reject_body(&format!("{error}, in `variables`")))?,
    };
    Ok(graphql::Request {
        query,
        operation_name: request.operation_name,
        variables,
    })
}

/// Fails a request that has only the hash of a query. Apollo and urql recognize this error, and
/// send the query itself from then on.
fn reject_persisted_query(extensions: &Value) -> Result<(), RequestError> {
    if extensions.get("persistedQuery").is_none() {
        return Ok(());
    }
    let mut error = ServerError::new("PersistedQueryNotSupported", None);
    let error_extensions = error.extensions.get_or_insert_default();
    error_extensions.set("code", "PERSISTED_QUERY_NOT_SUPPORTED");
    Err(RequestError {
        status: StatusCode::OK,
        errors: vec![error],
    })
}

fn reject_body(cause: &str) -> RequestError {
    let message = format!("Request body is not a valid GraphQL request: {cause}");
    reject_input("body", &message)
}

/// Builds a 400 error. `message` is truncated because it can quote the client's input.
fn reject_input(field: &'static str, message: &str) -> RequestError {
    Error::invalid_input(field, text::truncate(message)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn parse_json_body(body: &'static str) -> Result<graphql::Request, RequestError> {
        parse_body(Bytes::from(body)).await
    }

    fn parse_url(url: &'static str) -> graphql::Request {
        let parameters = UrlParameters::parse(&Uri::from_static(url)).unwrap();
        parameters.into_request().unwrap()
    }

    #[tokio::test]
    async fn extractor_preserves_the_values_and_key_order_of_variables() {
        let body = r#"{"query": "{ a }", "operationName": "A", "variables": {"input":
            {"z": [1, -1, 1.0, 18446744073709551615], "a": null, "not a name": "é"}}}"#;

        let extracted = extract_request(Bytes::from(body)).await.unwrap();
        let request = convert_request(extracted).unwrap();

        let expected = reparse_body(body.as_bytes()).unwrap();
        assert_eq!(request.operation_name.as_deref(), Some("A"));
        assert_eq!(
            serde_json::to_string(&request.variables).unwrap(),
            serde_json::to_string(&expected.variables).unwrap()
        );
    }

    #[tokio::test]
    async fn body_without_query_is_rejected_with_the_cause() {
        let Err(error) = parse_json_body("{}").await else {
            panic!("expected an error");
        };

        assert_eq!(error.status, StatusCode::BAD_REQUEST);
        assert!(error.errors[0].message.contains("missing field `query`"));
    }

    #[tokio::test]
    async fn empty_query_is_passed_to_validation() {
        let request = parse_json_body(r#"{"query": ""}"#).await.unwrap();
        assert_eq!(request.query, "");
    }

    #[tokio::test]
    async fn malformed_extensions_are_ignored() {
        let body = r#"{"query": "{ a }", "extensions": []}"#;
        assert_eq!(parse_json_body(body).await.unwrap().query, "{ a }");
    }

    #[test]
    fn operation_name_parameter_is_camel_case() {
        let request = parse_url("/graphql?query=a&operationName=A");
        assert_eq!(request.operation_name.as_deref(), Some("A"));
    }

    #[test]
    fn empty_variables_parameter_is_ignored() {
        assert!(parse_url("/graphql?query=a&variables=").variables.is_none());
    }
}
