//! Running the service: startup, shutdown, failover, backups, retention and monitoring.

mod backups;
mod crash_recovery;
mod database_connections;
mod database_faults;
mod failover;
mod job_progress;
mod master_key;
mod metrics;
mod query_plans;
mod retention;
mod secret_leaks;
mod shutdown;
mod startup;
