//! Redacts credentials that a receiver echoes in its response, before that is stored.

use std::collections::{BTreeSet, HashSet};

use hyper::header::HeaderValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// An echo can be truncated or partly escaped, so any substring of this length is redacted.
pub const MIN_MATCH_BYTES: usize = 6;

/// The characters that common URL encoders escape.
const URL_ESCAPE_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Overwrites each occurrence of `values` in `body` with asterisks.
pub fn redact<'a>(body: &mut [u8], values: impl IntoIterator<Item = &'a HeaderValue>) {
    if body.is_empty() {
        return;
    }
    // All matches are found before any is overwritten, because they overlap.
    let mut matches = Vec::new();
    for encoding in values.into_iter().flat_map(list_encodings) {
        let length = encoding.len().clamp(1, MIN_MATCH_BYTES);
        let substrings: HashSet<_> = encoding.as_bytes().windows(length).collect();
        for (start, window) in body.windows(length).enumerate() {
            if substrings.contains(window) {
                matches.push(start..start + length);
            }
        }
    }
    for range in matches {
        body[range].fill(b'*');
    }
}

/// Lists the secret in `value` as plain text, as JSON and URL-encoded.
fn list_encodings(value: &HeaderValue) -> BTreeSet<String> {
    let value = value.to_str().unwrap_or_default();
    let secret = value.strip_prefix("Bearer ").unwrap_or(value);
    let json = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let json_with_escaped_slashes = json.replace('/', "\\/");
    let url_encoded = utf8_percent_encode(secret, URL_ESCAPE_SET).to_string();
    BTreeSet::from([
        secret.to_owned(),
        json,
        json_with_escaped_slashes,
        url_encoded,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complete_truncated_and_escaped_secrets_are_redacted() {
        let values = ["Bearer ab/cd+ef/gh=", "k1", ""].map(HeaderValue::from_static);
        for (body, expected) in [
            (
                "bad token Bearer ab/cd+ef/gh=, key k1.",
                "bad token Bearer ************, key **.",
            ),
            ("starts with ab/cd+e...", "starts with *******..."),
            (
                r#"{"token":"ab\/cd+ef\/gh="}"#,
                r#"{"token":"**************"}"#,
            ),
            ("?t=ab%2Fcd%2Bef%2Fgh%3D", "?t=********************"),
        ] {
            let mut body = body.as_bytes().to_vec();
            redact(&mut body, &values);
            assert_eq!(String::from_utf8(body).unwrap(), expected);
        }
    }
}
