//! Signing secrets and HMAC signatures, as the Standard Webhooks specification defines them.

use std::ops::RangeInclusive;

use aws_lc_rs::hmac;
use base64::prelude::*;
use secrecy::{ExposeSecret, SecretSlice, SecretString};

use crate::error::{Error, Result};

const PREFIX: &str = "whsec_";
const KEY_LENGTHS: RangeInclusive<usize> = 24..=64;

/// An HMAC-SHA256 key that is shared with a receiver.
pub struct SigningSecret(SecretSlice<u8>);

impl SigningSecret {
    pub fn generate() -> Self {
        Self(rand::random::<[u8; 32]>().to_vec().into())
    }

    /// Parses the form that [`Self::encode`] returns.
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(encoded) = text.strip_prefix(PREFIX)
            && let Ok(key) = BASE64_STANDARD.decode(encoded)
            && KEY_LENGTHS.contains(&key.len())
        {
            return Ok(Self(key.into()));
        }
        Err(Error::invalid_input(
            "secret",
            "secret must be whsec_ followed by the padded Base64 of 24 to 64 bytes",
        ))
    }

    /// Parses the secret that a client supplied, or generates one if it supplied none.
    pub fn parse_or_generate(text: Option<&str>) -> Result<Self> {
        match text {
            Some(text) => Self::parse(text.trim()),
            None => Ok(Self::generate()),
        }
    }

    pub(super) fn from_bytes(key: SecretSlice<u8>) -> Self {
        Self(key)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.0.expose_secret()
    }

    /// Returns the form that users see: `whsec_` and the key in Base64.
    pub fn encode(&self) -> SecretString {
        format!("{PREFIX}{}", BASE64_STANDARD.encode(self.as_bytes())).into()
    }

    /// Returns one signature for the `webhook-signature` header.
    pub fn sign(&self, message_id: &str, timestamp: &str, body: &[u8]) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.as_bytes());
        let mut context = hmac::Context::with_key(&key);
        context.update(message_id.as_bytes());
        context.update(b".");
        context.update(timestamp.as_bytes());
        context.update(b".");
        context.update(body);
        format!("v1,{}", BASE64_STANDARD.encode(context.sign()))
    }

    /// Returns the value of `X-<Brand>-Signature`. Its HMAC key is the encoded secret, whereas
    /// [`Self::sign`] uses the raw bytes.
    pub fn sign_body(&self, body: &[u8]) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.encode().expose_secret().as_bytes());
        hex::encode(hmac::sign(&key, body))
    }
}
