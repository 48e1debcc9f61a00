//! The database of one test, and queries of its tables.

use std::sync::Mutex;

use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use super::{CitusWorkers, Postgres, is_citus_enabled, run_cli, wait_until};

/// A subquery of every attempt, including those that are stored with their finished delivery.
pub const ALL_ATTEMPTS: &str = "
    (SELECT started_at, failure FROM hookyard.attempts
     UNION ALL
     SELECT started_at, failure FROM hookyard.deliveries
     ORDER BY started_at) attempt";

/// Limits the number of databases in use, so that their servers stay within `max_connections`.
static DATABASE_PERMITS: Semaphore = Semaphore::const_new(8);
static SHARED_POSTGRES: OnceCell<Postgres> = OnceCell::const_new();
static SHARED_WORKERS: OnceCell<CitusWorkers> = OnceCell::const_new();
/// The names of the databases that have the shared workers, and whose test has ended.
static RELEASED_CLUSTERS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The database of one test. Each query opens a new connection.
pub struct Database {
    options: PgConnectOptions,
    is_coordinator: bool,
    release_guard: Option<ReleaseGuard>,
    _permit: SemaphorePermit<'static>,
}

/// Adds a database's name to [`RELEASED_CLUSTERS`] when it is dropped.
struct ReleaseGuard(String);

impl Drop for ReleaseGuard {
    fn drop(&mut self) {
        RELEASED_CLUSTERS.lock().unwrap().push(self.0.clone());
    }
}

impl Database {
    /// Creates an empty database in the shared Postgres instance.
    pub async fn create() -> Self {
        let postgres = SHARED_POSTGRES.get_or_init(Postgres::start_dedicated).await;
        let mut database = Self::create_in(postgres).await;
        if is_citus_enabled() {
            let workers = SHARED_WORKERS.get_or_init(CitusWorkers::start).await;
            let released_names = std::mem::take(&mut *RELEASED_CLUSTERS.lock().unwrap());
            for name in released_names {
                workers.drop_database(postgres, &name).await;
            }
            database.add_workers(postgres, workers).await;
            let name = database.options.get_database().unwrap();
            database.release_guard = Some(ReleaseGuard(name.into()));
        }
        database
    }

    /// Creates an empty database with a random name.
    pub async fn create_in(postgres: &Postgres) -> Self {
        let permit = DATABASE_PERMITS.acquire().await.unwrap();
        let name = format!("test_{}", rand::random::<u64>());
        let sql = format!("CREATE DATABASE {name}");
        postgres.execute_sql("postgres", &sql).await;
        Self {
            options: postgres.get_connect_options().database(&name),
            is_coordinator: false,
            release_guard: None,
            _permit: permit,
        }
    }

    /// Makes this database, which is in `postgres`, the coordinator of a Citus cluster.
    pub async fn add_workers(&mut self, postgres: &Postgres, workers: &CitusWorkers) {
        let name = self.options.get_database().unwrap();
        workers.join_cluster(postgres, name).await;
        self.is_coordinator = true;
    }

    /// Migrates and distributes the database, if it has Citus workers.
    pub async fn distribute_if_citus(&self) {
        if self.is_coordinator {
            let arguments = "database distribute --partitions 4";
            let output = run_cli(arguments, &[("DATABASE_URL", &self.url())]).await;
            output.assert_success();
        }
    }

    pub async fn connect(&self) -> PgConnection {
        self.options.connect().await.unwrap()
    }

    /// Makes every connection use the proxy or pooler on a loopback `port`.
    pub fn connect_through(self, port: u16) -> Self {
        let options = PgConnectOptions::new_without_pgpass()
            .host("127.0.0.1")
            .port(port)
            .username(self.options.get_username())
            .database(self.options.get_database().unwrap());
        Self { options, ..self }
    }

    /// Turns `default_transaction_read_only` on or off, for the whole instance.
    pub async fn set_read_only(&self, is_read_only: bool) {
        let sql = format!("ALTER SYSTEM SET default_transaction_read_only = {is_read_only}");
        self.execute_sql(&sql).await;
        self.execute_sql("SELECT pg_reload_conf()").await;
    }

    /// Returns the connection URL for `DATABASE_URL`.
    pub fn url(&self) -> String {
        self.options.to_url_lossy().into()
    }

    /// Returns a connection URL without the sqlx parameters, which libpq rejects.
    pub fn libpq_url(&self) -> String {
        let name = self.options.get_database().unwrap();
        let socket = self.options.get_socket().unwrap().display();
        let user = self.options.get_username();
        format!("postgres:///{name}?host={socket}&user={user}")
    }

    /// Executes one or more statements and returns their rows.
    pub async fn execute_sql(&self, sql: &str) -> Vec<PgRow> {
        let mut connection = self.connect().await;
        sqlx::raw_sql(AssertSqlSafe(sql))
            .fetch_all(&mut connection)
            .await
            .unwrap()
    }

    /// Runs the query `sql` and returns the first column of each row, cast to text.
    pub async fn query_strings(&self, sql: &str) -> Vec<String> {
        let sql = format!("SELECT value::text FROM ({sql}) AS result (value)");
        let mut connection = self.connect().await;
        sqlx::query_scalar(AssertSqlSafe(sql))
            .fetch_all(&mut connection)
            .await
            .unwrap()
    }

    /// Counts the rows of `from_clause`: a Hookyard table name with an optional `WHERE` clause.
    pub async fn count_rows(&self, from_clause: &str) -> usize {
        let sql = format!("SELECT count(*) FROM hookyard.{from_clause}");
        self.query_strings(&sql).await[0].parse().unwrap()
    }

    /// Waits until [`Self::count_rows`] returns `expected_count` for `from_clause`.
    pub async fn wait_for_row_count(&self, from_clause: &str, expected_count: usize) {
        let description = format!("{expected_count} rows in {from_clause}");
        wait_until(&description, async || {
            self.count_rows(from_clause).await == expected_count
        })
        .await;
    }

    /// Counts the attempts that meet the SQL `condition`.
    pub async fn count_attempts(&self, condition: &str) -> usize {
        let sql = format!("SELECT count(*) FROM {ALL_ATTEMPTS} WHERE {condition}");
        self.query_strings(&sql).await[0].parse().unwrap()
    }

    pub async fn wait_for_attempt_count(&self, expected_count: usize) {
        wait_until(&format!("{expected_count} attempts"), async || {
            self.count_attempts("true").await == expected_count
        })
        .await;
    }

    /// Waits until a connection is waiting for a lock of `lock_type`, such as `relation`.
    pub async fn wait_for_lock_waiter(&self, lock_type: &str) {
        let sql = format!(
            "SELECT pid FROM pg_stat_activity
             WHERE datname = current_database() AND wait_event = '{lock_type}'"
        );
        wait_until("a connection to wait for a lock", async || {
            !self.query_strings(&sql).await.is_empty()
        })
        .await;
    }

    /// Returns the names of the tables in the `hookyard` schema.
    pub async fn list_tables(&self) -> Vec<String> {
        self.query_strings("SELECT tablename FROM pg_tables WHERE schemaname = 'hookyard'")
            .await
    }

    /// Returns every row of every table as text, with `bytea` values hex-encoded.
    pub async fn dump_rows(&self) -> String {
        let mut rows = Vec::new();
        for table in self.list_tables().await {
            let sql = format!("SELECT table_row FROM hookyard.{table} table_row");
            rows.extend(self.query_strings(&sql).await);
        }
        rows.join("\n")
    }
}
