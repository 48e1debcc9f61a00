//! Citus workers. `make test-citus` runs the end-to-end tests on a coordinator that has two.

use std::path::Path;

use super::{Postgres, wait_until};

pub fn is_citus_enabled() -> bool {
    std::env::var_os("TEST_CITUS").is_some()
}

/// Returns the settings of a node. Nodes connect to each other through their sockets.
pub fn build_citus_settings(socket_directory: &Path) -> String {
    format!(
        "shared_preload_libraries = citus
         max_worker_processes = 100
         citus.local_hostname = '{}'
         citus.recover_2pc_interval = 1s
         # Some tests inject errors with triggers.
         citus.enable_unsafe_triggers = on",
        socket_directory.display()
    )
}

pub struct CitusWorkers {
    pub instances: [Postgres; 2],
}

impl CitusWorkers {
    pub async fn start() -> Self {
        let instances = tokio::join!(Postgres::start_dedicated(), Postgres::start_dedicated());
        Self {
            instances: instances.into(),
        }
    }

    /// Creates the database `name` on each worker, and adds them to that of `coordinator`.
    pub async fn join_cluster(&self, coordinator: &Postgres, name: &str) {
        coordinator
            .execute_sql(name, "CREATE EXTENSION citus")
            .await;
        add_node(coordinator, name, "citus_set_coordinator_host", coordinator).await;
        for worker in &self.instances {
            let sql = format!("CREATE DATABASE {name}");
            worker.execute_sql("postgres", &sql).await;
            worker.execute_sql(name, "CREATE EXTENSION citus").await;
            add_node(coordinator, name, "citus_add_node", worker).await;
        }
    }

    /// Drops the database `name` on every node. Each has a background process for each database.
    pub async fn drop_database(&self, coordinator: &Postgres, name: &str) {
        for node in [coordinator].into_iter().chain(&self.instances) {
            // It fails if a connection that was just terminated has started that process again.
            let sql = format!("DROP DATABASE IF EXISTS {name} (FORCE)");
            wait_until("the database to be dropped", async || {
                node.try_execute_sql("postgres", &sql).await.is_ok()
            })
            .await;
        }
    }
}

async fn add_node(coordinator: &Postgres, name: &str, function: &str, node: &Postgres) {
    let options = node.get_connect_options();
    let host = options.get_socket().unwrap().display();
    let sql = format!("SELECT {function}('{host}', {})", options.get_port());
    coordinator.execute_sql(name, &sql).await;
}
