//! Selects the external or the embedded Postgres, with its master key and operator token.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::PgConnectOptions;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::auth::OPERATOR_TOKEN_PREFIX;
use crate::config::Config;
use crate::crypto::token::generate_token;
use crate::data_directory::{DataDirectory, MASTER_KEY_FILE, OPERATOR_TOKEN_FILE};
use crate::database::embedded::EmbeddedPostgres;
use crate::database::parse_database_url;

const MIN_SECRET_CHARS: usize = 32;

/// A reachable Postgres, and the secrets that belong to its data.
pub struct Storage {
    pub connect_options: PgConnectOptions,
    pub master_key: SecretString,
    pub old_master_key: Option<SecretString>,
    pub operator_token: SecretString,
    embedded: Option<SupervisedPostgres>,
}

/// The running embedded Postgres.
struct SupervisedPostgres {
    data_directory: DataDirectory,
    supervisor: JoinHandle<()>,
    shutdown: CancellationToken,
}

/// The secrets that the settings contain, after validation.
struct ConfiguredSecrets {
    master_key: Option<SecretString>,
    old_master_key: Option<SecretString>,
    operator_token: Option<SecretString>,
}

impl Storage {
    /// Uses `DATABASE_URL` if it is set, and otherwise starts the embedded Postgres.
    pub async fn open(config: &Config) -> Result<Self> {
        let secrets = ConfiguredSecrets::validate(config)?;
        if let Some(url) = &config.database_url {
            return Self::open_external(url.expose_secret(), secrets);
        }
        let Some(path) = &config.data_dir else {
            bail!(
                "set DATABASE_URL to use your own Postgres, or HOOKYARD_DATA_DIR to a persistent \
                 directory for the embedded Postgres. To try Hookyard, run `hookyard dev`"
            );
        };
        Self::start_embedded(path, secrets).await
    }

    /// Returns the data directory, if Postgres is embedded.
    pub fn data_directory(&self) -> Option<&DataDirectory> {
        Some(&self.embedded.as_ref()?.data_directory)
    }

    /// Shuts down the embedded Postgres, if there is one, and waits for it to exit.
    pub async fn close(self) {
        if let Some(embedded) = self.embedded {
            embedded.shutdown.cancel();
            let _ = embedded.supervisor.await;
        }
    }

    fn open_external(url: &str, secrets: ConfiguredSecrets) -> Result<Self> {
        let require = |name: &str, secret: Option<SecretString>| {
            secret.with_context(|| {
                format!(
                    "{name} is required with DATABASE_URL. Generate one with `openssl rand -hex 32`"
                )
            })
        };
        Ok(Self {
            connect_options: parse_database_url(url)?,
            master_key: require("HOOKYARD_MASTER_KEY", secrets.master_key)?,
            old_master_key: secrets.old_master_key,
            operator_token: require("HOOKYARD_OPERATOR_TOKEN", secrets.operator_token)?,
            embedded: None,
        })
    }

    /// Starts the embedded Postgres. A secret that is not configured is kept in the data directory.
    async fn start_embedded(path: &Path, secrets: ConfiguredSecrets) -> Result<Self> {
        let data_directory = DataDirectory::lock(path)?;
        let master_key = match secrets.master_key {
            Some(key) => key,
            None => data_directory.get_or_create_secret(MASTER_KEY_FILE, || {
                ensure!(
                    !EmbeddedPostgres::exists_in(&data_directory),
                    "HOOKYARD_MASTER_KEY is not set, and the data directory has a database but no \
                     master-key file"
                );
                Ok(generate_token(""))
            })?,
        };
        let operator_token = match secrets.operator_token {
            Some(token) => token,
            None => data_directory.get_or_create_secret(OPERATOR_TOKEN_FILE, || {
                Ok(generate_token(OPERATOR_TOKEN_PREFIX))
            })?,
        };

        let postgres = EmbeddedPostgres::open(&data_directory)?;
        let connect_options = postgres.connect_options();
        let process = postgres.start().await?;
        let shutdown = CancellationToken::new();
        let supervisor = tokio::spawn(postgres.supervise(process, shutdown.clone()));
        Ok(Self {
            connect_options,
            master_key,
            old_master_key: secrets.old_master_key,
            operator_token,
            embedded: Some(SupervisedPostgres {
                data_directory,
                supervisor,
                shutdown,
            }),
        })
    }
}

impl ConfiguredSecrets {
    fn validate(config: &Config) -> Result<Self> {
        let master_key = validate_secret("HOOKYARD_MASTER_KEY", config.master_key.as_ref())?;
        let old_master_key =
            validate_secret("HOOKYARD_OLD_MASTER_KEY", config.old_master_key.as_ref())?;
        ensure!(
            old_master_key.is_none() || master_key.is_some(),
            "HOOKYARD_OLD_MASTER_KEY requires the new key in HOOKYARD_MASTER_KEY"
        );

        let operator_token =
            validate_secret("HOOKYARD_OPERATOR_TOKEN", config.operator_token.as_ref())?;
        if let Some(token) = &operator_token {
            let mut bytes = token.expose_secret().bytes();
            ensure!(
                bytes.all(|byte| byte.is_ascii_graphic()),
                "HOOKYARD_OPERATOR_TOKEN must be ASCII, without spaces"
            );
        }
        Ok(Self {
            master_key,
            old_master_key,
            operator_token,
        })
    }
}

/// Checks the secret's length after trimming, because one read from a file often ends in a newline.
fn validate_secret(name: &str, secret: Option<&SecretString>) -> Result<Option<SecretString>> {
    let Some(secret) = secret else {
        return Ok(None);
    };
    let secret = secret.expose_secret().trim();
    ensure!(
        secret.chars().count() >= MIN_SECRET_CHARS,
        "{name} must have {MIN_SECRET_CHARS} characters or more"
    );
    Ok(Some(secret.into()))
}
