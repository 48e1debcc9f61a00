//! The names and attributes of the session cookie and the flash cookie.

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use time::Duration;
use url::Url;

use crate::endpoints::address_policy;

const FLASH_MAX_AGE: Duration = Duration::seconds(60);

#[derive(Clone, Copy, PartialEq)]
pub enum CookieKind {
    Session,
    Flash,
}

/// The cookie attributes that suit the portal's public URL.
pub struct CookiePolicy {
    name_prefix: &'static str,
    path: String,
    is_secure: bool,
    /// Whether the cookies must also work in a frame on another site.
    is_cross_site: bool,
}

impl CookiePolicy {
    pub fn new(public_url: &Url, base_path: &str, is_embeddable: bool) -> Self {
        let is_https = public_url.scheme() == "https";
        // Cross-site cookies must be `Secure`, which browsers accept over HTTPS and on loopback.
        let is_cross_site = is_embeddable && (is_https || address_policy::is_loopback(public_url));
        // `__Host-` stops a sibling domain from setting the session. It requires `Path=/`, so it is
        // used only if Hookyard serves the whole host.
        let uses_host_prefix = is_https && public_url.path() == "/";
        Self {
            name_prefix: if uses_host_prefix { "__Host-" } else { "" },
            path: if uses_host_prefix { "/" } else { base_path }.to_owned(),
            is_secure: is_https || is_cross_site,
            is_cross_site,
        }
    }

    /// Returns the value of a request's cookie.
    ///
    /// Of several with the same name, the first has the most specific path. `CookieJar` would
    /// return the last.
    pub fn read_cookie(&self, kind: CookieKind, headers: &HeaderMap) -> Option<String> {
        let name = self.build_name(kind);
        let cookie = headers
            .get_all(COOKIE)
            .iter()
            .filter_map(|header| header.to_str().ok())
            .flat_map(Cookie::split_parse)
            .filter_map(Result::ok)
            .find(|cookie| cookie.name() == name)?;
        Some(cookie.value().to_owned())
    }

    /// Returns a jar that sets the cookie to `value`, or removes it if `value` is `None`.
    pub fn build_cookie(&self, kind: CookieKind, value: Option<String>) -> CookieJar {
        let is_removal = value.is_none();
        let mut cookie = Cookie::build((self.build_name(kind), value.unwrap_or_default()))
            .path(self.path.clone())
            .http_only(true)
            .secure(self.is_secure)
            .same_site(SameSite::Lax);
        if self.is_cross_site {
            cookie = cookie.same_site(SameSite::None).partitioned(true);
        }
        if is_removal {
            cookie = cookie.max_age(Duration::ZERO);
        } else if kind == CookieKind::Flash {
            cookie = cookie.max_age(FLASH_MAX_AGE);
        }
        CookieJar::new().add(cookie)
    }

    fn build_name(&self, kind: CookieKind) -> String {
        match kind {
            CookieKind::Session => format!("{}portal_session", self.name_prefix),
            CookieKind::Flash => format!("{}portal_notice", self.name_prefix),
        }
    }
}
