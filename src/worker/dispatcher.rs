//! The loop that performs the scheduler's I/O: it reads due entries and starts their attempts.
//!
//! It reads only entries that can start immediately, together with their endpoints' current URLs,
//! secrets and state. A server therefore needs no message when another one changes an endpoint.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::PgConnection;
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::instrument;

use super::endpoint_cache::EndpointCache;
use super::executor::AttemptExecutor;
use super::lease::Lease;
use super::peers::{self, PeerNotifier};
use super::report::Report;
use super::scheduler::{EndpointLimits, MAX_CONFIG_AGE, Scheduler};
use super::{DATABASE_ERROR_DELAY, DATABASE_TIMEOUT, versions};
use crate::catalog::Catalog;
use crate::crypto::Vault;
use crate::database::{Database, collect_column, installation};
use crate::deliveries::PrefetchedDelivery;
use crate::deliveries::cleanup::{self, EventRange};
use crate::deliveries::queue::{self, QueueEntry, QueueRead, ReadOrder};
use crate::endpoints::{self, EndpointConfig};
use crate::error::{Error, Result};
use crate::ids::EndpointKey;
use crate::notifier::{NotificationReceiver, QueueNotification};
use crate::telemetry::progress::Job;
use crate::{events, workflows};

/// The delay before reading again an endpoint whose rows caused an error.
const FAILED_ENDPOINT_DELAY: Duration = Duration::from_secs(5);

/// The channels that the dispatcher receives from.
pub struct DispatcherInbox {
    /// From the worker's other tasks.
    pub reports: mpsc::UnboundedReceiver<Report>,
    /// From publishing.
    pub prefetched: mpsc::Receiver<Vec<PrefetchedDelivery>>,
    pub services: NotificationReceiver,
}

/// Connects the scheduler to the database, the lease and the attempt executor.
pub struct Dispatcher {
    database: Database,
    vault: Arc<Vault>,
    catalog: Arc<Catalog>,
    executor: Arc<AttemptExecutor>,
    /// Makes the queue scanner run now.
    scan_request: Arc<Notify>,
    scheduler: Scheduler,
    endpoint_cache: EndpointCache,
    lease: Lease,
    peer_notifier: PeerNotifier,
    next_peer_exchange_at: Instant,
}

/// Endpoint configurations, and a time before they were read.
struct LoadedConfigs {
    by_endpoint: HashMap<EndpointKey, Arc<EndpointConfig>>,
    loaded_at: Instant,
}

impl Dispatcher {
    pub fn new(
        database: Database,
        vault: Arc<Vault>,
        catalog: Arc<Catalog>,
        executor: AttemptExecutor,
        max_sockets: usize,
        scan_request: Arc<Notify>,
    ) -> Self {
        let now = Instant::now();
        Self {
            database,
            vault,
            catalog,
            executor: Arc::new(executor),
            scan_request,
            scheduler: Scheduler::new(max_sockets, now),
            endpoint_cache: EndpointCache::new(),
            lease: Lease::new(),
            peer_notifier: PeerNotifier::default(),
            next_peer_exchange_at: now,
        }
    }

    /// Runs until `stop` is cancelled and no entry is claimed. See `Worker::run` for the tokens.
    pub async fn run(
        mut self,
        mut inbox: DispatcherInbox,
        drain: CancellationToken,
        stop: CancellationToken,
    ) {
        let mut is_stopping = false;
        while !(is_stopping && self.scheduler.is_idle()) {
            Job::Dispatcher.record_step_start();
            if let Err(error) = self.run_due_work().await {
                error.log(Job::Dispatcher.name());
                sleep(DATABASE_ERROR_DELAY).await;
                // A publish that lost its connection may have committed without a notification.
                self.scan_request.notify_one();
            } else {
                Job::Dispatcher.record_step_success();
            }

            let next_work_at = self.next_work_at();
            tokio::select! {
                biased;
                () = drain.cancelled(), if !self.lease.is_draining() => self.lease.start_draining(),
                () = stop.cancelled(), if !is_stopping => is_stopping = true,
                Some(report) = inbox.reports.recv() => self.handle_report(report),
                Some(deliveries) = inbox.prefetched.recv() => {
                    self.handle_prefetched(deliveries, inbox.services.last_endpoint_change());
                }
                Some(notifications) = inbox.services.notifications.recv() => {
                    self.route_notifications(notifications);
                }
                () = wait_until(next_work_at) => {}
            }
            self.handle_queued_messages(&mut inbox);
        }

        if let Err(error) = self.release_lease().await {
            error.log("releasing the lease");
        }
    }

    fn next_work_at(&self) -> Instant {
        let next_coordination_at = self.lease.next_renewal_at().min(self.next_peer_exchange_at);
        match self.scheduler.next_ready_at() {
            Some(ready_at) if self.lease.is_valid() => ready_at.min(next_coordination_at),
            _ => next_coordination_at,
        }
    }

    /// Handles every message that has already arrived, so that the next round covers all of them.
    fn handle_queued_messages(&mut self, inbox: &mut DispatcherInbox) {
        while let Ok(report) = inbox.reports.try_recv() {
            self.handle_report(report);
        }
        while let Ok(deliveries) = inbox.prefetched.try_recv() {
            self.handle_prefetched(deliveries, inbox.services.last_endpoint_change());
        }
        while let Ok(notifications) = inbox.services.notifications.try_recv() {
            self.route_notifications(notifications);
        }
    }

    fn handle_report(&mut self, report: Report) {
        let now = Instant::now();
        match report {
            Report::AttemptFinished(entry, feedback) => {
                self.scheduler.finish_attempt(&entry, feedback, now);
            }
            Report::OutcomesCommitted {
                entries,
                notifications,
            } => {
                for entry in &entries {
                    self.scheduler.complete_entry(entry, now);
                }
                self.route_notifications(notifications);
            }
            Report::EventsQueued(notifications) => self.route_notifications(notifications),
            Report::QueueScanned(mut notifications) => {
                self.scheduler.remove_idle_queues(now);
                // Each server scans for itself, so nothing is forwarded.
                notifications.retain(|notification| self.lease.owns(notification.endpoint));
                self.route_notifications(notifications);
            }
        }
    }

    /// Starts each delivery that can start without a query. The others are read from the queue.
    fn handle_prefetched(
        &mut self,
        deliveries: Vec<PrefetchedDelivery>,
        last_endpoint_change: Instant,
    ) {
        self.scheduler.invalidate_prefetches(last_endpoint_change);
        for delivery in deliveries {
            match self.try_claim_prefetched(&delivery) {
                Some(config) => self
                    .executor
                    .spawn(delivery.entry, config, delivery.message),
                None => self.route_notifications([delivery.to_notification()]),
            }
        }
    }

    /// Claims the delivery's entry and returns its endpoint's configuration, if it can start now.
    fn try_claim_prefetched(
        &mut self,
        delivery: &PrefetchedDelivery,
    ) -> Option<Arc<EndpointConfig>> {
        if !self.lease.is_valid() || !self.lease.allows_attempts(delivery.entry.endpoint) {
            return None;
        }
        let config = self.endpoint_cache.get_if_current(delivery)?;
        if !versions::has_expected_version(delivery, &config.pins) {
            return None;
        }
        let is_claimed = self.scheduler.claim_prefetched(
            &delivery.entry,
            delivery.fetched_at,
            extract_limits(&config),
            Instant::now(),
        );
        is_claimed.then_some(config)
    }

    /// Passes each notification to the scheduler, or to the server that owns its endpoint.
    fn route_notifications(&mut self, notifications: impl IntoIterator<Item = QueueNotification>) {
        let now = Instant::now();
        for notification in notifications {
            if self.lease.owns(notification.endpoint) {
                self.scheduler.notify(notification, now);
            } else {
                self.peer_notifier.add(notification);
            }
        }
    }

    /// Coordinates with the other servers if that is due, and runs one round of dispatching.
    async fn run_due_work(&mut self) -> Result<()> {
        let monitor = self.database.monitor().clone();
        monitor
            .with_timeout(DATABASE_TIMEOUT, self.coordinate_with_peers())
            .await?;
        if !self.lease.is_valid() {
            return Ok(());
        }
        let endpoints = self.scheduler.select_ready_endpoints(Instant::now());
        if endpoints.is_empty() {
            return Ok(());
        }

        match self.dispatch(&endpoints).await {
            Err(Error::Internal(_)) => self.dispatch_separately(&endpoints).await,
            result => result,
        }
    }

    /// Runs a round for each endpoint, so that one whose rows cause an error delays no other.
    async fn dispatch_separately(&mut self, endpoints: &[EndpointKey]) -> Result<()> {
        let mut failures = Vec::new();
        for &endpoint in endpoints {
            match self.dispatch(&[endpoint]).await {
                Err(error @ Error::Internal(_)) => failures.push((endpoint, error)),
                result => result?,
            }
        }
        if failures.len() == endpoints.len() {
            // If reading no rows fails too, it is the dispatcher that has stalled.
            let mut transaction = self.database.begin_indexed_read().await?;
            self.load_configs(&mut transaction, &[]).await?;
            let empty_read = QueueRead {
                endpoint: endpoints[0],
                order: ReadOrder::FromSeq(0),
                limit: 0,
            };
            queue::read_entries(&mut transaction, &[empty_read]).await?;
        }
        for (endpoint, error) in failures {
            error.log(Job::Dispatcher.name());
            self.scheduler
                .defer_endpoint(endpoint, FAILED_ENDPOINT_DELAY, Instant::now());
        }
        Ok(())
    }

    /// Runs a round, and releases the entries that it claimed but did not start.
    async fn dispatch(&mut self, endpoints: &[EndpointKey]) -> Result<()> {
        let monitor = self.database.monitor().clone();
        let mut unstarted = Vec::new();
        let round = self.run_round(endpoints, &mut unstarted);
        let result = monitor.with_timeout(DATABASE_TIMEOUT, round).await;
        for entry in &unstarted {
            self.scheduler.release_entry(entry, Instant::now());
        }
        result
    }

    /// Renews the lease, and exchanges notifications with the other servers, when each is due.
    async fn coordinate_with_peers(&mut self) -> Result<()> {
        let now = Instant::now();
        if now >= self.lease.next_renewal_at() {
            let busy_endpoints = self.scheduler.list_busy_endpoints();
            let has_gained_endpoints = self.lease.renew(&self.database, busy_endpoints).await?;
            if has_gained_endpoints {
                self.scheduler.record_takeover(Instant::now());
                self.scan_request.notify_one();
            }
        }
        if now >= self.next_peer_exchange_at {
            let shards = self.lease.list_shards();
            Job::PeerExchange.record_step_start();
            match self.peer_notifier.exchange(&self.database, &shards).await {
                Ok(received) => {
                    Job::PeerExchange.record_step_success();
                    self.route_notifications(received);
                }
                // Delivery continues, because the queue scanner finds the same entries later.
                Err(error @ Error::Internal(_)) => {
                    error.log(Job::PeerExchange.name());
                    self.next_peer_exchange_at = now + DATABASE_ERROR_DELAY;
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
            self.next_peer_exchange_at = if self.lease.owns_all_shards() {
                self.lease.next_renewal_at()
            } else {
                now + peers::EXCHANGE_INTERVAL
            };
        }
        Ok(())
    }

    /// Reads, claims and starts the due entries of `endpoints`.
    ///
    /// `unstarted` always holds the claimed entries that have no attempt yet, so that the caller can
    /// release them even if this future fails or is dropped.
    #[instrument(name = "worker.run_round", level = "debug", skip_all)]
    async fn run_round(
        &mut self,
        endpoints: &[EndpointKey],
        unstarted: &mut Vec<QueueEntry>,
    ) -> Result<()> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let mut configs = self.load_configs(&mut transaction, endpoints).await?;
        let get_limits = |endpoint| Some(extract_limits(configs.by_endpoint.get(&endpoint)?));
        let reads = self
            .scheduler
            .plan_reads(endpoints, get_limits, Instant::now());
        if reads.is_empty() {
            return Ok(());
        }

        let fetched = queue::read_entries(&mut transaction, &reads).await?;
        *unstarted = self
            .scheduler
            .claim_entries(&reads, &fetched, Instant::now());

        let mut event_keys = collect_column(unstarted, QueueEntry::event_key);
        event_keys.sort_unstable();
        event_keys.dedup();
        let messages = events::load_messages(&mut transaction, &event_keys).await?;
        let revision = installation::get_catalog_revision(transaction.connection()).await?;
        let catalog = self.catalog.snapshot_at_revision(revision).await?;
        if configs.loaded_at.elapsed() > MAX_CONFIG_AGE {
            configs = self.load_configs(&mut transaction, endpoints).await?;
        }
        if configs.loaded_at.elapsed() > MAX_CONFIG_AGE {
            // Postgres is too slow for now. Ending the round lets the lease be renewed.
            return Ok(());
        }

        let mut orphans = Vec::new();
        for entry in std::mem::take(unstarted) {
            let event_messages = messages.get(&entry.event_key());
            if let Some(config) = configs.by_endpoint.get(&entry.endpoint)
                && let Some(event_messages) = event_messages
                && self.lease.is_valid()
            {
                let message = versions::select_message(event_messages, &config.pins, &catalog);
                self.executor.spawn(entry, config.clone(), message);
            } else {
                unstarted.push(entry);
                orphans.extend(event_messages.is_none().then_some(entry));
            }
        }
        drop(transaction);
        delete_orphans(&self.database, &orphans).await
    }

    /// Loads and caches the configuration of each endpoint that this server can deliver to now.
    async fn load_configs(
        &mut self,
        connection: &mut PgConnection,
        endpoints: &[EndpointKey],
    ) -> Result<LoadedConfigs> {
        let mut keys = endpoints.to_vec();
        keys.retain(|endpoint| self.lease.allows_attempts(*endpoint));
        let loaded_at = Instant::now();
        let by_endpoint = endpoints::load_configs(connection, &self.vault, &keys).await?;
        for (endpoint, config) in &by_endpoint {
            self.endpoint_cache.insert(*endpoint, config.clone());
        }
        Ok(LoadedConfigs {
            by_endpoint,
            loaded_at,
        })
    }

    /// Forwards the remaining notifications, and deletes this server's lease.
    async fn release_lease(&mut self) -> Result<()> {
        self.peer_notifier.exchange(&self.database, &[]).await?;
        self.lease.release(&self.database).await
    }
}

/// Deletes entries whose event no longer exists, which would block an ordered endpoint for ever.
async fn delete_orphans(database: &Database, entries: &[QueueEntry]) -> Result<()> {
    for entry in entries {
        tracing::warn!(
            endpoint_key = entry.endpoint.key,
            event_seq = entry.position.seq,
            "deleting a queue entry whose event does not exist"
        );
        let range = EventRange {
            workspace: entry.endpoint.workspace,
            first_seq: entry.position.seq,
            last_seq: entry.position.seq,
            endpoint_keys: vec![entry.endpoint.key],
        };
        let mut transaction = database.begin_indexed().await?;
        let steps = cleanup::delete_entries(&mut transaction, &range, &range.endpoint_keys).await?;
        workflows::record_removed_steps(&mut transaction, &steps).await?;
        cleanup::delete_history(&mut transaction, &range, &[]).await?;
        transaction.commit().await?;
    }
    Ok(())
}

fn extract_limits(config: &EndpointConfig) -> EndpointLimits {
    let settings = &config.settings;
    EndpointLimits {
        ordered: settings.ordered,
        max_concurrency: settings.max_concurrency.map(|limit| limit as usize),
        max_per_second: settings.max_per_second.map(i32::cast_unsigned),
        probe_delay: config.probe_delay,
        throttle_delay: config.throttle_delay,
    }
}

/// Sleeps until `deadline`. `sleep_until` alone would round even a past one up to a millisecond.
async fn wait_until(deadline: Instant) {
    if deadline > Instant::now() {
        sleep_until(deadline.into()).await;
    }
}
