//! The server and database of one benchmark case.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::{Database, EnvVars, Postgres, Server};

/// Restores the server's default retry schedule, which the test defaults shorten.
pub const SERVER_ENV: EnvVars = &[("HOOKYARD_RETRY_SCHEDULE", "")];

/// A server on a dedicated Postgres instance.
pub struct Environment {
    pub server: Server,
    pub database: Database,
    /// The host in the URL of a workload's receiver.
    pub receiver_host: &'static str,
    _postgres: Postgres,
}

impl Environment {
    /// Starts Postgres and the server.
    pub async fn start() -> Self {
        let postgres = Postgres::start_dedicated().await;
        let database = Database::create_in(&postgres).await;
        let server = Server::start_with_database(&database, SERVER_ENV).await;
        Self {
            server,
            database,
            receiver_host: "127.0.0.1",
            _postgres: postgres,
        }
    }

    pub async fn stop_server(&mut self) {
        self.server.stop(Signal::SIGTERM).await;
    }

    /// Reads the server's `/proc/<pid>/<name>`. Returns an empty string except on Linux.
    fn read_proc_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.server.pid())).unwrap_or_default()
    }

    /// Returns the server's peak resident set size in kilobytes.
    fn read_peak_memory_kilobytes(&self) -> Option<u64> {
        let status = self.read_proc_file("status");
        let value = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))?;
        value.split_whitespace().next()?.parse().ok()
    }

    /// Formats the server's peak resident set size for the result table.
    pub fn format_peak_memory(&self) -> String {
        match self.read_peak_memory_kilobytes() {
            Some(kilobytes) => format!("{} MB", kilobytes / 1000),
            None => "peak memory unavailable".into(),
        }
    }

    /// Returns the server's user and system CPU time in clock ticks, which are 10 ms each.
    pub fn read_cpu_ticks(&self) -> u64 {
        let stat = self.read_proc_file("stat");
        // `utime` and `stime` are fields 14 and 15.
        stat.split(' ')
            .skip(13)
            .take(2)
            .flat_map(str::parse::<u64>)
            .sum()
    }

    /// Returns the size in bytes of the database, except for the delivery queue.
    pub async fn query_size_without_queue(&self) -> usize {
        let sql = "SELECT pg_database_size(current_database())
                          - pg_total_relation_size('hookyard.queue')";
        self.database.query_strings(sql).await[0].parse().unwrap()
    }

    /// Copies the only stored event in SQL until there are `event_count` events. `endpoint_keys` is
    /// the SQL expression for that column of copy `number`.
    pub async fn duplicate_stored_event(&self, event_count: usize, endpoint_keys: &str) {
        let sql = format!(
            "INSERT INTO hookyard.events
                 (id, workspace_key, event_type, version, payload, endpoint_keys)
             SELECT lpad(to_hex(number), 32, '0')::uuid, workspace_key, event_type, version,
                    payload, {endpoint_keys}
             FROM hookyard.events, generate_series(2, {event_count}) number"
        );
        self.database.execute_sql(&sql).await;
    }
}
