//! Validates and encrypts an endpoint's receiver credential and custom headers.
//!
//! The values are write-only: they are sent to the receiver, and no API returns them.

use std::collections::HashSet;

use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::ExposeSecret;

use super::endpoint::EndpointRecord;
use crate::crypto::Vault;
use crate::error::{Error, Result};
use crate::ids::EndpointId;
use crate::text::truncate;

const MAX_HEADERS: usize = 20;
/// Applies to the credential, and to all custom headers together. Most web servers accept this much.
const MAX_BYTES: usize = 8192;
const RESERVED_NAMES: [&str; 9] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "user-agent",
];
/// `svix-` is reserved because Svix's libraries prefer those headers to the `webhook-` ones.
const RESERVED_PREFIXES: [&str; 4] = ["content-", "proxy-", "svix-", "webhook-"];

/// The header that carries a receiver credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AuthKind {
    /// `Authorization: Bearer`.
    Bearer,
    /// `X-API-Key`.
    ApiKey,
}

/// A credential that the receiver requires, in plaintext.
#[derive(Clone)]
pub struct ReceiverAuth {
    pub kind: AuthKind,
    pub credential: String,
}

/// A custom header, in plaintext.
#[derive(Clone)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl AuthKind {
    fn header_name(self) -> HeaderName {
        match self {
            Self::Bearer => AUTHORIZATION,
            Self::ApiKey => HeaderName::from_static("x-api-key"),
        }
    }

    fn value_prefix(self) -> &'static [u8] {
        match self {
            Self::Bearer => b"Bearer ",
            Self::ApiKey => b"",
        }
    }
}

pub(super) fn validate_credential(auth: &ReceiverAuth) -> Result<()> {
    let length = auth.credential.trim().len();
    if is_printable_ascii(&auth.credential) && (1..=MAX_BYTES).contains(&length) {
        return Ok(());
    }
    let message = format!(
        "receiverAuth.credential must be 1 to {MAX_BYTES} printable ASCII characters, \
         with no line break"
    );
    Err(Error::invalid_input("receiverAuth", message))
}

/// Checks the count and size of `headers`, and that each is valid, unique and not reserved.
pub(super) fn validate_headers(headers: &[Header], brand: &str) -> Result<()> {
    let total_bytes: usize = headers
        .iter()
        .map(|header| header.name.len() + header.value.len())
        .sum();
    if headers.len() > MAX_HEADERS || total_bytes > MAX_BYTES {
        return reject_headers(&format!(
            "must have at most {MAX_HEADERS} entries, of {MAX_BYTES} bytes in total"
        ));
    }

    let brand_prefix = format!("x-{brand}-").to_lowercase();
    let mut seen_names = HashSet::new();
    for Header { name, value } in headers {
        let Ok(parsed_name) = name.parse::<HeaderName>() else {
            return reject_headers(&format!(
                "contains {name:?}, which is not a valid header name"
            ));
        };
        if is_reserved(parsed_name.as_str(), &brand_prefix) {
            return reject_headers(&format!("must not set {name}, which is reserved"));
        }
        if !seen_names.insert(parsed_name) {
            return reject_headers(&format!("contains {name} twice"));
        }
        if !is_printable_ascii(value) {
            return reject_headers(&format!(
                "must give {name} a value of printable ASCII characters, with no line break"
            ));
        }
    }
    Ok(())
}

/// Checks that no custom header has the name of the credential's header.
pub(super) fn validate_no_auth_conflict(
    auth_kind: Option<AuthKind>,
    header_names: &[String],
) -> Result<()> {
    let Some(auth_kind) = auth_kind else {
        return Ok(());
    };
    for name in header_names {
        if auth_kind.header_name() == name.as_str() {
            return reject_headers(&format!(
                "must not set {name}, because receiverAuth sets it"
            ));
        }
    }
    Ok(())
}

pub(super) fn collect_names(headers: &[Header]) -> Vec<String> {
    headers.iter().map(|header| header.name.clone()).collect()
}

pub(super) fn encrypt_credential(vault: &Vault, id: EndpointId, auth: &ReceiverAuth) -> Vec<u8> {
    let credential = auth.credential.trim();
    vault
        .headers
        .encrypt(credential.as_bytes(), id.0.as_bytes())
}

/// Encrypts the values of `headers`, one on each line. Returns `None` if there are none.
pub(super) fn encrypt_values(vault: &Vault, id: EndpointId, headers: &[Header]) -> Option<Vec<u8>> {
    if headers.is_empty() {
        return None;
    }
    let values: Vec<_> = headers.iter().map(|header| header.value.trim()).collect();
    let lines = values.join("\n");
    Some(vault.headers.encrypt(lines.as_bytes(), id.0.as_bytes()))
}

/// Decrypts the credential's header and the custom headers. Returns `None` if either is corrupt.
pub(super) fn decrypt_headers(
    vault: &Vault,
    record: &EndpointRecord,
) -> Option<Vec<(HeaderName, HeaderValue)>> {
    let endpoint = &record.endpoint;
    let associated_data = endpoint.id.0.as_bytes();
    let mut headers = Vec::new();

    if let Some(kind) = endpoint.receiver_auth_kind
        && let Some(ciphertext) = &record.encrypted_credential
    {
        let credential = vault.headers.decrypt(ciphertext, associated_data)?;
        let value = [kind.value_prefix(), credential.expose_secret()].concat();
        headers.push((kind.header_name(), to_sensitive_value(&value)?));
    }

    if let Some(ciphertext) = &record.encrypted_header_values {
        let lines = vault.headers.decrypt(ciphertext, associated_data)?;
        let values = lines.expose_secret().split(|byte| *byte == b'\n');
        for (name, value) in endpoint.header_names.iter().zip(values) {
            headers.push((name.parse().ok()?, to_sensitive_value(value)?));
        }
    }
    Some(headers)
}

fn to_sensitive_value(bytes: &[u8]) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(bytes).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn reject_headers(reason: &str) -> Result<()> {
    let message = truncate(&format!("headers {reason}"));
    Err(Error::invalid_input("headers", message))
}

fn is_reserved(lowercase_name: &str, brand_prefix: &str) -> bool {
    RESERVED_NAMES.contains(&lowercase_name)
        || lowercase_name.starts_with(brand_prefix)
        || RESERVED_PREFIXES
            .iter()
            .any(|prefix| lowercase_name.starts_with(prefix))
}

fn is_printable_ascii(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_graphic() || byte == b' ')
}
