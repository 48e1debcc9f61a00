//! A client for Hookyard's HTTP and GraphQL APIs.

use std::sync::{Arc, RwLock};

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{
    CREATE_PORTAL_LINK, CREATE_SERVICE_TOKEN, GraphqlError, REGISTER_EVENT_TYPE, as_str,
    with_timeout,
};

/// An HTTP response with its body read in full.
pub struct HttpResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl HttpResponse {
    /// Parses the body as JSON.
    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| {
            panic!(
                "expected a JSON body, got status {} with {:?}",
                self.status, self.body
            )
        })
    }

    /// Returns the value of the header `name`, and panics if it is absent.
    #[track_caller]
    pub fn get_header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

/// Sends `request`, and panics on a transport error or a timeout.
pub async fn send_request(request: RequestBuilder) -> HttpResponse {
    with_timeout("an HTTP response", try_send_request(request))
        .await
        .unwrap()
}

/// Sends `request`, and returns any transport error.
pub async fn try_send_request(request: RequestBuilder) -> reqwest::Result<HttpResponse> {
    let response = request.send().await?;
    Ok(HttpResponse {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.text().await?,
    })
}

/// An API client with one bearer token. It follows no redirects and uses no proxy.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    /// Shared with every derived client, so that all of them follow a restarted server.
    base_url: Arc<RwLock<String>>,
    /// Empty for an anonymous client.
    pub token: String,
}

impl Client {
    /// Creates an anonymous client for `base_url`.
    pub fn new(base_url: String) -> Self {
        let http = reqwest::Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .redirect(Policy::none())
            .build()
            .unwrap();
        Self {
            http,
            base_url: Arc::new(RwLock::new(base_url)),
            token: String::new(),
        }
    }

    /// Returns a client for the same server that authenticates with `token`.
    pub fn with_token(&self, token: &str) -> Self {
        Self {
            token: token.into(),
            ..self.clone()
        }
    }

    /// Returns the server's URL, without a trailing slash.
    pub fn base_url(&self) -> String {
        self.base_url.read().unwrap().clone()
    }

    /// Changes the server's URL for this client and every client that shares it.
    pub fn set_base_url(&self, base_url: String) {
        *self.base_url.write().unwrap() = base_url;
    }

    /// Builds a request for `path` with the client's token.
    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.base_url() + path);
        if self.token.is_empty() {
            request
        } else {
            request.bearer_auth(&self.token)
        }
    }

    /// Sends a GET request to `path`.
    pub async fn get(&self, path: &str) -> HttpResponse {
        send_request(self.build_request(Method::GET, path)).await
    }

    /// Sends a POST request to `path` with the JSON content type.
    pub async fn post(&self, path: &str, body: impl Into<reqwest::Body>) -> HttpResponse {
        let request = self
            .build_request(Method::POST, path)
            .header("content-type", "application/json")
            .body(body);
        send_request(request).await
    }

    /// Sends one event or an array of events to `POST /events`.
    pub async fn post_events(&self, events: &Value) -> HttpResponse {
        self.post("/events", events.to_string()).await
    }

    /// Sends a GraphQL request and returns the whole response, including any errors.
    pub async fn send_graphql(&self, query: &str, variables: Value) -> Value {
        let body = json!({ "query": query, "variables": variables });
        self.post("/graphql", body.to_string()).await.parse_json()
    }

    /// Sends a GraphQL request that must succeed and returns the value of its first root field.
    pub async fn expect_data(&self, query: &str, variables: Value) -> Value {
        let response = self.send_graphql(query, variables).await;
        assert!(
            response.get("errors").is_none(),
            "expected no errors for query {query}\ngot {response}"
        );
        let root_fields = response["data"].as_object().unwrap();
        root_fields.values().next().unwrap().clone()
    }

    /// Sends a GraphQL request that must fail and returns its first error.
    pub async fn expect_error(&self, query: &str, variables: Value) -> GraphqlError {
        GraphqlError::from_response(&self.send_graphql(query, variables).await)
    }

    /// Returns `selection` for each event type in the catalog.
    pub async fn query_catalog(&self, selection: &str) -> Value {
        let query = format!("{{ webhookEventCatalog {{ {selection} }} }}");
        self.expect_data(&query, json!({})).await
    }

    /// Registers `definition` and returns the event type.
    pub async fn register_event_type(&self, definition: &Value) -> Value {
        self.expect_data(REGISTER_EVENT_TYPE, json!({ "input": definition }))
            .await
    }

    /// Registers a `definition` that must be rejected and returns the error.
    pub async fn expect_registration_error(&self, definition: &Value) -> GraphqlError {
        self.expect_error(REGISTER_EVENT_TYPE, json!({ "input": definition }))
            .await
    }

    /// Creates a service token named `Service` with `scopes` and returns a client that uses it.
    pub async fn create_service_client(&self, scopes: &[&str]) -> Self {
        let variables = json!({ "input": { "name": "Service", "scopes": scopes } });
        let created = self.expect_data(CREATE_SERVICE_TOKEN, variables).await;
        self.with_token(as_str(&created["token"]))
    }

    /// Returns whether the server accepts the client's token.
    pub async fn is_authenticated(&self) -> bool {
        let response = self.send_graphql("{ me { __typename } }", json!({})).await;
        !response["data"]["me"].is_null()
    }

    /// Creates a portal link and returns its query string, which is `link=<token>`.
    pub async fn create_portal_link(&self) -> String {
        let link = self.expect_data(CREATE_PORTAL_LINK, json!({})).await;
        let (_, query_string) = as_str(&link["url"]).split_once("/portal/enter?").unwrap();
        query_string.to_owned()
    }
}
