//! Divides a resource among tenants, so that one tenant's demand delays only that tenant.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::ids::WorkspaceKey;

/// A waiting request holds a connection, so a longer queue could use up the server's connections.
const MAX_UNTRUSTED_REQUESTS: usize = 128;

/// The party whose share a request uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tenant {
    /// All callers without a valid credential.
    Anonymous,
    Workspace(WorkspaceKey),
    /// The operator token, service tokens and background jobs.
    Operator,
}

/// The units of a resource that each tenant can hold.
#[derive(Clone, Copy)]
pub struct Shares {
    pub anonymous: u32,
    pub each_workspace: u32,
    /// Applies to anonymous callers and all workspaces together.
    pub all_untrusted: u32,
    pub operator: u32,
}

/// Hands out the units of one resource. Each tenant waits in its own queue.
pub struct TenantLimiter {
    shares: Shares,
    /// Has an entry only while the tenant holds or waits for units.
    queues: Arc<Mutex<HashMap<Tenant, TenantQueue>>>,
    untrusted_units: Arc<Semaphore>,
}

/// Units that are returned on drop.
pub struct TenantPermit {
    _tenant_units: OwnedSemaphorePermit,
    _untrusted_units: Option<OwnedSemaphorePermit>,
    _registration: Registration,
}

struct TenantQueue {
    units: Arc<Semaphore>,
    /// The requests that hold or wait for units.
    request_count: usize,
}

/// Counts one request in its tenant's queue, until it is dropped.
struct Registration {
    tenant: Tenant,
    queues: Arc<Mutex<HashMap<Tenant, TenantQueue>>>,
}

impl TenantLimiter {
    pub fn new(shares: Shares) -> Self {
        Self {
            shares,
            queues: Arc::default(),
            untrusted_units: Arc::new(Semaphore::new(shares.all_untrusted as usize)),
        }
    }

    /// Takes `units`, or the tenant's whole share if that is less. It fails with
    /// [`Error::Overloaded`] after `max_wait`, and immediately if the tenant's queue is full.
    pub async fn acquire(
        &self,
        tenant: Tenant,
        units: u32,
        max_wait: Duration,
    ) -> Result<TenantPermit> {
        let units = units.min(self.get_share(tenant));
        let (registration, tenant_units) = self.register(tenant)?;
        let acquire = async {
            let tenant_units = tenant_units.acquire_many_owned(units).await.ok()?;
            let mut untrusted_units = None;
            if tenant != Tenant::Operator {
                let semaphore = self.untrusted_units.clone();
                untrusted_units = Some(semaphore.acquire_many_owned(units).await.ok()?);
            }
            Some(TenantPermit {
                _tenant_units: tenant_units,
                _untrusted_units: untrusted_units,
                _registration: registration,
            })
        };
        let permit = timeout(max_wait, acquire).await;
        permit.ok().flatten().ok_or(Error::Overloaded)
    }

    fn get_share(&self, tenant: Tenant) -> u32 {
        match tenant {
            Tenant::Anonymous => self.shares.anonymous,
            Tenant::Workspace(_) => self.shares.each_workspace,
            Tenant::Operator => self.shares.operator,
        }
    }

    fn register(&self, tenant: Tenant) -> Result<(Registration, Arc<Semaphore>)> {
        let mut queues = self.queues.lock().unwrap();
        let queue = queues.entry(tenant).or_insert_with(|| TenantQueue {
            units: Arc::new(Semaphore::new(self.get_share(tenant) as usize)),
            request_count: 0,
        });
        if tenant != Tenant::Operator && queue.request_count >= MAX_UNTRUSTED_REQUESTS {
            return Err(Error::Overloaded);
        }
        queue.request_count += 1;
        let registration = Registration {
            tenant,
            queues: self.queues.clone(),
        };
        Ok((registration, queue.units.clone()))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut queues = self.queues.lock().unwrap();
        let queue = queues.get_mut(&self.tenant).expect("it was registered");
        queue.request_count -= 1;
        if queue.request_count == 0 {
            queues.remove(&self.tenant);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARES: Shares = Shares {
        anonymous: 1,
        each_workspace: 4,
        all_untrusted: 8,
        operator: 1000,
    };

    async fn try_acquire(
        limiter: &TenantLimiter,
        tenant: Tenant,
        units: u32,
    ) -> Option<TenantPermit> {
        limiter.acquire(tenant, units, Duration::ZERO).await.ok()
    }

    #[tokio::test]
    async fn exhausted_share_limits_only_its_tenant() {
        let limiter = TenantLimiter::new(SHARES);
        let _permit = try_acquire(&limiter, Tenant::Workspace(1), 100)
            .await
            .unwrap();

        assert!(
            try_acquire(&limiter, Tenant::Workspace(1), 1)
                .await
                .is_none()
        );
        assert!(
            try_acquire(&limiter, Tenant::Workspace(2), 4)
                .await
                .is_some()
        );
    }

    #[tokio::test]
    async fn workspaces_together_cannot_take_the_operators_share() {
        let limiter = TenantLimiter::new(SHARES);
        let _first = try_acquire(&limiter, Tenant::Workspace(1), 4)
            .await
            .unwrap();
        let _second = try_acquire(&limiter, Tenant::Workspace(2), 4)
            .await
            .unwrap();

        assert!(try_acquire(&limiter, Tenant::Anonymous, 1).await.is_none());
        assert!(
            try_acquire(&limiter, Tenant::Operator, 1000)
                .await
                .is_some()
        );
    }

    #[tokio::test]
    async fn full_queue_rejects_without_waiting() {
        let limiter = TenantLimiter::new(SHARES);
        let _registrations: Vec<_> = (0..MAX_UNTRUSTED_REQUESTS)
            .map(|_| limiter.register(Tenant::Anonymous).unwrap())
            .collect();

        let result = limiter
            .acquire(Tenant::Anonymous, 1, Duration::from_hours(1))
            .await;

        assert!(matches!(result, Err(Error::Overloaded)));
    }

    #[tokio::test]
    async fn tenant_without_requests_has_no_entry() {
        let limiter = TenantLimiter::new(SHARES);
        let permit = try_acquire(&limiter, Tenant::Anonymous, 1).await;
        try_acquire(&limiter, Tenant::Anonymous, 1).await;

        drop(permit);

        assert!(limiter.queues.lock().unwrap().is_empty());
    }
}
