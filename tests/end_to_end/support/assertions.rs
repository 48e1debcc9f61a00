//! Substring assertions that print both operands on failure.

/// Asserts that `text` contains `substring`.
#[track_caller]
pub fn assert_contains(text: &str, substring: &str) {
    assert!(
        text.contains(substring),
        "expected {substring:?} in:\n{text}"
    );
}

/// Asserts that `text` does not contain `substring`.
#[track_caller]
pub fn assert_not_contains(text: &str, substring: &str) {
    assert!(
        !text.contains(substring),
        "unexpected {substring:?} in:\n{text}"
    );
}

/// Asserts that `text` contains `secret` neither as plaintext nor hex-encoded.
#[track_caller]
pub fn assert_secret_absent(text: &str, secret: &str) {
    assert_not_contains(text, secret);
    assert_not_contains(text, &hex::encode(secret));
}
