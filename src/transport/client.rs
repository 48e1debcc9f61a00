//! Opens and reuses HTTP/1.1 connections to receivers.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::{Request, Response, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use rustls::ClientConfig;
use tokio::sync::oneshot;
use tower::{BoxError, ServiceExt};

use super::classify::classify_error;
use super::pool::{Origin, Pool};
use super::resolver::PolicyResolver;
use super::{TransportConfig, tls};
use crate::deliveries::Failure;
use crate::endpoints::address_policy::AddressPolicy;

const MAX_RESPONSE_HEAD_BYTES: usize = 64 << 10;
const MAX_RESPONSE_HEADERS: usize = 500;
/// A receiver can respond before it has read the request. After its [`Connection`] is dropped, the
/// socket stays open for this long to finish sending.
const LINGER_TIMEOUT: Duration = Duration::from_secs(10);

/// A connector with a pool of idle connections.
pub struct HttpClient {
    tcp_connector: HttpConnector<PolicyResolver>,
    tls_config: Arc<ClientConfig>,
    pool: Arc<Mutex<Pool<Connection>>>,
}

/// Whether a request can use an idle connection from the pool.
#[derive(Clone, Copy, PartialEq)]
pub enum ConnectionReuse {
    Allowed,
    Forbidden,
}

/// An open connection, which one attempt uses at a time.
pub struct Connection {
    origin: Origin,
    sender: http1::SendRequest<Full<Bytes>>,
    is_reused: bool,
    /// Dropping it starts the [`LINGER_TIMEOUT`].
    _drop_signal: oneshot::Sender<()>,
}

impl HttpClient {
    pub fn new(
        config: &TransportConfig,
        address_policy: Arc<AddressPolicy>,
    ) -> anyhow::Result<Self> {
        let resolver = PolicyResolver::new(&config.dns_servers, address_policy)?;
        let mut tcp_connector = HttpConnector::new_with_resolver(resolver);
        tcp_connector.enforce_http(false);
        tcp_connector.set_nodelay(true);
        Ok(Self {
            tcp_connector,
            tls_config: Arc::new(tls::build_client_config(config.ca_file.as_deref())?),
            pool: Pool::start(config.max_idle_connections),
        })
    }

    /// Returns an idle connection to the origin of `uri`, or opens a new one.
    ///
    /// `timeout` is divided among the host's addresses, so a dead one leaves time for the next.
    pub async fn connect(
        &self,
        uri: &Uri,
        reuse: ConnectionReuse,
        timeout: Duration,
    ) -> Result<Connection, Failure> {
        let origin = Origin::from_uri(uri);
        if reuse == ConnectionReuse::Allowed {
            while let Some(mut connection) = self.take_idle(&origin) {
                if connection.sender.ready().await.is_ok() {
                    return Ok(connection);
                }
            }
        }
        // Boxed, so that only the attempts that open a connection allocate this large future.
        Box::pin(self.open_connection(uri, origin, timeout))
            .await
            .map_err(|error| classify_error(&*error).unwrap_or(Failure::ConnectionFailed))
    }

    /// Returns a connection to the pool, unless it is closed.
    pub fn release(&self, mut connection: Connection) {
        if connection.sender.is_closed() {
            return;
        }
        connection.is_reused = true;
        let origin = connection.origin.clone();
        let mut pool = self.pool.lock().unwrap();
        pool.insert(origin, connection, Instant::now());
    }

    fn take_idle(&self, origin: &Origin) -> Option<Connection> {
        self.pool.lock().unwrap().take(origin)
    }

    async fn open_connection(
        &self,
        uri: &Uri,
        origin: Origin,
        timeout: Duration,
    ) -> Result<Connection, BoxError> {
        let mut tcp_connector = self.tcp_connector.clone();
        tcp_connector.set_connect_timeout(Some(timeout));
        let connector = HttpsConnector::from((tcp_connector, self.tls_config.clone()));
        let stream = connector.oneshot(uri.clone()).await?;
        // A malformed header must not turn a 2xx into a failure, which would repeat the delivery.
        let (sender, io_task) = http1::Builder::new()
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .max_headers(MAX_RESPONSE_HEADERS)
            .max_buf_size(MAX_RESPONSE_HEAD_BYTES)
            .handshake(stream)
            .await?;

        let (drop_signal, dropped) = oneshot::channel();
        let linger = async {
            let _ = dropped.await;
            tokio::time::sleep(LINGER_TIMEOUT).await;
        };
        tokio::spawn(async {
            tokio::select! {
                _ = io_task => {}
                () = linger => {}
            }
        });
        Ok(Connection {
            origin,
            sender,
            is_reused: false,
            _drop_signal: drop_signal,
        })
    }
}

impl Connection {
    /// Sends `request`, and waits for the head of the response.
    pub async fn send(
        &mut self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Failure> {
        self.sender.send_request(request).await.map_err(|error| {
            match classify_error(&error).unwrap_or(Failure::ConnectionClosed) {
                Failure::ConnectionClosed if self.is_reused => Failure::StaleConnection,
                failure => failure,
            }
        })
    }
}
