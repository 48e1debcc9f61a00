//! Determines which endpoints this server delivers to.
//!
//! Endpoints are partitioned into shards, and the live servers lease equal shares of them. A shard
//! changes owner immediately. Its previous owner then publishes the endpoints for which it still has
//! claimed entries, and the new owner skips those until they have drained. An endpoint's limits and
//! ordering therefore hold across the change.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant, SystemTime};

use sqlx::PgConnection;
use uuid::Uuid;

use super::store::{self, Shard};
use crate::database::Database;
use crate::error::Result;
use crate::ids::EndpointKey;

/// Must equal the number of rows in the `shards` table.
const SHARD_COUNT: usize = 256;
/// How long after its last heartbeat a server loses its shards.
const LEASE_DURATION: Duration = Duration::from_secs(6);
const SINGLE_SERVER_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
/// Shorter, because renewing is also how a server learns of released shards.
const MULTI_SERVER_RENEWAL_INTERVAL: Duration = Duration::from_millis(250);

pub fn compute_shard(endpoint: EndpointKey) -> Shard {
    (endpoint.key % SHARD_COUNT as i64) as Shard
}

/// This server's shards, and when its right to them expires.
pub struct Lease {
    server_id: Uuid,
    shards: BTreeSet<Shard>,
    /// The keys of the endpoints that other servers are draining.
    draining_elsewhere: HashSet<i64>,
    /// Expiry is checked on both clocks: the monotonic one stops while the machine is suspended,
    /// and the system clock can be set back.
    monotonic_expiry: Instant,
    system_expiry: SystemTime,
    next_renewal_at: Instant,
    is_draining: bool,
}

impl Lease {
    /// Creates an expired lease with no shards, whose renewal is due.
    pub fn new() -> Self {
        Self {
            server_id: Uuid::new_v4(),
            shards: BTreeSet::new(),
            draining_elsewhere: HashSet::new(),
            monotonic_expiry: Instant::now(),
            system_expiry: SystemTime::now(),
            next_renewal_at: Instant::now(),
            is_draining: false,
        }
    }

    pub fn is_valid(&self) -> bool {
        Instant::now() < self.monotonic_expiry && SystemTime::now() < self.system_expiry
    }

    pub fn next_renewal_at(&self) -> Instant {
        self.next_renewal_at
    }

    /// Returns whether the endpoint is in one of this server's shards.
    pub fn owns(&self, endpoint: EndpointKey) -> bool {
        self.shards.contains(&compute_shard(endpoint))
    }

    /// Returns whether this server owns the endpoint, and no other server is still draining it.
    pub fn allows_attempts(&self, endpoint: EndpointKey) -> bool {
        self.owns(endpoint) && !self.draining_elsewhere.contains(&endpoint.key)
    }

    pub fn owns_all_shards(&self) -> bool {
        self.shards.len() == SHARD_COUNT
    }

    pub fn list_shards(&self) -> Vec<Shard> {
        self.shards.iter().copied().collect()
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining
    }

    /// Stops using all shards. The next renewal, which becomes due, releases them.
    pub fn start_draining(&mut self) {
        self.is_draining = true;
        self.shards.clear();
        self.next_renewal_at = Instant::now();
    }

    /// Extends the lease, evicts expired servers, and acquires or releases shards to reach an equal
    /// share. `busy_endpoints` are those with claimed entries.
    ///
    /// Returns whether this server may now own entries for which it received no notification.
    pub async fn renew(
        &mut self,
        database: &Database,
        busy_endpoints: Vec<EndpointKey>,
    ) -> Result<bool> {
        let monotonic_start = Instant::now();
        let system_start = SystemTime::now();
        let had_expired = !self.is_valid();

        let mut transaction = database.begin_indexed().await?;
        let shards = self.rebalance_shards(&mut transaction).await?;
        let draining_here: Vec<_> = busy_endpoints
            .into_iter()
            .filter(|endpoint| !shards.contains(&compute_shard(*endpoint)))
            .map(|endpoint| endpoint.key)
            .collect();
        // This runs after acquiring shards, so that it sees the list that their previous owner
        // committed when it released them.
        let draining_elsewhere =
            store::exchange_draining_endpoints(&mut transaction, self.server_id, &draining_here)
                .await?;
        // If the commit's response is lost, other servers can still acquire the released shards.
        self.shards.retain(|shard| shards.contains(shard));
        transaction.commit().await?;

        let has_acquired_shards = shards.len() > self.shards.len();
        let has_drain_ended = !draining_elsewhere.is_superset(&self.draining_elsewhere);
        self.shards = shards;
        self.draining_elsewhere = draining_elsewhere;
        self.monotonic_expiry = monotonic_start + LEASE_DURATION;
        self.system_expiry = system_start + LEASE_DURATION;
        self.next_renewal_at = monotonic_start + self.select_renewal_interval();
        Ok(had_expired || has_acquired_shards || has_drain_ended)
    }

    /// Deletes the lease, so that other servers need not wait for it to expire.
    pub async fn release(&self, database: &Database) -> Result<()> {
        store::delete_lease(&database.pool(), self.server_id).await
    }

    /// Sends a heartbeat, and returns this server's shards after moving to its share.
    async fn rebalance_shards(&self, connection: &mut PgConnection) -> Result<BTreeSet<Shard>> {
        let peer_count =
            store::send_heartbeat(connection, self.server_id, LEASE_DURATION, self.is_draining)
                .await?;
        let share = if self.is_draining {
            0
        } else {
            SHARD_COUNT.div_ceil(peer_count + 1)
        };

        let mut shards = store::list_shards(connection, self.server_id).await?;
        if shards.len() > share {
            let surplus = shards.split_off(share);
            store::release_shards(connection, &surplus).await?;
        }
        let missing_count = share - shards.len();
        if missing_count > 0 {
            shards.extend(store::acquire_shards(connection, self.server_id, missing_count).await?);
        }
        Ok(shards.into_iter().collect())
    }

    fn select_renewal_interval(&self) -> Duration {
        if self.owns_all_shards() && self.draining_elsewhere.is_empty() {
            SINGLE_SERVER_RENEWAL_INTERVAL
        } else {
            MULTI_SERVER_RENEWAL_INTERVAL
        }
    }
}
