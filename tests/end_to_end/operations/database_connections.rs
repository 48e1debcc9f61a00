//! Connecting to Postgres with TLS, and through PgBouncer.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;
use std::process::Stdio;

use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::support::{
    Database, MockReceiver, Postgres, Server, assert_contains, create_temp_dir, get_path_str,
    wait_until,
};

/// A child process that listens on a loopback port. It is killed on drop.
struct Listener {
    port: u16,
    _process: Child,
}

impl Listener {
    /// Runs `program` as the owner of `directory`, because neither Postgres nor PgBouncer runs as
    /// root, and waits until it listens on `port`.
    async fn start(program: &str, arguments: &[&str], directory: &Path, port: u16) -> Self {
        let owner = fs::metadata(directory).unwrap();
        let process = Command::new(program)
            .args(arguments)
            .current_dir(directory)
            .uid(owner.uid())
            .gid(owner.gid())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        wait_until(&format!("{program} to listen"), async || {
            TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
        .await;
        Self {
            port,
            _process: process,
        }
    }
}

fn find_free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// Writes a file that only the owner of `directory` can read.
fn write_private_file(directory: &Path, name: &str, contents: &str) {
    let owner = fs::metadata(directory).unwrap();
    let path = directory.join(name);
    fs::write(&path, contents).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
}

/// Restarts `postgres` on a TCP port that accepts only TLS, with a certificate for `localhost` in
/// its `server.crt`.
async fn restart_with_tls(postgres: &mut Postgres) -> Listener {
    postgres.stop().await;
    let directory = postgres.cluster_path();
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    write_private_file(&directory, "server.crt", &identity.cert.pem());
    write_private_file(
        &directory,
        "server.key",
        &identity.signing_key.serialize_pem(),
    );
    write_private_file(
        &directory,
        "pg_hba.conf",
        "hostssl all all 127.0.0.1/32 trust",
    );

    let command_line = fs::read_to_string(directory.join("postmaster.opts")).unwrap();
    let (program, _) = command_line.split_once(" \"").unwrap();
    let port = find_free_port();
    let arguments = format!("-D . -h 127.0.0.1 -p {port} -c ssl=on -c unix_socket_directories=");
    let arguments: Vec<_> = arguments.split(' ').collect();
    let listener = Listener::start(program, &arguments, &directory, port).await;
    wait_until("Postgres to be ready", async || {
        fs::read_to_string(directory.join("postmaster.pid"))
            .unwrap()
            .contains("ready")
    })
    .await;
    listener
}

async fn start_pgbouncer(postgres: &Postgres) -> Listener {
    let directory = postgres.cluster_path();
    let socket_path = postgres.socket_path();
    let socket_directory = socket_path.parent().unwrap().display();
    let port = find_free_port();
    let settings = format!(
        "[databases]\n* = host={socket_directory} user=hookyard\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = any\npool_mode = session\ndefault_pool_size = 40\n"
    );
    write_private_file(&directory, "pgbouncer.ini", &settings);
    // Debian installs it in a directory that is not on every user's PATH.
    let program = which::which("pgbouncer").unwrap_or("/usr/sbin/pgbouncer".into());
    Listener::start(
        program.to_str().unwrap(),
        &["pgbouncer.ini"],
        &directory,
        port,
    )
    .await
}

async fn assert_delivers(server: &Server) {
    let workspace = server.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    let event_ids = workspace.publish_events(20).await;

    receiver.wait_for_requests(20).await;
    assert_eq!(receiver.get_distinct_event_ids(), event_ids);
}

#[tokio::test]
async fn tls_connection_works_in_each_mode_that_the_certificate_satisfies() {
    let mut postgres = Postgres::start_dedicated().await;
    let Listener { port, _process } = restart_with_tls(&mut postgres).await;
    let certificate_path = postgres.cluster_path().join("server.crt");
    let certificate = certificate_path.display();

    for (host, parameters) in [
        (
            "localhost",
            format!("sslmode=verify-full&sslrootcert={certificate}"),
        ),
        (
            "localhost",
            format!("sslmode=require&sslrootcert={certificate}"),
        ),
        ("127.0.0.1", "sslmode=require".into()),
    ] {
        let url = format!("postgres://hookyard@{host}:{port}/postgres?{parameters}");
        let mut server = Server::start(&[("DATABASE_URL", &url)]).await;

        assert_delivers(&server).await;
        server.stop(nix::sys::signal::Signal::SIGTERM).await;
    }
}

#[tokio::test]
async fn tls_connection_fails_if_the_certificate_cannot_be_verified() {
    let mut postgres = Postgres::start_dedicated().await;
    let Listener { port, _process } = restart_with_tls(&mut postgres).await;
    let certificate_path = postgres.cluster_path().join("server.crt");
    let certificate = certificate_path.display();
    let directory = create_temp_dir();
    let unrelated = format!("{}/unrelated.pem", get_path_str(&directory));
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    fs::write(&unrelated, identity.cert.pem()).unwrap();

    for (host, parameters) in [
        (
            "localhost",
            format!("sslmode=require&sslrootcert={unrelated}"),
        ),
        ("localhost", "sslrootcert=system".into()),
        (
            "127.0.0.1",
            format!("sslmode=verify-full&sslrootcert={certificate}"),
        ),
    ] {
        let url = format!("postgres://hookyard@{host}:{port}/postgres?{parameters}");

        let stderr = Server::expect_startup_error(&[("DATABASE_URL", &url)]).await;

        assert_contains(&stderr, "invalid peer certificate");
    }
}

#[tokio::test]
async fn server_works_through_pgbouncer_in_session_mode() {
    let postgres = Postgres::start_dedicated().await;
    let pgbouncer = start_pgbouncer(&postgres).await;
    let database: Database = Database::create_in(&postgres)
        .await
        .connect_through(pgbouncer.port);

    let server = Server::start_with_database(&database, &[]).await;

    assert_delivers(&server).await;
}
