//! Maps HTTP client errors and response statuses to protocol-independent results.

use std::error::Error;
use std::io::{self, ErrorKind};

use rustls::{AlertDescription, CertificateError};

use super::resolver::ResolveError;
use crate::deliveries::Failure;
use crate::endpoints::health::AttemptResult;

/// Classifies a completed attempt. `status` is the response's, if there was one.
pub fn classify_attempt(failure: Option<Failure>, status: Option<u16>) -> AttemptResult {
    let Some(failure) = failure else {
        return AttemptResult::Success;
    };
    match status {
        Some(410) => AttemptResult::Gone,
        Some(429) => AttemptResult::Throttled,
        // An invalid response still shows that something is listening.
        None if failure == Failure::InvalidResponse => AttemptResult::Retryable,
        None | Some(502..=504) => AttemptResult::Unreachable,
        Some(_) => AttemptResult::Retryable,
    }
}

/// Returns the failure of the first recognized error in the source chain of `error`.
pub fn classify_error(mut error: &(dyn Error + 'static)) -> Option<Failure> {
    loop {
        if let Some(failure) = classify_single_error(error) {
            return Some(failure);
        }
        error = match error.downcast_ref::<io::Error>() {
            // `io::Error::source` skips the error that it wraps.
            Some(io_error) => io_error.get_ref()?,
            None => error.source()?,
        };
    }
}

fn classify_single_error(error: &(dyn Error + 'static)) -> Option<Failure> {
    if let Some(error) = error.downcast_ref::<ResolveError>() {
        return Some(match error {
            ResolveError::NotFound(_) => Failure::DnsLookupFailed,
            ResolveError::ServerFailed(_) => Failure::DnsServerFailed,
            ResolveError::Blocked => Failure::BlockedAddress,
        });
    }
    if let Some(error) = error.downcast_ref::<rustls::Error>() {
        return Some(classify_tls_error(error));
    }
    if let Some(error) = error.downcast_ref::<hyper::Error>() {
        return error.is_parse().then_some(Failure::InvalidResponse);
    }
    match error.downcast_ref::<io::Error>()?.kind() {
        ErrorKind::TimedOut => Some(Failure::Timeout),
        ErrorKind::ConnectionRefused => Some(Failure::ConnectionRefused),
        ErrorKind::ConnectionReset | ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof => {
            Some(Failure::ConnectionClosed)
        }
        _ => None,
    }
}

fn classify_tls_error(error: &rustls::Error) -> Failure {
    match error {
        rustls::Error::InvalidCertificate(error) => classify_certificate_error(error),
        // No client certificate is sent, so a complaint about one means that it is missing.
        rustls::Error::AlertReceived(
            AlertDescription::CertificateRequired | AlertDescription::BadCertificate,
        ) => Failure::ClientCertificateRequired,
        rustls::Error::AlertReceived(AlertDescription::NoApplicationProtocol) => Failure::Http2Only,
        rustls::Error::AlertReceived(_) | rustls::Error::PeerIncompatible(_) => {
            Failure::TlsIncompatible
        }
        _ => Failure::TlsHandshakeFailed,
    }
}

fn classify_certificate_error(error: &CertificateError) -> Failure {
    match error {
        CertificateError::Other(other)
            if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
        {
            Failure::CertificateIsAuthority
        }
        CertificateError::Expired
        | CertificateError::ExpiredContext { .. }
        | CertificateError::NotValidYet
        | CertificateError::NotValidYetContext { .. } => Failure::CertificateExpired,
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            Failure::CertificateNameMismatch
        }
        _ => Failure::CertificateUntrusted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_status_determines_the_result() {
        for (status, expected) in [
            (301, AttemptResult::Retryable),
            (410, AttemptResult::Gone),
            (429, AttemptResult::Throttled),
            (500, AttemptResult::Retryable),
            (502, AttemptResult::Unreachable),
            (504, AttemptResult::Unreachable),
        ] {
            let result = classify_attempt(Some(Failure::HttpStatus), Some(status));
            assert_eq!(result, expected, "status {status}");
        }
    }

    #[test]
    fn missing_response_is_unreachable_unless_it_was_invalid() {
        for (failure, expected) in [
            (Failure::Timeout, AttemptResult::Unreachable),
            (Failure::InvalidResponse, AttemptResult::Retryable),
        ] {
            assert_eq!(classify_attempt(Some(failure), None), expected);
        }
    }
}
