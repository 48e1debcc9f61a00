//! An HTTP and GraphQL client for a running server.

mod connection;
mod graphql_error;
mod pagination;
mod tokens;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

pub use self::connection::ConnectionArgs;
use self::graphql_error::check_graphql_errors;
pub use self::graphql_error::suggest_workspace_flag;
pub use self::pagination::{Field, ListQuery};

const REQUEST_TIMEOUT: Duration = Duration::from_mins(1);

/// Sends requests to one server, with one bearer token or none.
pub struct Client {
    http: reqwest::Client,
    graphql_url: Url,
    token: Option<SecretString>,
}

/// The server's response to a request.
pub struct JsonResponse {
    pub status: StatusCode,
    /// Null if the body is not JSON.
    pub body: Value,
}

/// A request that received no response.
#[derive(Debug, thiserror::Error)]
#[error("request to {url} failed")]
pub struct TransportError {
    url: String,
    source: reqwest::Error,
}

impl TransportError {
    /// Returns whether the connection failed, so that the server cannot have received the request.
    pub fn is_connect(&self) -> bool {
        self.source.is_connect()
    }
}

impl Client {
    fn new(server_url: &Url, token: Option<SecretString>) -> Result<Self> {
        Ok(Self {
            http: build_http_client()?,
            graphql_url: build_route_url(server_url, "graphql"),
            token,
        })
    }

    /// Posts the JSON `body` to `route`, such as `events`.
    pub async fn post_json(
        &self,
        route: &str,
        body: String,
    ) -> Result<JsonResponse, TransportError> {
        let url = build_route_url(&self.graphql_url, route);
        let request = self
            .http
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(body);
        self.send_request(request, url).await
    }

    /// Returns the JSON document at `route`, such as `openapi.json`.
    pub async fn get_json(&self, route: &str) -> Result<Value> {
        let url = build_route_url(&self.graphql_url, route);
        let request = self.http.get(url.clone());
        let response = self.send_request(request, url.clone()).await?;
        ensure!(
            response.status.is_success() && !response.body.is_null(),
            "{url} responded with {}: {}",
            response.status,
            response.body["message"].as_str().unwrap_or("expected JSON")
        );
        Ok(response.body)
    }

    async fn send_request(
        &self,
        mut request: RequestBuilder,
        url: Url,
    ) -> Result<JsonResponse, TransportError> {
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose_secret().trim());
        }

        let response = request.send().await.map_err(|error| TransportError {
            url: url.into(),
            source: error.without_url(),
        })?;
        let status = response.status();
        let body = response.json().await.unwrap_or_default();
        Ok(JsonResponse { status, body })
    }

    /// Executes a GraphQL `document` that selects one root field, and returns that field's value.
    pub async fn execute_operation(&self, document: &str, variables: Value) -> Result<Value> {
        let request = json!({ "query": document, "variables": variables });
        let mut response = self.post_json("graphql", request.to_string()).await?;
        check_graphql_errors(&response.body)?;
        take_root_field(&mut response.body).with_context(|| {
            format!(
                "{} responded with {} and a body that is not a GraphQL response",
                self.graphql_url, response.status
            )
        })
    }

    /// Executes the mutation `name`, whose only argument is `input` of the type `<Name>Input`.
    pub async fn execute_mutation(
        &self,
        name: &str,
        input: Value,
        selection: &str,
    ) -> Result<Value> {
        let (first_letter, remainder) = name.split_at(1);
        let input_type = format!("{}{remainder}Input", first_letter.to_uppercase());
        let document = format!(
            "mutation($input: {input_type}!) {{
                {name}(input: $input) {{ {selection} }}
            }}"
        );
        self.execute_operation(&document, json!({ "input": input }))
            .await
    }
}

fn take_root_field(body: &mut Value) -> Option<Value> {
    let data = body.get_mut("data")?.as_object_mut()?;
    data.values_mut().next().map(Value::take)
}

/// Builds an HTTP client with the command line's request timeout.
pub fn build_http_client() -> Result<reqwest::Client> {
    reqwest::Client::builder()
        .timeout(REQUEST_TIMEOUT)
        .build()
        .context("cannot create the HTTP client")
}

/// Returns the URL of `route`. `server_url` is the server's base URL or one of its GraphQL routes.
pub fn build_route_url(server_url: &Url, route: &str) -> Url {
    let base_path = server_url
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/graphql")
        .trim_end_matches("/schema.graphql");
    let mut url = server_url.clone();
    url.set_path(&format!("{base_path}/{route}"));
    url
}
