//! Starts a server's components, and shuts them down in an order that loses nothing.

mod allocator;
mod open_files;
mod pools;
mod services;
mod storage;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use secrecy::SecretString;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::open_files::OpenFileBudget;
use self::pools::Pools;
use self::services::Services;
use self::storage::Storage;
use crate::api::App;
use crate::api::http::{self, HttpConfig, HttpServer};
use crate::api::portal::{self, PortalConfig};
use crate::background::run_job;
use crate::catalog::{self, Definition};
use crate::config::Config;
use crate::data_directory::{DataDirectory, URL_FILE};
use crate::database;
use crate::endpoints::address_policy::AddressPolicy;
use crate::error::Error;
use crate::maintenance;
use crate::redelivery::ReplayJob;
use crate::transport::{Transport, TransportConfig};
use crate::worker::{self, Worker, WorkerConfig};
use crate::workflows::RunProcessor;

/// How long shutdown waits for requests to finish, and again for the last attempts to be recorded.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Serve,
    /// Listens on loopback only, allows deliveries to loopback, and serves GraphiQL.
    Dev,
}

/// A server that is about to accept requests.
pub struct ReadyServer<'a> {
    pub app: &'a App,
    pub operator_token: &'a SecretString,
    /// `None` if the database is external.
    pub data_directory: Option<&'a DataDirectory>,
}

/// The parts of a server that are created before the database is opened, so that an invalid setting
/// is reported before anything is stored.
struct Server {
    config: Config,
    mode: Mode,
    listener: TcpListener,
    address_policy: Arc<AddressPolicy>,
    transport: Transport,
    open_files: OpenFileBudget,
    initial_catalog: Option<Vec<Definition>>,
}

/// Runs a server until SIGTERM or SIGINT. `on_ready` runs before the first request is accepted.
pub async fn run(
    config: Config,
    mode: Mode,
    on_ready: impl AsyncFnOnce(ReadyServer) -> Result<()>,
) -> Result<()> {
    let server = Server::prepare(config, mode).await?;
    let storage = Storage::open(&server.config).await?;
    let result = server.serve(&storage, on_ready).await;
    storage.close().await;
    result
}

impl Server {
    async fn prepare(config: Config, mode: Mode) -> Result<Self> {
        let listener = bind_listener(&config.listen, mode).await?;
        let address_policy = Arc::new(AddressPolicy {
            allowed_networks: config.allow_networks.clone(),
            allows_loopback: mode == Mode::Dev,
        });
        let open_files = OpenFileBudget::raise_limit()?;
        let transport_config = TransportConfig {
            brand: config.brand.to_header_word(),
            dns_servers: config.dns_servers.clone(),
            default_body_signature: config.body_signature,
            default_timeout: config.timeout,
            ca_file: config.ca_file.clone(),
            max_idle_connections: open_files.idle_receiver_connections,
        };
        let transport = Transport::new(&transport_config, address_policy.clone())?;

        let mut initial_catalog = None;
        if let Some(source) = config.catalog.clone() {
            // Validating schemas needs the large stack that the runtime's threads have.
            let load = tokio::task::spawn_blocking(move || catalog::source::load(&source));
            initial_catalog = Some(load.await?.context("HOOKYARD_CATALOG")?);
        }
        Ok(Self {
            config,
            mode,
            listener,
            address_policy,
            transport,
            open_files,
            initial_catalog,
        })
    }

    /// Migrates the database, creates the components, and runs them until shutdown.
    async fn serve(
        self,
        storage: &Storage,
        on_ready: impl AsyncFnOnce(ReadyServer) -> Result<()>,
    ) -> Result<()> {
        let config = &self.config;
        let address = self.listener.local_addr()?;
        let local_url = format_local_url(address);
        let partitions = database::migrate(&storage.connect_options).await?;
        let pools = Pools::start(storage.connect_options.clone(), &partitions);
        let services = Services::start(
            config,
            storage,
            &pools,
            self.address_policy,
            self.initial_catalog.as_deref(),
            &local_url,
        )
        .await?;
        drop(self.initial_catalog);
        let app = services.app;

        let worker = Worker {
            config: WorkerConfig {
                default_retry_schedule: config.retry_schedule.clone(),
                disable_after: config.disable_after,
                max_sockets: self.open_files.attempt_sockets,
            },
            database: pools.worker.clone(),
            vault: app.vault.clone(),
            catalog: app.catalog.clone(),
            transport: self.transport,
            notification_receiver: services.notification_receiver,
            prefetch_receiver: services.prefetch_receiver,
        };
        let data_directory = storage.data_directory();
        if let Some(data_directory) = data_directory {
            worker::delete_all_leases(&worker.database.pool())
                .await
                .map_err(Error::into_cause)?;
            data_directory.write(URL_FILE, &local_url)?;
        }
        let http_server = HttpServer {
            listener: self.listener,
            router: build_router(&app, config, self.mode)?,
            idle_timeout: config.idle_timeout,
            max_connections: self.open_files.client_connections,
        };

        let shutdown_signal = listen_for_shutdown()?;
        tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");
        on_ready(ReadyServer {
            app: &app,
            operator_token: &storage.operator_token,
            data_directory,
        })
        .await?;

        let jobs = run_background_jobs(&app, &pools, config.retention);
        Box::pin(run_until_shutdown(
            http_server,
            worker,
            jobs,
            shutdown_signal,
        ))
        .await
    }
}

/// Runs the components until `shutdown_signal`. Then stops the jobs, the HTTP server and the worker,
/// in that order, because a request can still queue work for the worker.
async fn run_until_shutdown(
    http_server: HttpServer,
    worker: Worker,
    jobs: impl Future<Output = ()>,
    shutdown_signal: impl Future<Output = ()>,
) -> Result<()> {
    let drain = CancellationToken::new();
    let stop_worker = CancellationToken::new();
    let worker_timeout = worker.transport.max_timeout() + SHUTDOWN_TIMEOUT;
    let http_task = tokio::spawn(http_server.serve(drain.clone()));
    let mut worker_task = tokio::spawn(worker.run(drain.clone(), stop_worker.clone()));

    tokio::select! {
        () = shutdown_signal => tracing::info!("stopping: finishing requests and attempts in flight"),
        () = jobs => {}
        _ = &mut worker_task => bail!("the delivery worker stopped unexpectedly"),
    }

    drain.cancel();
    if timeout(SHUTDOWN_TIMEOUT, http_task).await.is_err() {
        tracing::warn!("some requests did not finish before the shutdown timeout");
    }
    stop_worker.cancel();
    if timeout(worker_timeout, worker_task).await.is_err() {
        tracing::warn!("some attempts were not recorded, and will be repeated");
    }
    tracing::info!("stopped");
    Ok(())
}

/// Runs the jobs outside the worker until the future is dropped.
async fn run_background_jobs(app: &App, pools: &Pools, retention: Duration) {
    let run_processor = RunProcessor::new(
        app.workflows.clone(),
        pools.runs.clone(),
        app.compute.clone(),
    );
    let replay_job = ReplayJob {
        redelivery: app.redelivery.clone(),
        database: pools.maintenance.clone(),
    };
    tokio::join!(
        maintenance::run(&pools.maintenance, retention),
        run_job(run_processor, &pools.monitor),
        run_job(replay_job, &pools.monitor),
        allocator::release_free_memory(),
    );
}

async fn bind_listener(address: &str, mode: Mode) -> Result<TcpListener> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} (HOOKYARD_LISTEN)"))?;
    ensure!(
        mode == Mode::Serve || listener.local_addr()?.ip().is_loopback(),
        "`hookyard dev` listens on loopback only. Use `hookyard serve` for {address}"
    );
    Ok(listener)
}

fn build_router(app: &Arc<App>, config: &Config, mode: Mode) -> Result<axum::Router> {
    let portal_config = PortalConfig {
        brand: config.brand.title.clone(),
        frame_ancestors: config.frame_ancestors.clone(),
    };
    let http_config = HttpConfig {
        introspection: config.introspection,
        graphiql: mode == Mode::Dev,
        brand: config.brand.to_header_word(),
    };
    let portal_router = portal::build_router(app.clone(), &portal_config)?;
    Ok(http::build_router(app.clone(), http_config, portal_router))
}

/// Returns the URL at which a client on this machine reaches `address`.
fn format_local_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

/// Installs the signal handlers, and returns a future that completes on SIGTERM or SIGINT.
pub fn listen_for_shutdown() -> Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
