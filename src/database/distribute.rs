//! Spreads the large tables over the workers of a Citus cluster.

use anyhow::{Context, Result, ensure};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};

use super::migrate::{begin_exclusive, connect, migrate};

/// Migrates the database, and distributes it in one transaction. Returns the number of workers.
///
/// The statements that use Citus are not checked at compile time, which would require it.
pub async fn distribute(options: &PgConnectOptions, partition_count: u16) -> Result<i64> {
    let mut connection = connect(options).await?;
    let worker_count = check_cluster(&mut connection).await?;
    migrate(options).await?;

    let mut transaction = begin_exclusive(&mut connection).await?;
    let shard_count: i64 = sqlx::query_scalar(
        "SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = 'hookyard.events'::regclass",
    )
    .fetch_one(&mut *transaction)
    .await?;
    ensure!(
        shard_count == 0,
        "the database is already distributed, in {shard_count} partitions"
    );
    let server_count = sqlx::query_scalar!(
        r#"SELECT count(*) AS "count!" FROM hookyard.servers WHERE lease_expires_at > now()"#
    )
    .fetch_one(&mut *transaction)
    .await?;
    ensure!(
        server_count == 0,
        "stop every Hookyard server first. Running servers: {server_count}"
    );

    sqlx::query("SELECT set_config('citus.shard_count', $1, true)")
        .bind(partition_count.to_string())
        .execute(&mut *transaction)
        .await?;
    sqlx::raw_sql(include_str!("distribute.sql"))
        .execute(&mut *transaction)
        .await
        .context("cannot distribute the database, which is unchanged")?;
    transaction.commit().await?;
    connection.close().await?;
    Ok(worker_count)
}

/// Checks that `connection` is to a coordinator whose workers are durable, and counts them.
async fn check_cluster(connection: &mut PgConnection) -> Result<i64> {
    let has_citus = sqlx::query_scalar!(
        r#"SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') AS "has_citus!""#
    )
    .fetch_one(&mut *connection)
    .await?;
    ensure!(
        has_citus,
        "the database lacks the Citus extension. Install it, and run `CREATE EXTENSION citus`"
    );

    let workers: Vec<(String, i32, bool, String)> =
        sqlx::query_as("SELECT * FROM run_command_on_workers('SHOW synchronous_commit')")
            .fetch_all(connection)
            .await?;
    ensure!(
        !workers.is_empty(),
        "the Citus cluster has no workers. Add each with `SELECT citus_add_node(host, port)`"
    );
    for (host, port, has_succeeded, output) in &workers {
        ensure!(
            has_succeeded,
            "cannot query the worker {host}:{port}: {output}"
        );
        ensure!(
            output != "off",
            "synchronous_commit is off on the worker {host}:{port}, so a crash could lose events"
        );
    }
    Ok(workers.len() as i64)
}
