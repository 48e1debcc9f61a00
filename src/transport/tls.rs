//! Builds the TLS configuration that verifies receivers.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::text::strip_bom;

/// Builds a configuration that trusts the system's root certificates and those in `ca_file`.
pub fn build_client_config(ca_file: Option<&Path>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        tracing::warn!(
            "this system has no root certificates, so deliveries to public receivers will fail: \
             install ca-certificates"
        );
    }
    if let Some(path) = ca_file {
        add_pem_certificates(&mut roots, path)
            .with_context(|| format!("cannot use HOOKYARD_CA_FILE {}", path.display()))?;
    }

    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let mut config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    // With this, a receiver that requires HTTP/2 says so in the handshake.
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

fn add_pem_certificates(roots: &mut RootCertStore, path: &Path) -> Result<()> {
    let pem = std::fs::read(path)?;
    let initial_count = roots.len();
    for certificate in CertificateDer::pem_slice_iter(strip_bom(&pem)) {
        roots.add(certificate?)?;
    }
    ensure!(
        roots.len() > initial_count,
        "it contains no PEM certificate"
    );
    Ok(())
}
