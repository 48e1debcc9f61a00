//! Caches endpoint configurations for prefetched deliveries.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::unsync::Cache;

use crate::deliveries::PrefetchedDelivery;
use crate::endpoints::EndpointConfig;
use crate::ids::EndpointKey;

const CAPACITY_BYTES: u64 = 16 << 20;
/// The approximate size of a configuration without its URL, headers, pins and subscription.
const BASE_CONFIG_BYTES: usize = 512;
/// The approximate size of a pin, or of an entry of a subscription.
const ENTRY_BYTES: usize = 100;

/// Recently loaded configurations. One is used only if the database has just confirmed its version.
pub struct EndpointCache {
    configs: Cache<EndpointKey, Arc<EndpointConfig>, ConfigWeighter>,
}

struct ConfigWeighter;

impl Weighter<EndpointKey, Arc<EndpointConfig>> for ConfigWeighter {
    fn weight(&self, _: &EndpointKey, config: &Arc<EndpointConfig>) -> u64 {
        let header_bytes: usize = config
            .headers
            .iter()
            .map(|(name, value)| name.as_str().len() + value.len())
            .sum();
        let pins = &config.pins;
        let entry_count = pins.own_versions.len() + pins.subscription.as_ref().map_or(0, Vec::len);
        (BASE_CONFIG_BYTES + config.url.len() + header_bytes + entry_count * ENTRY_BYTES) as u64
    }
}

impl EndpointCache {
    pub fn new() -> Self {
        Self {
            configs: Cache::with_weighter(CAPACITY_BYTES, ConfigWeighter),
        }
    }

    pub fn insert(&mut self, endpoint: EndpointKey, config: Arc<EndpointConfig>) {
        self.configs.insert(endpoint, config);
    }

    /// Returns the cached configuration, if it was current when `delivery` was queued.
    pub fn get_if_current(&self, delivery: &PrefetchedDelivery) -> Option<Arc<EndpointConfig>> {
        let config = self.configs.get(&delivery.entry.endpoint)?;
        let queued_at = delivery.entry.position.due_at;
        let is_current = config.is_current(delivery.endpoint_version, queued_at);
        is_current.then(|| config.clone())
    }
}
