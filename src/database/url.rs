//! Parses `DATABASE_URL`.
//!
//! sqlx ignores a parameter that it does not know, and reads some differently from libpq. Either
//! could silently weaken the connection's security, so each parameter is checked here first.

use anyhow::{Context, Result, bail, ensure};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

/// The parameters that sqlx applies as libpq does, and sqlx's own aliases.
const SUPPORTED_PARAMETERS: [&str; 15] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "sslmode",
    "sslcert",
    "sslkey",
    "ssl-mode",
    "ssl-cert",
    "ssl-key",
    "statement-cache-capacity",
];
const ROOT_CERTIFICATE_PARAMETERS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];

/// Parses a libpq connection URL. An error names the parameter, and never quotes a password.
pub fn parse_database_url(text: &str) -> Result<PgConnectOptions> {
    ensure!(
        text.starts_with("postgres://") || text.starts_with("postgresql://"),
        "DATABASE_URL must look like postgres://user:password@host:5432/database"
    );
    ensure!(
        !has_several_hosts(text),
        "DATABASE_URL must have one host. For failover, use a name or a proxy that follows the \
         primary"
    );
    let mut url = Url::parse(text).context("DATABASE_URL is not valid")?;

    let mut parameters = Vec::new();
    let mut root_certificate = std::env::var("PGSSLROOTCERT").ok();
    let mut has_ssl_mode = std::env::var_os("PGSSLMODE").is_some();
    for (name, value) in url.query_pairs().into_owned() {
        has_ssl_mode |= name == "sslmode" || name == "ssl-mode";
        if ROOT_CERTIFICATE_PARAMETERS.contains(&name.as_str()) {
            root_certificate = Some(value);
        } else if SUPPORTED_PARAMETERS.contains(&name.as_str()) || name.starts_with("options[") {
            parameters.push((name, value));
        } else {
            check_redundant_parameter(&name, &value)?;
        }
    }
    url.query_pairs_mut().clear().extend_pairs(parameters);

    let options = PgConnectOptions::from_url(&url).context("DATABASE_URL is not valid")?;
    let options = apply_root_certificate(options, root_certificate.as_deref(), has_ssl_mode)?;
    let application_name = options
        .get_application_name()
        .unwrap_or("hookyard")
        .to_owned();
    // PgBouncer rejects a client that sends `extra_float_digits`.
    Ok(options
        .extra_float_digits(None)
        .application_name(&application_name))
}

/// Detects libpq's list of hosts, in the authority or in the `host` parameter.
fn has_several_hosts(text: &str) -> bool {
    let (base, query) = text.split_once('?').unwrap_or((text, ""));
    let authority = base.split('/').nth(2).unwrap_or_default();
    let hosts = authority.rsplit('@').next().unwrap_or_default();
    hosts.contains(',')
        || url::form_urlencoded::parse(query.as_bytes())
            .any(|(name, value)| name == "host" && value.contains(','))
}

/// Accepts a parameter that sqlx lacks only if Hookyard already behaves as it requires.
fn check_redundant_parameter(name: &str, value: &str) -> Result<()> {
    match (name, value) {
        ("channel_binding" | "gssencmode", "disable" | "prefer")
        | ("target_session_attrs", "any" | "read-write" | "primary")
        | ("sslnegotiation", "postgres")
        | ("sslsni", "1")
        // Hookyard's own timeouts and checks detect a dead connection within seconds.
        | (
            "connect_timeout" | "keepalives" | "keepalives_idle" | "keepalives_interval"
            | "keepalives_count" | "tcp_user_timeout",
            _,
        ) => Ok(()),
        ("client_encoding", _) if value.replace('-', "").eq_ignore_ascii_case("utf8") => Ok(()),
        ("channel_binding", _) => bail!(
            "DATABASE_URL: channel_binding={value} is not supported. Remove it, and use \
             sslmode=verify-full to authenticate the server"
        ),
        _ => bail!("DATABASE_URL: the parameter {name} is unknown, or its value is not supported"),
    }
}

/// Sets the root certificate, and an `sslmode` that is at least as strict as libpq's.
fn apply_root_certificate(
    options: PgConnectOptions,
    root_certificate: Option<&str>,
    has_ssl_mode: bool,
) -> Result<PgConnectOptions> {
    let ssl_mode = options.get_ssl_mode();
    let options = match root_certificate {
        Some("system") => {
            ensure!(
                !has_ssl_mode || matches!(ssl_mode, PgSslMode::VerifyFull),
                "DATABASE_URL: sslrootcert=system requires sslmode=verify-full"
            );
            // sqlx always trusts the system's roots, so this adds none.
            return Ok(options
                .ssl_root_cert_from_pem(Vec::new())
                .ssl_mode(PgSslMode::VerifyFull));
        }
        Some(path) => options.ssl_root_cert(path),
        None => options,
    };
    Ok(match ssl_mode {
        // libpq would trust only that root. sqlx trusts the system's too, so without the check of
        // the host name, anyone's publicly trusted certificate would pass.
        PgSslMode::Require if root_certificate.is_some() => options.ssl_mode(PgSslMode::VerifyFull),
        PgSslMode::VerifyCa => options.ssl_mode(PgSslMode::VerifyFull),
        // sqlx would never try TLS.
        PgSslMode::Allow => options.ssl_mode(PgSslMode::Prefer),
        _ => options,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_query(query: &str) -> Result<PgConnectOptions> {
        parse_database_url(&format!("postgres://app:hunter2@db.example/app?{query}"))
    }

    #[test]
    fn ssl_mode_is_at_least_as_strict_as_in_libpq() {
        for (query, expected_mode) in [
            ("sslmode=require", "Require"),
            ("sslmode=require&sslrootcert=/ca.pem", "VerifyFull"),
            ("sslmode=verify-ca", "VerifyFull"),
            ("sslrootcert=/ca.pem&sslmode=verify-full", "VerifyFull"),
            ("sslrootcert=system", "VerifyFull"),
            ("sslmode=allow", "Prefer"),
        ] {
            let mode = parse_query(query).unwrap().get_ssl_mode();

            assert_eq!(format!("{mode:?}"), expected_mode, "{query}");
        }
    }

    #[test]
    fn unsupported_parameter_is_named_without_the_password() {
        for (query, expected_text) in [
            ("sslMode=require", "sslMode"),
            ("channel_binding=require", "channel_binding"),
            ("target_session_attrs=standby", "target_session_attrs"),
            ("sslcrl=/crl.pem", "sslcrl"),
            ("sslrootcert=system&sslmode=require", "sslrootcert=system"),
            ("host=a,b", "one host"),
        ] {
            let message = format!("{:#}", parse_query(query).unwrap_err());

            assert!(message.contains(expected_text), "{message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn parameter_that_hookyard_already_satisfies_is_accepted() {
        let query = "connect_timeout=10&channel_binding=prefer&target_session_attrs=read-write";

        assert_eq!(parse_query(query).unwrap().get_host(), "db.example");
    }

    #[test]
    fn list_of_hosts_is_rejected_but_a_comma_in_the_password_is_not() {
        let error = parse_database_url("postgres://app@a:5432,b:5432/app").unwrap_err();

        assert!(error.to_string().contains("one host"));
        assert!(parse_database_url("postgres://app:a,b@db.example/app").is_ok());
    }
}
