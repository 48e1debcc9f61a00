//! Decides which URLs and IP addresses an endpoint can use, to prevent server-side request forgery.
//!
//! The same policy applies when a URL is saved, and in the transport before each attempt.

mod ranges;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hyper::Uri;
use ipnet::IpNet;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::{Host, Position, Url};

use crate::error::{Error, Result};
use crate::validation::validate_text;

const MAX_URL_CHARS: usize = 4096;

/// The ASCII characters that a request line cannot carry in a query.
const QUERY_ESCAPE_SET: &AsciiSet = &CONTROLS.add(b'"').add(b'<').add(b'>');

/// The destinations that are allowed in addition to public addresses over HTTPS.
#[derive(Default)]
pub struct AddressPolicy {
    pub allowed_networks: Vec<IpNet>,
    /// Allows loopback addresses, also over plain HTTP. Only `hookyard dev` sets it.
    pub allows_loopback: bool,
}

impl AddressPolicy {
    pub fn allows_address(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let mut allowed_networks = self.allowed_networks.iter();
        ranges::is_public(address)
            || (self.allows_loopback && address.is_loopback())
            || allowed_networks.any(|network| network.contains(&address))
    }

    /// Validates `url`, and returns the URI to request.
    ///
    /// It does no DNS lookup. The transport's resolver checks the addresses of a host name.
    pub fn parse_destination(&self, url: &str) -> Result<Uri> {
        validate_text("url", url, MAX_URL_CHARS)?;
        let (base, query) = match url.split_once('?') {
            Some((base, query)) => (base, Some(query)),
            None => (url, None),
        };
        validate_raw_syntax(url, base)?;
        let parsed = Url::parse(url).map_err(to_syntax_error)?;
        self.validate_components(&parsed)?;

        // The query is taken from the original text, because it may be signed and the parser
        // would escape more of it.
        let normalized_base = &parsed[..Position::AfterPath];
        let uri = match query {
            Some(query) => {
                let query = utf8_percent_encode(query, QUERY_ESCAPE_SET);
                format!("{normalized_base}?{query}")
            }
            None => normalized_base.to_owned(),
        };
        Uri::try_from(uri).map_err(to_syntax_error)
    }

    fn validate_components(&self, url: &Url) -> Result<()> {
        let has_allowed_scheme = match url.scheme() {
            "https" => true,
            "http" => self.allows_loopback && is_loopback(url),
            _ => false,
        };
        if !has_allowed_scheme {
            return reject_url("must use HTTPS");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return reject_url("must not contain a user name or password");
        }
        if url.fragment().is_some() {
            return reject_url("must not have a #fragment");
        }
        if url.port() == Some(0) {
            return reject_url("must not use port 0");
        }
        let addresses = get_literal_addresses(url);
        let is_allowed = |address: &IpAddr| self.allows_address(*address);
        if !addresses.is_empty() && !addresses.iter().any(is_allowed) {
            return reject_url("must not point at a private, loopback or reserved address");
        }
        Ok(())
    }
}

/// Returns whether the host is a loopback literal or `localhost`.
pub fn is_loopback(url: &Url) -> bool {
    let addresses = get_literal_addresses(url);
    let first_address = addresses.first();
    first_address.is_some_and(|address| address.to_canonical().is_loopback())
}

/// Rejects text that the URL parser would silently repair, because the request would then go to a
/// different host than the text suggests. `base` is `url` without its query.
fn validate_raw_syntax(url: &str, base: &str) -> Result<()> {
    let is_invisible = |character: char| character.is_whitespace() || character.is_control();
    if url.contains(is_invisible) || base.contains('\\') {
        return reject_url("must not contain spaces, control characters or backslashes");
    }
    match base.split_once("://") {
        Some((scheme, rest)) if !scheme.contains(':') && !rest.starts_with('/') => Ok(()),
        _ => reject_url("must be https:// followed by a host"),
    }
}

/// Returns the addresses that the host means without a DNS lookup.
fn get_literal_addresses(url: &Url) -> Vec<IpAddr> {
    match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) if is_localhost_name(name) => {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        _ => Vec::new(),
    }
}

fn is_localhost_name(name: &str) -> bool {
    let top_level_domain = name.trim_end_matches('.').rsplit('.').next();
    top_level_domain == Some("localhost")
}

fn reject_url(reason: &str) -> Result<()> {
    Err(Error::invalid_input("url", format!("url {reason}")))
}

fn to_syntax_error(error: impl Display) -> Error {
    Error::invalid_input("url", format!("url is not valid: {error}"))
}
