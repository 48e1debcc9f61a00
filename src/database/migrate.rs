//! Checks and migrates the database at start-up.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustls::CertificateError;
use sqlx::error::DatabaseError;
use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{Connection, PgConnection, Postgres};

use super::{MIN_POSTGRES_VERSION, Partitions};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The key of the advisory lock that serializes migrations.
const MIGRATION_LOCK_KEY: i64 = i64::from_be_bytes(*b"hookyard");

const DEADLOCK_SQLSTATE: &str = "40P01";

/// Applies pending migrations in one transaction, and returns the database's partitions.
pub async fn migrate(options: &PgConnectOptions) -> Result<Partitions> {
    let mut connection = connect(options).await?;
    while let Err(error) = apply_migrations(&mut connection).await {
        if !is_deadlock(&error) {
            return Err(error);
        }
        tracing::info!("the migration deadlocked with a running server, so it starts again");
    }
    let partitions = Partitions::load(&mut connection).await?;
    connection.close().await?;
    Ok(partitions)
}

fn is_deadlock(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref());
    causes.any(|cause: &sqlx::Error| {
        let sqlstate = cause.as_database_error().and_then(DatabaseError::code);
        sqlstate.as_deref() == Some(DEADLOCK_SQLSTATE)
    })
}

/// Opens a connection outside any pool.
pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    let error = match connect_with_timeout(options).await {
        Ok(connection) => return Ok(connection),
        Err(error) => error,
    };
    let hint = if error.downcast_ref().is_some_and(is_obsolete_certificate) {
        ", whose certificate has X.509 version 1, as those that Citus generates do. Replace it, or \
         add sslmode=disable to DATABASE_URL"
    } else if matches!(options.get_ssl_mode(), PgSslMode::VerifyFull) {
        " with sslmode=verify-full, which sslmode=verify-ca and sslrootcert also imply"
    } else {
        ""
    };
    let host = options.get_host();
    let port = options.get_port();
    Err(error.context(format!("cannot connect to Postgres at {host}:{port}{hint}")))
}

fn is_obsolete_certificate(error: &sqlx::Error) -> bool {
    if let sqlx::Error::Io(error) = error
        && let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref())
        && let rustls::Error::InvalidCertificate(CertificateError::Other(cause)) = error
    {
        return cause.0.downcast_ref() == Some(&webpki::Error::UnsupportedCertVersion);
    }
    false
}

/// Begins a transaction that can take long, and excludes the other ones that change the schema.
pub(super) async fn begin_exclusive(
    connection: &mut PgConnection,
) -> Result<sqlx::Transaction<'_, Postgres>> {
    // Notices are logged, so only those that report progress are enabled.
    let mut transaction = connection
        .begin_with(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL statement_timeout = 0;
             SET LOCAL client_min_messages = warning",
        )
        .await?;

    // sqlx's own migration lock belongs to the session, which a pooler can give to another client.
    sqlx::query!(
        "SELECT true AS locked FROM pg_advisory_xact_lock($1)",
        MIGRATION_LOCK_KEY,
    )
    .fetch_one(&mut *transaction)
    .await?;
    Ok(transaction)
}

/// Checks that the database is supported, and migrates it.
async fn apply_migrations(connection: &mut PgConnection) -> Result<()> {
    let mut transaction = begin_exclusive(connection).await?;
    let server = sqlx::query!(
        r#"SELECT current_setting('server_version_num')::integer / 10000 AS "version!",
                  current_setting('server_encoding') AS "encoding!",
                  to_regnamespace('hookyard') IS NOT NULL AS "has_schema!""#
    )
    .fetch_one(&mut *transaction)
    .await?;
    ensure!(
        server.version >= MIN_POSTGRES_VERSION as i32,
        "Hookyard requires Postgres {MIN_POSTGRES_VERSION} or later, but the server is version {}",
        server.version
    );
    ensure!(
        server.encoding == "UTF8",
        "the database encoding must be UTF8, but it is {}",
        server.encoding
    );

    let mut migrator = sqlx::migrate!();
    migrator.set_locking(false);
    migrator.dangerous_set_table_name("hookyard.migrations");
    // `CREATE SCHEMA IF NOT EXISTS` requires a privilege that the owner of the schema may not have.
    if !server.has_schema {
        migrator.create_schema("hookyard");
    }
    match migrator.run_direct(None, &mut *transaction, false).await {
        Err(MigrateError::VersionMissing(version)) => bail!(
            "the database is newer than this Hookyard binary, which lacks migration {version}"
        ),
        result => result.context("cannot migrate the database")?,
    }

    transaction.commit().await?;
    Ok(())
}

async fn connect_with_timeout(options: &PgConnectOptions) -> Result<PgConnection> {
    let connection = PgConnection::connect_with(options);
    Ok(tokio::time::timeout(CONNECT_TIMEOUT, connection).await??)
}
