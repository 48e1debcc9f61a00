//! The causes of failed attempts, and their explanations for the endpoint's owner.

/// Why an attempt failed. Each variant is stored by name, so changing one requires a migration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Failure {
    /// The response status was not 2xx.
    HttpStatus,
    Timeout,
    #[sqlx(rename = "UNKNOWN_NAME")]
    DnsLookupFailed,
    DnsServerFailed,
    /// The address policy rejected the URL, or all addresses of its host.
    BlockedAddress,
    #[sqlx(rename = "REFUSED")]
    ConnectionRefused,
    #[sqlx(rename = "UNREACHABLE")]
    ConnectionFailed,
    #[sqlx(rename = "HUNG_UP")]
    ConnectionClosed,
    /// The receiver had closed a pooled connection. This does not count against it.
    StaleConnection,
    #[sqlx(rename = "NOT_HTTP")]
    InvalidResponse,
    CertificateExpired,
    #[sqlx(rename = "CERTIFICATE_FOR_OTHER_NAME")]
    CertificateNameMismatch,
    CertificateUntrusted,
    /// The receiver's own certificate has `CA:TRUE`, as `openssl req -x509` sets by default.
    CertificateIsAuthority,
    ClientCertificateRequired,
    /// The receiver aborted the handshake, or has no version or cipher suite in common with us.
    TlsIncompatible,
    Http2Only,
    #[sqlx(rename = "HANDSHAKE")]
    TlsHandshakeFailed,
    /// The attempt panicked.
    Internal,
    /// The event lacks the version that the endpoint pins, so no request was sent.
    VersionUnavailable,
}

/// The category of a [`Failure`]. The API and the metrics expose only these, so they are stable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    HttpStatus,
    Timeout,
    Dns,
    Connection,
    Tls,
    BlockedAddress,
    VersionUnavailable,
}

impl Failure {
    pub fn kind(self) -> FailureKind {
        match self {
            Self::HttpStatus => FailureKind::HttpStatus,
            Self::Timeout => FailureKind::Timeout,
            Self::DnsLookupFailed | Self::DnsServerFailed => FailureKind::Dns,
            Self::BlockedAddress => FailureKind::BlockedAddress,
            Self::VersionUnavailable => FailureKind::VersionUnavailable,
            Self::ConnectionRefused
            | Self::ConnectionFailed
            | Self::ConnectionClosed
            | Self::StaleConnection
            | Self::Http2Only
            | Self::Internal
            | Self::InvalidResponse => FailureKind::Connection,
            Self::CertificateExpired
            | Self::CertificateNameMismatch
            | Self::CertificateUntrusted
            | Self::CertificateIsAuthority
            | Self::ClientCertificateRequired
            | Self::TlsIncompatible
            | Self::TlsHandshakeFailed => FailureKind::Tls,
        }
    }

    /// Returns the cause and how to fix it. `status` is the response's, if there was one.
    pub fn explain(self, status: Option<u16>) -> String {
        let explanation = match self {
            Self::HttpStatus => return explain_status(status.unwrap_or_default()),
            Self::Timeout => {
                "The receiver did not respond before the timeout. \
                 Respond first and do slow work afterwards, or increase timeoutSeconds."
            }
            Self::DnsLookupFailed => {
                "The URL's host name was not found. Check its spelling and its DNS records."
            }
            Self::DnsServerFailed => {
                "The DNS lookup of the URL's host name failed or timed out, which is often \
                 temporary. If it persists, check the domain's name servers."
            }
            Self::BlockedAddress => {
                "The URL resolves only to private or reserved addresses. Use a public address."
            }
            Self::ConnectionRefused => {
                "The connection was refused. Check that the receiver is running, and the URL's port."
            }
            Self::ConnectionFailed => {
                "The connection could not be established. Check the host's address and its firewall."
            }
            Self::ConnectionClosed => {
                "The receiver closed the connection without a response. Check its log for a crash."
            }
            Self::StaleConnection => {
                "The receiver had closed an idle connection. \
                 The request was retried immediately on a new connection."
            }
            Self::InvalidResponse => {
                "The response was not HTTP/1.1, or its headers were too large. \
                 Check the URL's port, and that the receiver does not require HTTP/2."
            }
            Self::CertificateExpired => {
                "The receiver's certificate has expired or is not valid yet. Renew it."
            }
            Self::CertificateNameMismatch => {
                "The receiver's certificate is not valid for the URL's host name, \
                 which must be among its subject alternative names."
            }
            Self::CertificateUntrusted => {
                "The receiver's certificate is not trusted. \
                 Serve one from a public certificate authority, with its full chain."
            }
            Self::CertificateIsAuthority => {
                "The receiver's certificate is marked as a certificate authority (CA:TRUE), \
                 so it cannot identify a server. Issue one with CA:FALSE."
            }
            Self::ClientCertificateRequired => {
                "The receiver requires a client certificate, which is not sent. \
                 Exempt this URL, and verify the signature instead."
            }
            Self::TlsIncompatible => {
                "The receiver rejected the TLS handshake. It must accept TLS 1.3, or TLS 1.2 with \
                 an ECDHE and AES-GCM or ChaCha20 cipher suite, without a client certificate."
            }
            Self::Http2Only => "The receiver does not accept HTTP/1.1. Enable it for this URL.",
            Self::Internal => {
                "The attempt failed because of an internal error in the sender, not the receiver."
            }
            Self::VersionUnavailable => {
                "The event was not published in the version that the endpoint pins, so nothing \
                 was sent. Change the pin to a version that the event has, and resend it."
            }
            Self::TlsHandshakeFailed => {
                "The TLS handshake failed. \
                 Check that the URL's port serves HTTPS, with TLS 1.2 or later."
            }
        };
        explanation.to_owned()
    }
}

fn explain_status(status: u16) -> String {
    let advice = match status {
        300..=399 => "Redirects are not followed, so set the endpoint's URL to the final one.",
        401 | 403 => {
            "Check that it verifies the raw body with the current secret, and requires no login."
        }
        404 | 405 => "Check that the URL's path accepts POST.",
        410 => "This status requests that deliveries stop.",
        413 => "Increase its request size limit.",
        429 => "Set maxPerSecond or maxConcurrency to a rate that it can handle.",
        502..=504 => "It, or the application behind its proxy, is down or overloaded.",
        _ => "Only 2xx counts as delivered. Check its response body and its log for the cause.",
    };
    format!("The receiver responded with {status}. {advice}")
}

impl FailureKind {
    /// Returns the value of the `outcome` label in the metrics.
    pub fn metric_label(self) -> &'static str {
        match self {
            Self::HttpStatus => "http_status",
            Self::Timeout => "timeout",
            Self::Dns => "dns",
            Self::Connection => "connection",
            Self::Tls => "tls",
            Self::BlockedAddress => "blocked_address",
            Self::VersionUnavailable => "version_unavailable",
        }
    }
}
