//! `/graphql`, following the GraphQL over HTTP specification, without batches or uploads.

mod media_type;
mod request;
mod response;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum_extra::headers::{HeaderMapExt, IfNoneMatch};

use self::media_type::{GRAPHQL_RESPONSE, HTML, is_accepted};
use self::request::{UrlParameters, check_content_type, parse_body, reject_repeated_key};
use self::response::{RequestError, finish_response};
use super::auth::authenticate;
use super::caching::build_cacheable_response;
use super::{HttpState, REQUEST_TIMEOUT};
use crate::api::body::read_body;
use crate::api::{App, graphql};
use crate::auth::{Principal, Scope};
use crate::error::Error;
use crate::tenants::Tenant;

const MAX_BODY_BYTES: usize = 256 << 10;
/// Fits the largest payload with every character escaped.
const MAX_PUBLISHER_BODY_BYTES: usize = 16 << 20;
/// Fits the largest catalog that a response can hold, with its quotes escaped.
const MAX_CATALOG_BODY_BYTES: usize = 40 << 20;

/// A larger body is parsed off the I/O threads.
const MAX_INLINE_BODY_BYTES: usize = 16 << 10;
const MAX_UNRESERVED_MUTATION_BYTES: usize = 256 << 10;

const GRAPHIQL_PAGE: &str = include_str!("graphiql.html");

/// The parts of the HTTP request that affect the response to a parsed GraphQL request.
struct ClientPreferences {
    is_get: bool,
    /// The status of the response to a query that fails validation.
    rejection_status: StatusCode,
    if_none_match: Option<IfNoneMatch>,
}

/// Executes the query in the URL, or serves GraphiQL to a browser that sends no query.
pub async fn handle_get(State(state): State<Arc<HttpState>>, parts: Parts) -> Response {
    let result = match UrlParameters::parse(&parts.uri) {
        Ok(parameters) => {
            if state.config.graphiql && !parameters.has_query() && is_accepted(&parts.headers, HTML)
            {
                return Html(GRAPHIQL_PAGE).into_response();
            }
            execute_get(state, &parts, parameters).await
        }
        Err(error) => Err(error),
    };
    finish_response(result, &parts.headers)
}

/// Executes the query or mutation in the request body.
pub async fn handle_post(State(state): State<Arc<HttpState>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let result = execute_post(state, &parts, body).await;
    finish_response(result, &parts.headers)
}

async fn execute_get(
    state: Arc<HttpState>,
    parts: &Parts,
    parameters: UrlParameters,
) -> Result<Response, RequestError> {
    let principal = authenticate(&state.app, &parts.headers).await?;
    let byte_count = parts.uri.query().unwrap_or_default().len();
    let parse = async move { parameters.into_request() };
    let request = run_parser(&state.app, principal.tenant(), byte_count, parse).await?;
    respond(state, ClientPreferences::new(parts), request, principal).await
}

async fn execute_post(
    state: Arc<HttpState>,
    parts: &Parts,
    body: Body,
) -> Result<Response, RequestError> {
    let app = &state.app;
    let principal = match authenticate(app, &parts.headers).await {
        Ok(principal) => principal,
        Err(error) => {
            // Consuming the body keeps the connection usable for the client's retry.
            let _ = read_body(&app.memory, Tenant::Anonymous, body, MAX_BODY_BYTES).await;
            return Err(error.into());
        }
    };

    let tenant = principal.tenant();
    let max_bytes = get_max_body_bytes(&principal);
    // `body` lives until the response, so that its reservation also covers the parsed variables.
    let body = read_body(&app.memory, tenant, body, max_bytes)
        .await
        .map_err(Error::from)?;
    check_content_type(&parts.headers)?;
    let can_send_schemas = principal.has_scope(Scope::Catalog);
    let json = body.clone();
    let parse = async move {
        let request = parse_body(json.clone()).await?;
        if can_send_schemas {
            reject_repeated_key(&json)?;
        }
        Ok(request)
    };
    let request = run_parser(app, tenant, body.len(), parse).await?;
    respond(state, ClientPreferences::new(parts), request, principal).await
}

/// Runs `parse`, on one of the tenant's threads if its input of `byte_count` bytes is large.
async fn run_parser(
    app: &App,
    tenant: Tenant,
    byte_count: usize,
    parse: impl Future<Output = Result<graphql::Request, RequestError>> + Send + 'static,
) -> Result<graphql::Request, RequestError> {
    if byte_count <= MAX_INLINE_BODY_BYTES {
        parse.await
    } else {
        app.compute.run(tenant, REQUEST_TIMEOUT, parse).await
    }
}

fn get_max_body_bytes(principal: &Principal) -> usize {
    if principal.has_scope(Scope::Catalog) {
        MAX_CATALOG_BODY_BYTES
    } else if principal.has_scope(Scope::Publish) {
        MAX_PUBLISHER_BODY_BYTES
    } else {
        MAX_BODY_BYTES
    }
}

/// Responds from the cache, or else executes the request on one of the caller's threads.
async fn respond(
    state: Arc<HttpState>,
    client: ClientPreferences,
    request: graphql::Request,
    principal: Principal,
) -> Result<Response, RequestError> {
    let lookup =
        async { Ok::<_, Error>(state.graphql_executor.find_cached_response(&request).await) };
    let monitor = &state.app.database_monitor;
    if let Some(cached) = monitor.with_timeout(REQUEST_TIMEOUT, lookup).await? {
        return Ok(client.build_response(cached));
    }

    let tenant = principal.tenant();
    let execution = execute_request(state.clone(), client, request, principal);
    state
        .app
        .compute
        .run(tenant, REQUEST_TIMEOUT, execution)
        .await
}

/// Validates and executes a parsed request.
async fn execute_request(
    state: Arc<HttpState>,
    client: ClientPreferences,
    request: graphql::Request,
    principal: Principal,
) -> Result<Response, RequestError> {
    let prepared = state
        .graphql_executor
        .prepare(request)
        .map_err(|errors| RequestError {
            status: client.rejection_status,
            errors,
        })?;
    let is_mutation = prepared.is_mutation;
    if is_mutation && client.is_get {
        let error = Error::invalid_input("query", "A mutation requires the POST method");
        return Err(RequestError::new(StatusCode::METHOD_NOT_ALLOWED, error));
    }

    let tenant = principal.tenant();
    let output = state.graphql_executor.execute(prepared, principal).await?;
    let byte_count = output.json.len();
    let response = client.build_response(output);
    // A 503 would make the client repeat a mutation that has been applied.
    if is_mutation && byte_count <= MAX_UNRESERVED_MUTATION_BYTES {
        return Ok(response);
    }
    Ok(state.app.memory.reserve_response(tenant, response).await?)
}

impl ClientPreferences {
    fn new(parts: &Parts) -> Self {
        // A client that accepts only `application/json` expects 200 for a well-formed request.
        let rejection_status = if is_accepted(&parts.headers, GRAPHQL_RESPONSE) {
            StatusCode::BAD_REQUEST
        } else {
            StatusCode::OK
        };
        Self {
            // axum routes HEAD requests to the GET handler.
            is_get: parts.method == Method::GET || parts.method == Method::HEAD,
            rejection_status,
            if_none_match: parts.headers.typed_get(),
        }
    }

    fn build_response(&self, result: graphql::ExecutionResult) -> Response {
        match result.public_hash {
            Some(hash) if self.is_get => {
                build_cacheable_response(result.json, &hash, self.if_none_match.as_ref())
            }
            _ => result.json.into_response(),
        }
    }
}
