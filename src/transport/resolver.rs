//! A DNS resolver that enforces the address policy.
//!
//! It does not use `getaddrinfo`, which blocks a thread and cannot be cancelled. A lookup here ends
//! with its attempt, so slow names cost no more than slow receivers.

use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use std::vec::IntoIter;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hyper_util::client::legacy::connect::dns::Name;

use crate::endpoints::address_policy::AddressPolicy;

/// A customer who has just corrected a record must not wait for its old TTL.
const MAX_CACHE_TTL: Duration = Duration::from_secs(30);
const MAX_NEGATIVE_CACHE_TTL: Duration = Duration::from_secs(1);
/// The connect timeout is divided among the addresses, so more would leave too little for each.
const MAX_ADDRESSES_PER_FAMILY: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("the host has no address")]
    NotFound(#[source] NetError),
    #[error("the DNS server failed or did not respond")]
    ServerFailed(#[source] NetError),
    #[error("the address policy rejects every address of the host")]
    Blocked,
}

/// Returns only the addresses that the policy allows. The connector uses exactly these, so a host
/// cannot pass the check and then resolve to a private address.
#[derive(Clone)]
pub struct PolicyResolver {
    resolver: Arc<TokioResolver>,
    policy: Arc<AddressPolicy>,
}

impl PolicyResolver {
    /// Creates a resolver that queries `servers`, or those of the system if there are none.
    pub fn new(servers: &[SocketAddr], policy: Arc<AddressPolicy>) -> anyhow::Result<Self> {
        let mut builder = if servers.is_empty() {
            TokioResolver::builder_tokio().unwrap_or_else(|error| {
                tracing::warn!(%error, "cannot read the system's DNS settings; using 127.0.0.1");
                let config = build_config(&[SocketAddr::from((Ipv4Addr::LOCALHOST, 53))]);
                TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
            })
        } else {
            TokioResolver::builder_with_config(
                build_config(servers),
                TokioRuntimeProvider::default(),
            )
        };
        let options = builder.options_mut();
        options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        // With one server at a time, a lookup holds two sockets: one for each address family.
        options.num_concurrent_reqs = 1;
        options.positive_max_ttl = Some(MAX_CACHE_TTL);
        options.negative_max_ttl = Some(MAX_NEGATIVE_CACHE_TTL);
        Ok(Self {
            resolver: Arc::new(builder.build()?),
            policy,
        })
    }

    async fn resolve_host(&self, host: &str) -> Result<Vec<SocketAddr>, ResolveError> {
        let lookup = self
            .resolver
            .lookup_ip(host)
            .await
            .map_err(|error| match error {
                // `Proto` is a name that DNS cannot represent.
                NetError::Dns(DnsError::NoRecordsFound(_)) | NetError::Proto(_) => {
                    ResolveError::NotFound(error)
                }
                _ => ResolveError::ServerFailed(error),
            })?;
        let (mut addresses, mut ipv6_addresses): (Vec<_>, Vec<_>) = lookup
            .iter()
            .filter(|address| self.policy.allows_address(*address))
            .map(|address| SocketAddr::new(address, 0))
            .partition(SocketAddr::is_ipv4);
        addresses.truncate(MAX_ADDRESSES_PER_FAMILY);
        ipv6_addresses.truncate(MAX_ADDRESSES_PER_FAMILY);
        addresses.extend(ipv6_addresses);
        if addresses.is_empty() {
            return Err(ResolveError::Blocked);
        }
        Ok(addresses)
    }
}

impl tower::Service<Name> for PolicyResolver {
    type Response = IntoIter<SocketAddr>;
    type Error = ResolveError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, ResolveError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), ResolveError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let resolver = self.clone();
        Box::pin(async move { Ok(resolver.resolve_host(name.as_str()).await?.into_iter()) })
    }
}

fn build_config(servers: &[SocketAddr]) -> ResolverConfig {
    let mut name_servers = Vec::new();
    for server in servers {
        let mut name_server = NameServerConfig::udp_and_tcp(server.ip());
        for connection in &mut name_server.connections {
            connection.port = server.port();
        }
        name_servers.push(name_server);
    }
    ResolverConfig::from_name_servers(name_servers)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn resolve_localhost(policy: AddressPolicy) -> Result<Vec<SocketAddr>, ResolveError> {
        let resolver = PolicyResolver::new(&[], Arc::new(policy)).unwrap();
        resolver.resolve_host("localhost").await
    }

    #[tokio::test]
    async fn host_with_only_private_addresses_is_blocked() {
        let result = resolve_localhost(AddressPolicy::default()).await;
        assert!(matches!(result, Err(ResolveError::Blocked)));
    }

    #[tokio::test]
    async fn only_allowed_addresses_are_returned() {
        let policy = AddressPolicy {
            allowed_networks: vec!["127.0.0.1/32".parse().unwrap()],
            allows_loopback: false,
        };

        let addresses = resolve_localhost(policy).await.unwrap();

        assert_ne!(addresses.len(), 0);
        for address in addresses {
            assert_eq!(address.ip(), Ipv4Addr::LOCALHOST);
        }
    }
}
