//! The server's settings. Each is both a flag and an environment variable.
//!
//! Only `server` and `cli` read [`Config`]. Every component takes its own configuration struct.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction;
use clap::builder::BoolishValueParser;
use ipnet::IpNet;
use secrecy::SecretString;
use tracing::level_filters::LevelFilter;
use url::Url;

use crate::duration::{DurationError, parse_duration, parse_retry_schedule};
use crate::telemetry::logging::LogFormat;
use crate::validation::validate_identifier;

const MAX_ATTEMPT_TIMEOUT: Duration = Duration::from_mins(5);
/// 100 years, which keeps date arithmetic from overflowing.
const MAX_DURATION: Duration = Duration::from_hours(36_525 * 24);
const MAX_BRAND_CHARS: usize = 64;
const DNS_PORT: u16 = 53;

/// One comma-separated value. clap would treat a field declared as `Vec` as a repeatable flag.
type List<T> = Vec<T>;

// The doc comments on the fields are the `--help` text. Secrets are validated after parsing,
// because clap prints a value that it rejects.
#[derive(clap::Args)]
pub struct Config {
    /// URL of Postgres 15 or later. If it is not set, an embedded Postgres runs in the data directory
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<SecretString>,

    /// Directory for the embedded Postgres and its generated master key and operator token
    #[arg(long, env = "HOOKYARD_DATA_DIR", value_name = "DIRECTORY")]
    pub data_dir: Option<PathBuf>,

    /// Address and port to listen on
    #[arg(long, env = "HOOKYARD_LISTEN", value_name = "ADDRESS")]
    #[arg(default_value = "127.0.0.1:8080")]
    pub listen: String,

    /// Base URL of portal links and trigger URLs [default: derived from the listen address]
    #[arg(long, env = "HOOKYARD_PUBLIC_URL", value_name = "URL", value_parser = parse_http_url)]
    pub public_url: Option<Url>,

    /// Key that encrypts stored secrets, at least 32 characters [default: generated for the embedded Postgres]
    #[arg(long, env = "HOOKYARD_MASTER_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true)]
    pub master_key: Option<SecretString>,

    /// Previous master key. Set it once to switch to the key in HOOKYARD_MASTER_KEY
    #[arg(long, env = "HOOKYARD_OLD_MASTER_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true)]
    pub old_master_key: Option<SecretString>,

    /// Bearer token of the operator, at least 32 characters [default: generated for the embedded Postgres]
    #[arg(long, env = "HOOKYARD_OPERATOR_TOKEN", value_name = "TOKEN")]
    #[arg(hide_env_values = true)]
    pub operator_token: Option<SecretString>,

    /// Event types to load if the catalog has never had any: a directory, an OpenAPI document, or the built-in `filed` or `fillo`
    #[arg(long, env = "HOOKYARD_CATALOG", value_name = "NAME|PATH")]
    pub catalog: Option<String>,

    /// Comma-separated private CIDR ranges that endpoints are allowed to use
    #[arg(long, env = "HOOKYARD_ALLOW_NETWORKS", value_name = "RANGES")]
    #[arg(value_parser = parse_networks, default_value = "", hide_default_value = true)]
    pub allow_networks: List<IpNet>,

    /// Comma-separated DNS servers that resolve the hosts of endpoints, each an IP address with an optional port [default: those in /etc/resolv.conf]
    #[arg(long, env = "HOOKYARD_DNS_SERVERS", value_name = "ADDRESSES")]
    #[arg(value_parser = parse_dns_servers, default_value = "", hide_default_value = true)]
    pub dns_servers: List<SocketAddr>,

    /// PEM file of additional root certificates for verifying receivers
    #[arg(long, env = "HOOKYARD_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,

    /// Comma-separated delays between attempts. Jitter adds up to 20% to each
    #[arg(long, env = "HOOKYARD_RETRY_SCHEDULE", value_name = "DURATIONS")]
    #[arg(value_parser = parse_default_retry_schedule)]
    #[arg(default_value = "5s,5m,30m,2h,5h,10h,14h,20h,24h")]
    pub retry_schedule: List<Duration>,

    /// Timeout of one attempt, from DNS lookup to the last byte of the response
    #[arg(long, env = "HOOKYARD_TIMEOUT", value_name = "DURATION")]
    #[arg(value_parser = |text: &str| parse_duration(text, MAX_ATTEMPT_TIMEOUT))]
    #[arg(default_value = "15s")]
    pub timeout: Duration,

    /// Disable an endpoint after all of its attempts have failed for this long
    #[arg(long, env = "HOOKYARD_DISABLE_AFTER", value_name = "DURATION")]
    #[arg(value_parser = parse_long_duration, default_value = "5d")]
    pub disable_after: Duration,

    /// Delete an event and its attempts this long after publishing, unless a delivery is still pending
    #[arg(long, env = "HOOKYARD_RETENTION", value_name = "DURATION")]
    #[arg(value_parser = parse_long_duration, default_value = "90d")]
    pub retention: Duration,

    /// Product name in the portal, and in the User-Agent and X-<Brand>-… headers, where each space becomes a hyphen
    #[arg(long, env = "HOOKYARD_BRAND", value_name = "NAME")]
    #[arg(value_parser = parse_brand, default_value = "Hookyard")]
    pub brand: Brand,

    /// Send X-<Brand>-Signature to endpoints that do not set bodySignature
    #[arg(long, env = "HOOKYARD_BODY_SIGNATURE", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "false", hide_possible_values = true)]
    pub body_signature: bool,

    /// Allow introspection queries and serve /schema.graphql
    #[arg(long, env = "HOOKYARD_INTROSPECTION", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(default_value = "true", hide_possible_values = true)]
    pub introspection: bool,

    /// Rate limit of one workspace token, in requests per minute on each server
    #[arg(
        long,
        env = "HOOKYARD_TOKEN_REQUESTS_PER_MINUTE",
        value_name = "NUMBER"
    )]
    #[arg(value_parser = clap::value_parser!(i32).range(1..), default_value_t = 30_000)]
    pub token_requests_per_minute: i32,

    /// Memory for the bodies of requests in progress, in MiB. Beyond it, callers wait briefly and then get 503
    #[arg(long, env = "HOOKYARD_BODY_MEMORY_MIB", value_name = "NUMBER")]
    #[arg(value_parser = clap::value_parser!(u32).range(32..=65_536), default_value_t = 64)]
    pub body_memory_mib: u32,

    /// Close a client connection that sends no request, or reads no response, for this long
    #[arg(long, env = "HOOKYARD_IDLE_TIMEOUT", value_name = "DURATION")]
    #[arg(value_parser = parse_long_duration, default_value = "75s")]
    pub idle_timeout: Duration,

    /// Comma-separated origins that are allowed to embed the portal in a frame
    #[arg(long, env = "HOOKYARD_FRAME_ANCESTORS", value_name = "ORIGINS")]
    #[arg(value_parser = parse_origins, default_value = "", hide_default_value = true)]
    pub frame_ancestors: List<String>,

    /// Log level: off, error, warn, info or debug
    #[arg(long, env = "HOOKYARD_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(default_value = "info")]
    pub log_level: LevelFilter,

    /// Log format [default: json for serve, text for dev]
    #[arg(long, env = "HOOKYARD_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
}

/// The product name that customers see.
#[derive(Clone)]
pub struct Brand {
    pub title: String,
}

impl Brand {
    /// Returns the name as it appears in HTTP headers.
    pub fn to_header_word(&self) -> String {
        self.title.replace(' ', "-")
    }
}

/// Parses an absolute `http` or `https` URL.
pub fn parse_http_url(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("expected a URL that starts with http:// or https://"),
    }
}

fn parse_long_duration(text: &str) -> Result<Duration, DurationError> {
    parse_duration(text, MAX_DURATION)
}

/// Rejects an empty schedule, so that an empty variable cannot turn off retries for all endpoints.
fn parse_default_retry_schedule(text: &str) -> Result<List<Duration>, DurationError> {
    let schedule = parse_retry_schedule(text)?;
    if schedule.is_empty() {
        return Err(DurationError::Syntax(text.to_owned()));
    }
    Ok(schedule)
}

fn parse_brand(text: &str) -> crate::error::Result<Brand> {
    let words: Vec<_> = text.split_whitespace().collect();
    let brand = Brand {
        title: words.join(" "),
    };
    validate_identifier("the brand", &brand.to_header_word(), MAX_BRAND_CHARS)?;
    Ok(brand)
}

fn parse_dns_servers(list: &str) -> Result<List<SocketAddr>, String> {
    let mut servers = Vec::new();
    for text in list
        .split(',')
        .map(str::trim)
        .filter(|text| !text.is_empty())
    {
        let server = match text.parse::<IpAddr>() {
            Ok(address) => SocketAddr::new(address, DNS_PORT),
            Err(_) => text.parse().map_err(|_| {
                format!("\"{text}\" is not an address such as 10.0.0.2 or 10.0.0.2:53")
            })?,
        };
        servers.push(server);
    }
    Ok(servers)
}

fn parse_networks(list: &str) -> Result<List<IpNet>, String> {
    list.split(',')
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .map(parse_network)
        .collect()
}

/// Parses a CIDR range or a single address.
fn parse_network(text: &str) -> Result<IpNet, String> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(address.into());
    }
    text.parse()
        .map_err(|_| format!("\"{text}\" is not a range such as 10.1.0.0/16"))
}

fn parse_origins(list: &str) -> Result<List<String>, String> {
    list.split([',', ' '])
        .filter(|text| !text.is_empty())
        .map(|text| {
            parse_origin(text).ok_or_else(|| {
                format!("\"{text}\" is not an origin such as https://app.example.com")
            })
        })
        .collect()
}

/// Accepts only a scheme, host and port, because the origin is written into a response header.
fn parse_origin(text: &str) -> Option<String> {
    let url = parse_http_url(text).ok()?;
    let origin = url.origin().ascii_serialization();
    let is_header_safe = origin
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b":/.-*".contains(&byte));
    (url.path() == "/" && is_header_safe).then_some(origin)
}
