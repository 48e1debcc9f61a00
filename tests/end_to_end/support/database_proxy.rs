//! A TCP proxy in front of a test's Postgres, which injects network faults.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio_util::sync::CancellationToken;

use super::Postgres;

/// Forwards loopback connections to the Unix socket of a Postgres.
pub struct DatabaseProxy {
    pub port: u16,
    route: Arc<Mutex<Route>>,
}

/// What applies to new connections.
#[derive(Clone)]
struct Route {
    socket_path: PathBuf,
    silence: CancellationToken,
}

impl DatabaseProxy {
    pub async fn start(postgres: &Postgres) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let route = Arc::new(Mutex::new(Route {
            socket_path: postgres.socket_path(),
            silence: CancellationToken::new(),
        }));
        let shared_route = route.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let route = shared_route.lock().unwrap().clone();
                tokio::spawn(forward_connection(client, route));
            }
        });
        Self { port, route }
    }

    /// Sends new connections to `postgres`. Open connections stay where they are.
    pub fn redirect(&self, postgres: &Postgres) {
        self.route.lock().unwrap().socket_path = postgres.socket_path();
    }

    /// Stops forwarding on the open connections, without closing either end. New ones still work.
    pub fn silence_open_connections(&self) {
        std::mem::take(&mut self.route.lock().unwrap().silence).cancel();
    }
}

async fn forward_connection(mut client: TcpStream, route: Route) {
    let Ok(mut upstream) = UnixStream::connect(&route.socket_path).await else {
        return;
    };
    client.set_nodelay(true).unwrap();
    let forward = copy_bidirectional(&mut client, &mut upstream);
    if route.silence.run_until_cancelled(forward).await.is_none() {
        // Discard what the client sends, until it gives up and closes the connection.
        let _ = tokio::io::copy(&mut client, &mut tokio::io::sink()).await;
    }
}
