//! Authenticated encryption with AES-256-GCM-SIV.

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use secrecy::SecretSlice;

/// Changing the salt makes all stored ciphertexts undecryptable.
const HKDF_SALT: &[u8] = b"hookyard";
const ZERO_NONCE: [u8; NONCE_LEN] = [0; NONCE_LEN];

/// An encryption key.
///
/// `associated_data` binds a ciphertext to its owner, such as an endpoint's id, so that it cannot
/// be copied to another row. Decryption returns `None` if the key, the associated data or the
/// ciphertext differs.
pub struct Cipher(LessSafeKey);

impl Cipher {
    /// Derives a key from `key_material` with HKDF. Each `label` gives an independent key.
    pub fn derive(key_material: &[u8], label: &str) -> Self {
        let pseudorandom_key = Salt::new(HKDF_SHA256, HKDF_SALT).extract(key_material);
        let info = [label.as_bytes()];
        let key = pseudorandom_key
            .expand(&info, &AES_256_GCM_SIV)
            .expect("32 bytes are within HKDF's output limit");
        Self(LessSafeKey::new(UnboundKey::from(key)))
    }

    /// Encrypts with a random nonce, which is appended to the ciphertext.
    pub fn encrypt(&self, plaintext: &[u8], associated_data: &[u8]) -> Vec<u8> {
        let nonce = rand::random();
        let mut ciphertext = self.encrypt_with_nonce(nonce, plaintext, associated_data);
        ciphertext.extend(nonce);
        ciphertext
    }

    /// Decrypts the output of [`Self::encrypt`].
    pub fn decrypt(&self, ciphertext: &[u8], associated_data: &[u8]) -> Option<SecretSlice<u8>> {
        let (ciphertext, nonce) = ciphertext.split_last_chunk()?;
        let plaintext = self.decrypt_with_nonce(*nonce, ciphertext, associated_data)?;
        Some(plaintext.into())
    }

    /// Encrypts with a fixed nonce. In SIV mode, that reveals only whether two inputs are equal.
    pub fn encrypt_deterministic(&self, plaintext: &[u8], associated_data: &[u8]) -> Vec<u8> {
        self.encrypt_with_nonce(ZERO_NONCE, plaintext, associated_data)
    }

    /// Decrypts the output of [`Self::encrypt_deterministic`].
    pub fn decrypt_deterministic(
        &self,
        ciphertext: &[u8],
        associated_data: &[u8],
    ) -> Option<Vec<u8>> {
        self.decrypt_with_nonce(ZERO_NONCE, ciphertext, associated_data)
    }

    fn encrypt_with_nonce(
        &self,
        nonce: [u8; NONCE_LEN],
        plaintext: &[u8],
        associated_data: &[u8],
    ) -> Vec<u8> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let mut buffer = plaintext.to_vec();
        self.0
            .seal_in_place_append_tag(nonce, Aad::from(associated_data), &mut buffer)
            .expect("the plaintext is far below AES-GCM-SIV's limit of 64 GiB");
        buffer
    }

    fn decrypt_with_nonce(
        &self,
        nonce: [u8; NONCE_LEN],
        ciphertext: &[u8],
        associated_data: &[u8],
    ) -> Option<Vec<u8>> {
        let nonce = Nonce::assume_unique_for_key(nonce);
        let mut buffer = ciphertext.to_vec();
        let plaintext_length = self
            .0
            .open_in_place(nonce, Aad::from(associated_data), &mut buffer)
            .ok()?
            .len();
        buffer.truncate(plaintext_length);
        Some(buffer)
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    fn create_cipher() -> Cipher {
        Cipher::derive(b"material", "secrets")
    }

    fn create_ciphertext() -> Vec<u8> {
        create_cipher().encrypt(b"plaintext", b"owner")
    }

    #[test]
    fn decrypt_returns_the_plaintext() {
        let plaintext = create_cipher().decrypt(&create_ciphertext(), b"owner");
        assert_eq!(plaintext.unwrap().expose_secret(), b"plaintext");
    }

    #[test]
    fn equal_plaintexts_give_different_ciphertexts() {
        assert_ne!(create_ciphertext(), create_ciphertext());
    }

    #[test]
    fn decrypt_with_other_associated_data_fails() {
        let plaintext = create_cipher().decrypt(&create_ciphertext(), b"other owner");
        assert!(plaintext.is_none());
    }

    #[test]
    fn decrypt_of_truncated_ciphertext_fails() {
        let plaintext = create_cipher().decrypt(&create_ciphertext()[..5], b"owner");
        assert!(plaintext.is_none());
    }

    #[test]
    fn decrypt_with_key_of_other_label_fails() {
        let other_cipher = Cipher::derive(b"material", "cursors");
        assert!(
            other_cipher
                .decrypt(&create_ciphertext(), b"owner")
                .is_none()
        );
    }
}
