//! The migration itself: its progress, its interruption, and a server that is still running.

use serde_json::{Value, json};
use sqlx::Connection;

use super::{restore_dump, start_migrated_server};
use crate::support::{Database, OutputCapture, assert_contains, build_command, run_cli};

/// Makes the migration wait for an advisory lock when it drops the old tables, after copying them.
const PAUSE_AFTER_COPYING: &str = "
    CREATE FUNCTION wait_for_lock() RETURNS event_trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
    CREATE EVENT TRIGGER wait_for_lock ON ddl_command_end WHEN TAG IN ('DROP TABLE')
    EXECUTE FUNCTION wait_for_lock()";

/// The statement with which version 1 publishes an event.
const PUBLISH_AS_VERSION_1: &str = "
    SELECT * FROM hookyard.publish(
        '{@operator}', ARRAY[gen_random_uuid()], '{NULL}', '{NULL}', '{task.completed}', '{1}',
        '{*}', '{NULL}', '{NULL}', '{2}', ARRAY['{}'::bytea])";

/// A running `hookyard database migrate`, which continues when `lock_holder` is closed.
struct PausedMigration {
    process: tokio::process::Child,
    lock_holder: sqlx::PgConnection,
}

async fn start_paused_migration(database: &Database) -> PausedMigration {
    database.execute_sql(PAUSE_AFTER_COPYING).await;
    let mut lock_holder = database.connect().await;
    let lock = sqlx::raw_sql("SELECT pg_advisory_lock(1)");
    lock.execute(&mut lock_holder).await.unwrap();

    let env_vars = [("DATABASE_URL", &*database.url())];
    let mut command = build_command(&["database", "migrate"], &env_vars);
    let mut process = command.spawn().unwrap();
    let log = OutputCapture::start(process.stderr.take().unwrap());
    log.wait_for_line("step 4 of 5").await;
    database.wait_for_lock_waiter("advisory").await;
    PausedMigration {
        process,
        lock_holder,
    }
}

#[tokio::test]
async fn migration_logs_each_step() {
    let database = restore_dump().await;

    let output = run_cli("database migrate", &[("DATABASE_URL", &database.url())]).await;

    output.assert_success();
    for step in 1..=5 {
        assert_contains(&output.stderr, &format!("(step {step} of 5)"));
    }
}

#[tokio::test]
async fn migration_that_is_killed_changes_nothing() {
    let database = restore_dump().await;
    let rows_before = database.dump_rows().await;
    let mut migration = start_paused_migration(&database).await;

    migration.process.kill().await.unwrap();
    migration.lock_holder.close().await.unwrap();

    assert!(database.dump_rows().await == rows_before, "rows changed");
}

#[tokio::test]
async fn publish_of_version_1_during_the_migration_fails() {
    let database = restore_dump().await;
    let mut old_server = database.connect().await;
    let publish = || sqlx::raw_sql(PUBLISH_AS_VERSION_1);
    publish().execute(&mut old_server).await.unwrap();
    let event_count = database.count_rows("events").await;
    let mut migration = start_paused_migration(&database).await;

    let (result, ()) = tokio::join!(publish().execute(&mut old_server), async {
        database.wait_for_lock_waiter("relation").await;
        migration.lock_holder.close().await.unwrap();
    });

    assert_contains(&result.unwrap_err().to_string(), "does not exist");
    assert!(migration.process.wait().await.unwrap().success());
    assert_eq!(database.count_rows("events").await, event_count);
}

#[tokio::test]
async fn migration_keeps_every_delivery_and_attempt() {
    let database = restore_dump().await;
    let pending_sql = "SELECT (endpoint_key, event_seq, due_at, failures) FROM hookyard.pending
                       ORDER BY endpoint_key, event_seq";
    let pending = database.query_strings(pending_sql).await;
    let finished_count = database.count_rows("finished").await;
    let attempt_count = database.count_rows("attempts").await;

    let output = run_cli("database migrate", &[("DATABASE_URL", &database.url())]).await;

    output.assert_success();
    let queue_sql = pending_sql
        .replace("pending", "queue")
        .replace("failures", "failure_count");
    assert_eq!(database.query_strings(&queue_sql).await, pending);
    assert_eq!(database.count_rows("deliveries").await, finished_count);
    assert_eq!(database.count_attempts("true").await, attempt_count);
}

#[tokio::test]
async fn migration_keeps_the_failure_history() {
    let database = restore_dump().await;

    start_migrated_server(&database).await;

    let sql = "SELECT failure_history FROM hookyard.endpoints WHERE failure_history IS NOT NULL";
    let history: Value = serde_json::from_str(&database.query_strings(sql).await[0]).unwrap();
    let expected = json!({
        "consecutive_failures": 1,
        "unreachable_event_seqs": [],
        "probe_interval_seconds": 0,
        "is_reported": true,
        "failing_reported_at": "2027-01-05T22:24:55.642414Z",
        "delivery_failure_reported_at": "2027-01-05T22:24:55.642414Z",
        "unreported_delivery_failures": 0,
    });
    assert_eq!(history, expected);
}
