//! Generates and hashes random bearer tokens.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};
use rand::distr::{Alphanumeric, SampleString};
use secrecy::SecretString;

/// 43 alphanumeric characters hold 256 bits.
const RANDOM_CHARS: usize = 43;

/// The SHA-256 hash of a token.
pub type TokenHash = [u8; 32];

/// Generates a token. It is alphanumeric after `prefix`, so that a double click selects all of it.
pub fn generate_token(prefix: &str) -> SecretString {
    let random_part = Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARS);
    format!("{prefix}{random_part}").into()
}

/// Hashes a token for storage. Tokens have too much entropy to guess, so a fast hash is sufficient.
pub fn hash_token(token: &str) -> TokenHash {
    let hash = digest(&SHA256, token.as_bytes());
    hash.as_ref().try_into().expect("SHA-256 outputs 32 bytes")
}

/// Compares two hashes in constant time.
pub fn are_hashes_equal(left: &TokenHash, right: &TokenHash) -> bool {
    verify_slices_are_equal(left, right).is_ok()
}
