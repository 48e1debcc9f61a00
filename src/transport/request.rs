//! Builds and signs the request that a receiver gets.

use bytes::Bytes;
use chrono::{DateTime, Utc};
use http_body_util::Full;
use hyper::header::{CONTENT_TYPE, HOST, HeaderName, HeaderValue, USER_AGENT};
use hyper::http::request::Builder;
use hyper::{Request, Uri};

use super::TransportConfig;
use crate::deliveries::Message;
use crate::endpoints::EndpointConfig;

/// Holds the server-wide parts of every request.
pub struct RequestBuilder {
    brand: String,
    user_agent: HeaderValue,
    version_header: HeaderName,
    default_body_signature: bool,
}

impl RequestBuilder {
    pub fn new(config: &TransportConfig) -> anyhow::Result<Self> {
        let user_agent = format!("{}/{}", config.brand, env!("CARGO_PKG_VERSION"));
        Ok(Self {
            brand: config.brand.clone(),
            user_agent: user_agent.try_into()?,
            version_header: format!("X-{}-Event-Version", config.brand).try_into()?,
            default_body_signature: config.default_body_signature,
        })
    }

    /// Builds the POST of `message` to `uri`, with a signature from each valid secret.
    pub fn build(
        &self,
        uri: &Uri,
        endpoint: &EndpointConfig,
        message: &Message,
        signed_at: DateTime<Utc>,
    ) -> Request<Full<Bytes>> {
        let host = uri.authority().expect("a destination has a host");
        let path = uri.path_and_query().expect("a destination has a path");
        let id = message.id.to_string();
        let timestamp = signed_at.timestamp().to_string();
        let signatures: Vec<_> = endpoint
            .secrets
            .iter()
            .map(|secret| secret.sign(&id, &timestamp, &message.payload))
            .collect();

        let mut builder = Request::post(path.clone())
            .header(HOST, host.as_str())
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header(USER_AGENT, self.user_agent.clone())
            .header(&self.version_header, &message.version)
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signatures.join(" "));
        if message.is_test {
            builder = builder.header(self.format_brand_header("Test"), "true");
        }
        let body_signature = endpoint.settings.body_signature;
        if body_signature.unwrap_or(self.default_body_signature) {
            builder = self.add_body_signature(builder, endpoint, message);
        }

        let mut request = builder
            .body(Full::new(message.payload.clone()))
            .expect("every header is valid ASCII");
        for (name, value) in &endpoint.headers {
            // A custom header never replaces one that is set above.
            let entry = request.headers_mut().entry(name);
            entry.or_insert_with(|| value.clone());
        }
        request
    }

    /// Adds the `X-<Brand>-Signature` headers, which hold one signature each. During a grace period
    /// the main one uses the oldest secret, because the receiver is known to have that.
    fn add_body_signature(
        &self,
        builder: Builder,
        endpoint: &EndpointConfig,
        message: &Message,
    ) -> Builder {
        let (oldest_secret, newer_secrets) = endpoint
            .secrets
            .split_first()
            .expect("the current secret never expires");
        let id = message.id.to_string();
        let signature = oldest_secret.sign_body(&message.payload);
        let builder = builder
            .header(self.format_brand_header("Delivery-Id"), id)
            .header(self.format_brand_header("Event"), &message.event_type)
            .header(self.format_brand_header("Signature"), signature);

        let Some(newest_secret) = newer_secrets.last() else {
            return builder;
        };
        let next_signature = newest_secret.sign_body(&message.payload);
        builder.header(self.format_brand_header("Signature-Next"), next_signature)
    }

    fn format_brand_header(&self, suffix: &str) -> String {
        format!("X-{}-{suffix}", self.brand)
    }
}
