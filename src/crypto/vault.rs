//! The keys that encrypt data at rest.
//!
//! The master key wraps one random data key, from which all other keys are derived. Changing the
//! master key therefore rewrites one row.
//!
//! The string labels in this file are part of the stored format: if one changes, the data that was
//! encrypted under it can no longer be decrypted.

use anyhow::{Context, bail};
use secrecy::{ExposeSecret, SecretSlice, SecretString};
use sqlx::PgConnection;

use super::{Cipher, EventIdKey};
use crate::database::{Database, installation};
use crate::error::Error;

const DATA_KEY_ASSOCIATED_DATA: &[u8] = b"data key";

/// One cipher for each kind of encrypted data.
pub struct Vault {
    /// For the signing secrets of endpoints and the secrets of workflows.
    pub secrets: Cipher,
    /// For the credentials and custom header values of endpoints.
    pub headers: Cipher,
    /// For the random part of trigger URLs.
    pub trigger_tokens: Cipher,
    /// For pagination cursors.
    pub cursors: Cipher,
    /// For the portal's one-time messages, which are stored in a cookie.
    pub flash_messages: Cipher,
    pub event_id_key: EventIdKey,
}

impl Vault {
    /// Unwraps the data key, which is generated on the first start.
    ///
    /// If only `old_master_key` unwraps it, it is rewrapped with `master_key`. The data key itself
    /// never changes, so servers that are already running are unaffected.
    pub async fn unlock(
        database: &Database,
        master_key: &SecretString,
        old_master_key: Option<&SecretString>,
    ) -> anyhow::Result<Self> {
        let mut transaction = database.begin().await.map_err(Error::into_cause)?;
        let data_key = unwrap_data_key(&mut transaction, master_key, old_master_key).await?;
        let event_id_key = installation::get_event_id_key(&mut transaction).await?;
        transaction.commit().await?;
        if old_master_key.is_some() {
            tracing::info!(
                "the new master key is in use, so HOOKYARD_OLD_MASTER_KEY can be removed"
            );
        }
        Ok(Self::from_keys(data_key.expose_secret(), &event_id_key))
    }

    /// Derives each cipher from the unwrapped data key.
    pub fn from_keys(data_key: &[u8], event_id_key: &[u8]) -> Self {
        Self {
            secrets: Cipher::derive(data_key, "secrets"),
            headers: Cipher::derive(data_key, "headers"),
            trigger_tokens: Cipher::derive(data_key, "addresses"),
            cursors: Cipher::derive(data_key, "cursors"),
            flash_messages: Cipher::derive(data_key, "notices"),
            event_id_key: EventIdKey::new(event_id_key),
        }
    }
}

async fn unwrap_data_key(
    connection: &mut PgConnection,
    master_key: &SecretString,
    old_master_key: Option<&SecretString>,
) -> anyhow::Result<SecretSlice<u8>> {
    let cipher = derive_wrapping_cipher(master_key);
    let generated_key = cipher.encrypt(&rand::random::<[u8; 32]>(), DATA_KEY_ASSOCIATED_DATA);
    let wrapped_key = installation::get_or_insert_data_key(connection, &generated_key)
        .await
        .context("cannot read the data key")?;
    if let Some(data_key) = cipher.decrypt(&wrapped_key, DATA_KEY_ASSOCIATED_DATA) {
        return Ok(data_key);
    }

    let Some(old_master_key) = old_master_key else {
        bail!("HOOKYARD_MASTER_KEY is not the key that encrypts this database's secrets");
    };
    let data_key = derive_wrapping_cipher(old_master_key)
        .decrypt(&wrapped_key, DATA_KEY_ASSOCIATED_DATA)
        .context(
            "neither HOOKYARD_MASTER_KEY nor HOOKYARD_OLD_MASTER_KEY is this database's key",
        )?;
    let rewrapped_key = cipher.encrypt(data_key.expose_secret(), DATA_KEY_ASSOCIATED_DATA);
    installation::update_data_key(connection, &rewrapped_key)
        .await
        .context("cannot change the master key")?;
    Ok(data_key)
}

fn derive_wrapping_cipher(master_key: &SecretString) -> Cipher {
    Cipher::derive(master_key.expose_secret().as_bytes(), "master key")
}
