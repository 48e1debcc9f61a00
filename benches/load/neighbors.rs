//! Measures one workspace's latency while another tenant loads the server as hard as it can.

use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};

use crate::environment::Environment;
use crate::print_result;
use crate::support::{
    Client, DnsReply, Server, Workflow, build_definition, build_workspace_query, start_dns_server,
};
use crate::workload::{BASELINE, Workload, measure_workload};

/// The load of the workspace whose latency is measured.
const QUIET_WORKLOAD: Workload = Workload {
    event_count: 2000,
    workspace_count: 1,
    requests_per_second: Some(200),
    ..BASELINE
};

/// 32 MiB of spaces, compressed with Brotli's largest standard window.
const BROTLI_BOMB_HEX: &str = "cfffff7f002440e2b14072effff3ffff1f8004401c1680eefd3f";

/// The other tenant's clients. They have their own thread, so they do not delay the measurement.
struct Noise(Option<Runtime>);

impl Noise {
    fn new() -> Self {
        let mut builder = Builder::new_multi_thread();
        Self(Some(
            builder.worker_threads(1).enable_all().build().unwrap(),
        ))
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.as_ref().unwrap().spawn(task);
    }

    /// Repeats `request` on each of `client_count` connections, whatever the response.
    fn repeat_request(&self, client_count: usize, request: RequestBuilder) {
        let request = request.build().unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        for _ in 0..client_count {
            let client = client.clone();
            let request = request.try_clone().unwrap();
            self.spawn(async move {
                loop {
                    if let Ok(response) = client.execute(request.try_clone().unwrap()).await {
                        let _ = response.bytes().await;
                    }
                }
            });
        }
    }

    /// Opens `count` connections that each send `bytes`, and then stay open.
    fn hold_connections(&self, server: &Server, count: usize, bytes: &Bytes) {
        let address = server.anonymous.base_url().replace("http://", "");
        for _ in 0..count {
            let address = address.clone();
            let bytes = bytes.clone();
            self.spawn(async move {
                if let Ok(mut stream) = TcpStream::connect(address).await {
                    let _ = stream.write_all(&bytes).await;
                    std::future::pending::<()>().await;
                }
            });
        }
    }
}

impl Drop for Noise {
    fn drop(&mut self) {
        self.0.take().unwrap().shutdown_background();
    }
}

/// Runs the `neighbors` group.
pub async fn run_cases() {
    run_case("nothing", async |_, _| {}).await;
    run_case(
        "workflow runs with a 30,000-option body type",
        start_costly_runs,
    )
    .await;
    run_case(
        "16 anonymous clients, repeated introspection fields",
        start_repeated_fields,
    )
    .await;
    run_case(
        "16 anonymous clients, aliased introspection",
        start_aliased_introspection,
    )
    .await;
    run_case(
        "16 clients querying 2,400 workflow versions",
        start_version_queries,
    )
    .await;
    run_case("64 publishers of 16 MiB", start_large_publishes).await;
    run_case(
        "2,000 unfinished anonymous uploads",
        start_unfinished_uploads,
    )
    .await;
    run_case(
        "16 clients sending Brotli and zstd bombs",
        start_compression_bombs,
    )
    .await;
    run_unresponsive_dns_case().await;
    run_low_file_limit_case().await;
}

async fn run_case(label: &str, start_noise: impl AsyncFnOnce(&Server, &Noise)) {
    let environment = Environment::start().await;
    let noise = Noise::new();
    start_noise(&environment.server, &noise).await;
    measure_latency(label, &environment).await;
}

async fn measure_latency(label: &str, environment: &Environment) {
    // Let the noise reach its full level.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let latency = measure_workload(environment, QUIET_WORKLOAD).await;
    let memory = environment.format_peak_memory();
    print_result(
        &format!("latency beside {label}"),
        format!("{latency}, {memory}"),
    );
}

fn build_query_request(client: &Client, query: &str) -> RequestBuilder {
    let request = client.build_request(Method::POST, "/graphql");
    request.json(&json!({ "query": query }))
}

async fn create_unlimited_workflow(server: &Server, body_type: Value) -> Workflow {
    let fields = json!({ "bodyType": body_type, "requestsPerMinute": 1_000_000 });
    server
        .create_workspace()
        .await
        .create_live_workflow(fields)
        .await
}

async fn start_costly_runs(server: &Server, noise: &Noise) {
    let options: Vec<_> = (0..30_000).map(|index| format!("{index:04x}")).collect();
    let body_type = json!({ "kind": "LIST", "items": { "kind": "ENUM", "options": options } });
    let workflow = create_unlimited_workflow(server, body_type).await;
    let body = json!(vec![0; 100]).to_string();
    noise.repeat_request(32, workflow.build_trigger_request(body));
}

async fn start_repeated_fields(server: &Server, noise: &Noise) {
    let fields = "description ".repeat(2400);
    let query = format!("{{ __schema {{ types {{ fields {{ {fields} }} }} }} }}");
    noise.repeat_request(16, build_query_request(&server.anonymous, &query));
}

async fn start_aliased_introspection(server: &Server, noise: &Noise) {
    let aliases: Vec<_> = (0..40)
        .map(|index| format!("d{index}: description"))
        .collect();
    let query = format!(
        "{{ __schema {{ types {{ fields {{ {} }} }} }} }}",
        aliases.join(" ")
    );
    server.anonymous.expect_data(&query, json!({})).await;
    noise.repeat_request(16, build_query_request(&server.anonymous, &query));
}

async fn start_version_queries(server: &Server, noise: &Noise) {
    let workspace = server.create_workspace().await;
    for _ in 0..100 {
        Workflow::create(&workspace.admin, json!({})).await;
    }
    let aliases: Vec<_> = (0..24)
        .map(|index| format!("v{index}: version(number: 1) {{ number }}"))
        .collect();
    let selection = format!(
        "workflows(limit: 100) {{ data {{ {} }} }}",
        aliases.join(" ")
    );
    let query = build_workspace_query(&selection);
    noise.repeat_request(16, build_query_request(&workspace.admin, &query));
}

async fn start_large_publishes(server: &Server, noise: &Noise) {
    let operator = &server.operator;
    operator
        .register_event_type(&build_definition("large", "1", json!({})))
        .await;
    let workspace = server.create_workspace().await;
    let payload = "a".repeat(1_040_000);
    let event = json!({ "workspaceId": workspace.id, "eventType": "large", "payload": payload });
    let request = operator.build_request(Method::POST, "/events");
    noise.repeat_request(64, request.json(&vec![event; 16]));
}

async fn start_unfinished_uploads(server: &Server, noise: &Noise) {
    let head = "POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Length: 262144\r\n\r\n";
    let request = format!("{head}{}", " ".repeat(262_000));
    noise.hold_connections(server, 2000, &request.into());
}

async fn start_compression_bombs(server: &Server, noise: &Noise) {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(27).unwrap();
    encoder.write_all(&vec![b' '; 200 << 20]).unwrap();
    let workflow = create_unlimited_workflow(server, Value::Null).await;
    for (encoding, body) in [
        ("br", hex::decode(BROTLI_BOMB_HEX).unwrap()),
        ("zstd", encoder.finish().unwrap()),
    ] {
        let request = workflow.build_trigger_request(body);
        noise.repeat_request(8, request.header("content-encoding", encoding));
    }
}

/// The quiet workspace's receiver has a host name here, so that it needs the resolver too.
async fn run_unresponsive_dns_case() {
    let dns_server = start_dns_server(|label| match label {
        "receiver" => DnsReply::Addresses(vec![Ipv4Addr::LOCALHOST]),
        _ => DnsReply::Silence,
    })
    .await;
    let mut environment = Environment::start().await;
    let env_vars = [("HOOKYARD_DNS_SERVERS", dns_server.as_str())];
    environment.stop_server().await;
    environment.server.restart(&env_vars).await;
    environment.receiver_host = "receiver.test";

    let workspace = environment.server.create_workspace().await;
    for index in 0..1100 {
        workspace
            .create_endpoint(&format!("https://slow{index}.test"))
            .await;
    }
    workspace.publish_events(10).await;
    measure_latency("1,100 endpoints whose names never resolve", &environment).await;
}

async fn run_low_file_limit_case() {
    let mut environment = Environment::start().await;
    environment.stop_server().await;
    environment.server = Server::start_with_file_limit(&environment.database, 1024).await;
    // Its connections stay in the listen backlog, so they never get a response.
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let unresponsive_url = format!("https://{}", listener.local_addr().unwrap());
    for _ in 0..10 {
        let workspace = environment.server.create_workspace().await;
        for _ in 0..200 {
            workspace.create_endpoint(&unresponsive_url).await;
        }
        workspace.publish_events(10).await;
    }
    let noise = Noise::new();
    noise.hold_connections(&environment.server, 256, &Bytes::new());

    let label = "2,000 unresponsive endpoints and 256 idle connections, with 1,024 open files";
    measure_latency(label, &environment).await;
}
