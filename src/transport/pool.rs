//! A bounded pool of idle connections.
//!
//! hyper-util's pool opens a connection whenever none is idle, even while others are being opened.
//! A burst then costs a receiver many more handshakes than there are attempts in flight.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::Uri;
use hyper::http::uri::{Authority, Scheme};

/// The sum of these two is below the 5 s after which Node.js and Apache close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_millis(3500);
const EXPIRY_INTERVAL: Duration = Duration::from_millis(500);

/// The scheme, host and port that a connection serves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Origin(Scheme, Authority);

/// Idle connections by origin.
pub struct Pool<Connection> {
    /// Each list is ordered from the longest idle to the most recently used.
    idle: HashMap<Origin, Vec<IdleConnection<Connection>>>,
    remaining_capacity: usize,
}

struct IdleConnection<Connection> {
    connection: Connection,
    expires_at: Instant,
}

impl Origin {
    /// Returns the origin of an absolute URI.
    pub fn from_uri(uri: &Uri) -> Self {
        let scheme = uri.scheme().expect("a destination has a scheme");
        let authority = uri.authority().expect("a destination has a host");
        Self(scheme.clone(), authority.clone())
    }
}

impl<Connection: Send + 'static> Pool<Connection> {
    /// Creates a pool, and spawns a task that closes its expired connections until it is dropped.
    pub fn start(capacity: usize) -> Arc<Mutex<Self>> {
        let pool = Arc::new(Mutex::new(Self::new(capacity)));
        let weak_pool = Arc::downgrade(&pool);
        tokio::spawn(async move {
            while let Some(pool) = weak_pool.upgrade() {
                pool.lock().unwrap().remove_expired(Instant::now());
                tokio::time::sleep(EXPIRY_INTERVAL).await;
            }
        });
        pool
    }

    fn new(capacity: usize) -> Self {
        Self {
            idle: HashMap::new(),
            remaining_capacity: capacity,
        }
    }

    /// Takes the most recently used connection, so that surplus ones expire.
    pub fn take(&mut self, origin: &Origin) -> Option<Connection> {
        let idle = self.idle.get_mut(origin)?.pop()?;
        self.remaining_capacity += 1;
        Some(idle.connection)
    }

    /// Adds a connection, or drops it if the pool is full.
    pub fn insert(&mut self, origin: Origin, connection: Connection, now: Instant) {
        if self.remaining_capacity == 0 {
            return;
        }
        self.remaining_capacity -= 1;
        self.idle.entry(origin).or_default().push(IdleConnection {
            connection,
            expires_at: now + IDLE_TIMEOUT,
        });
    }

    fn remove_expired(&mut self, now: Instant) {
        self.idle.retain(|_, connections| {
            let expired = connections.extract_if(.., |idle| idle.expires_at <= now);
            self.remaining_capacity += expired.count();
            !connections.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_origin(uri: &'static str) -> Origin {
        Origin::from_uri(&Uri::from_static(uri))
    }

    /// Returns a pool of capacity 2 into which the connections 1, 2 and 3 were inserted at `now`.
    fn create_full_pool(origin: &Origin, now: Instant) -> Pool<u32> {
        let mut pool = Pool::new(2);
        for connection in 1..=3 {
            pool.insert(origin.clone(), connection, now);
        }
        pool
    }

    #[test]
    fn take_returns_the_newest_connection_within_capacity() {
        let origin = parse_origin("https://example.com");
        let mut pool = create_full_pool(&origin, Instant::now());

        assert_eq!(pool.take(&origin), Some(2));
    }

    #[test]
    fn connections_are_not_shared_between_origins() {
        let mut pool = create_full_pool(&parse_origin("https://example.com"), Instant::now());

        assert_eq!(pool.take(&parse_origin("https://example.com:8443")), None);
    }

    #[test]
    fn expiry_removes_connections_and_restores_capacity() {
        let origin = parse_origin("https://example.com");
        let now = Instant::now();
        let mut pool = create_full_pool(&origin, now);
        pool.take(&origin);

        pool.remove_expired(now + IDLE_TIMEOUT);

        assert_eq!(pool.take(&origin), None);
        assert_eq!(pool.remaining_capacity, 2);
        assert!(pool.idle.is_empty());
    }
}
