//! Encryption at rest, signing secrets and random tokens.

mod cipher;
mod event_id;
pub mod keyring;
mod signature;
pub mod token;
mod vault;

pub use self::cipher::Cipher;
pub use self::event_id::EventIdKey;
pub use self::signature::SigningSecret;
pub use self::vault::Vault;
