//! Flash messages, which a cookie carries to the page after a redirect.

use base64::prelude::*;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::crypto::Cipher;

/// A confirmation that is shown once. It is encrypted because it can contain a signing secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct FlashMessage {
    pub text: String,
    pub secret: Option<String>,
}

impl FlashMessage {
    /// Returns a cookie value that decrypts only with the same `session_token`.
    pub fn encrypt(&self, cipher: &Cipher, session_token: &str) -> String {
        let json = serde_json::to_vec(self).expect("strings always serialize");
        BASE64_URL_SAFE_NO_PAD.encode(cipher.encrypt(&json, session_token.as_bytes()))
    }

    /// Returns `None` if `cookie_value` is malformed or belongs to another session.
    pub fn decrypt(cookie_value: &str, cipher: &Cipher, session_token: &str) -> Option<Self> {
        let ciphertext = BASE64_URL_SAFE_NO_PAD.decode(cookie_value).ok()?;
        let json = cipher.decrypt(&ciphertext, session_token.as_bytes())?;
        serde_json::from_slice(json.expose_secret()).ok()
    }
}
