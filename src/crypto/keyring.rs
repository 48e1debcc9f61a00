//! Secret rotation with a grace period, for endpoints and workflows.

use chrono::{DateTime, TimeDelta, Utc};
use uuid::Uuid;

use super::{SigningSecret, Vault};
use crate::error::{Error, Result};

pub const DEFAULT_GRACE_SECONDS: i32 = 86_400;
const MAX_GRACE_SECONDS: i32 = 604_800;
/// Each valid secret adds an HMAC to every request.
const MAX_VALID_SECRETS: usize = 10;

/// The current secret of an endpoint or workflow, and the previous ones in their grace period.
pub struct Keyring {
    /// The id of the endpoint or workflow. It is the associated data of each ciphertext.
    pub owner_id: Uuid,
    /// The encrypted secrets, oldest first. The last is the current one.
    pub secrets: Vec<Vec<u8>>,
    /// The expiry time of each secret except the last.
    pub expiries: Vec<DateTime<Utc>>,
}

/// A validated request to rotate a secret.
pub struct Rotation {
    pub new_secret: SigningSecret,
    grace_period: TimeDelta,
}

impl Rotation {
    /// Validates the grace period. A new secret is generated unless `supplied_secret` is given.
    pub fn new(grace_seconds: Option<i32>, supplied_secret: Option<&str>) -> Result<Self> {
        let grace_seconds = grace_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
        if !(0..=MAX_GRACE_SECONDS).contains(&grace_seconds) {
            return Err(Error::invalid_input_with_detail(
                "gracePeriodSeconds",
                format!("Secret grace period must be between 0 and {MAX_GRACE_SECONDS} seconds"),
                format!("gracePeriodSeconds is {grace_seconds}"),
            ));
        }
        Ok(Self {
            new_secret: SigningSecret::parse_or_generate(supplied_secret)?,
            grace_period: TimeDelta::seconds(grace_seconds.into()),
        })
    }

    /// Describes the rotation for the audit log.
    pub fn describe(&self) -> String {
        let seconds = self.grace_period.num_seconds();
        format!("Previous secrets stay valid for up to {seconds} s")
    }
}

impl Keyring {
    /// Creates a keyring that holds only `secret`.
    pub fn new(vault: &Vault, owner_id: Uuid, secret: &SigningSecret) -> Self {
        Self {
            owner_id,
            secrets: vec![encrypt_secret(vault, owner_id, secret)],
            expiries: Vec::new(),
        }
    }

    /// Decrypts the current secret. Returns `None` if it is corrupt.
    pub fn decrypt_current(&self, vault: &Vault) -> Option<SigningSecret> {
        self.decrypt(vault, self.secrets.last()?)
    }

    /// Decrypts the secrets that are valid at `now`, oldest first. Returns `None` if one is corrupt.
    pub fn decrypt_valid(&self, vault: &Vault, now: DateTime<Utc>) -> Option<Vec<SigningSecret>> {
        let mut valid_secrets = Vec::new();
        for (index, ciphertext) in self.secrets.iter().enumerate() {
            if self.expiries.get(index).is_none_or(|expiry| *expiry > now) {
                valid_secrets.push(self.decrypt(vault, ciphertext)?);
            }
        }
        Some(valid_secrets)
    }

    /// Returns the first time after `now` at which a secret expires.
    pub fn next_expiry(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let expiries = self.expiries.iter().copied();
        expiries.filter(|expiry| *expiry > now).min()
    }

    /// Makes the new secret current. Previous secrets expire by the end of the grace period; an
    /// earlier expiry is never extended. The keyring is unchanged on error.
    pub fn rotate(&mut self, vault: &Vault, rotation: &Rotation, now: DateTime<Utc>) -> Result<()> {
        let grace_ends_at = now + rotation.grace_period;
        let mut secrets = Vec::new();
        let mut expiries = Vec::new();
        for (index, ciphertext) in self.secrets.iter().enumerate() {
            let expiry = match self.expiries.get(index) {
                Some(expiry) => grace_ends_at.min(*expiry),
                None => grace_ends_at,
            };
            if expiry > now {
                secrets.push(ciphertext.clone());
                expiries.push(expiry);
            }
        }
        secrets.push(encrypt_secret(vault, self.owner_id, &rotation.new_secret));

        if secrets.len() > MAX_VALID_SECRETS {
            return Err(Error::LimitExceeded(format!(
                "At most {MAX_VALID_SECRETS} secrets can be valid at once. \
                 Rotate with a gracePeriodSeconds of 0 to expire the previous ones"
            )));
        }
        self.secrets = secrets;
        self.expiries = expiries;
        Ok(())
    }

    /// Removes every secret except the current one.
    pub fn expire_previous(&mut self) {
        self.secrets.drain(..self.expiries.len());
        self.expiries.clear();
    }

    fn decrypt(&self, vault: &Vault, ciphertext: &[u8]) -> Option<SigningSecret> {
        let key = vault
            .secrets
            .decrypt(ciphertext, self.owner_id.as_bytes())?;
        Some(SigningSecret::from_bytes(key))
    }
}

fn encrypt_secret(vault: &Vault, owner_id: Uuid, secret: &SigningSecret) -> Vec<u8> {
    vault
        .secrets
        .encrypt(secret.as_bytes(), owner_id.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: DateTime<Utc> = DateTime::UNIX_EPOCH;

    /// Returns a keyring that was rotated at `NOW`, once for each grace period.
    fn create_keyring(vault: &Vault, grace_periods: &[i32]) -> Result<Keyring> {
        let mut keyring = Keyring::new(vault, Uuid::nil(), &SigningSecret::generate());
        for grace_seconds in grace_periods {
            keyring.rotate(vault, &Rotation::new(Some(*grace_seconds), None)?, NOW)?;
        }
        Ok(keyring)
    }

    #[test]
    fn rotation_shortens_but_never_extends_earlier_grace_periods() {
        let vault = Vault::from_keys(b"data key", b"event id key");

        let keyring = create_keyring(&vault, &[100, 50, 200]).unwrap();

        let expected = [50, 50, 200].map(|seconds| NOW + TimeDelta::seconds(seconds));
        assert_eq!(keyring.expiries, expected);
    }

    #[test]
    fn rotation_beyond_the_secret_limit_fails() {
        let vault = Vault::from_keys(b"data key", b"event id key");

        assert!(create_keyring(&vault, &[60; MAX_VALID_SECRETS - 1]).is_ok());
        assert!(matches!(
            create_keyring(&vault, &[60; MAX_VALID_SECRETS]),
            Err(Error::LimitExceeded(_))
        ));
    }

    #[test]
    fn expire_previous_keeps_only_the_current_secret() {
        let vault = Vault::from_keys(b"data key", b"event id key");
        let mut keyring = create_keyring(&vault, &[60, 60]).unwrap();
        let current_secret = keyring.secrets[2].clone();

        keyring.expire_previous();

        assert_eq!(keyring.secrets, [current_secret]);
        assert_eq!(keyring.next_expiry(NOW), None);
    }
}
