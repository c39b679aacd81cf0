//! The URL of something that Envoy connects to.

use std::{fmt, str::FromStr};

use http::Uri;

/// An `http` or `https` URL without credentials.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Url {
    pub tls: bool,
    /// In lower case, and without an IPv6 address's brackets.
    pub host: String,
    pub port: u16,
    /// The path and query. Empty for `/`.
    pub rest: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum UrlError {
    #[error("expected a URL that starts with http:// or https://")]
    Malformed,
    #[error("the URL holds a user name or password; have the agent send those in a header")]
    Credentials,
}

impl Url {
    /// What the `Host` header says.
    pub fn authority(&self) -> String {
        let host = if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() };
        if self.port == default_port(self.tls) { host } else { format!("{host}:{}", self.port) }
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme(), self.authority())
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls { "https" } else { "http" }
    }

    pub fn path(&self) -> &str {
        self.rest.split('?').next().unwrap_or_default()
    }
}

impl FromStr for Url {
    type Err = UrlError;

    fn from_str(typed: &str) -> Result<Self, UrlError> {
        let uri: Uri = typed.trim().parse().map_err(|_| UrlError::Malformed)?;
        let tls = match uri.scheme_str() {
            Some("https") => true,
            Some("http") => false,
            _ => return Err(UrlError::Malformed),
        };
        let authority = uri.authority().ok_or(UrlError::Malformed)?;
        let port = match authority.as_str().strip_prefix(authority.host()) {
            _ if authority.as_str().contains('@') => return Err(UrlError::Credentials),
            Some("") => default_port(tls),
            _ => authority.port_u16().filter(|&port| port > 0).ok_or(UrlError::Malformed)?,
        };
        let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        // The host goes into a script and into patterns, where nothing else would stay text.
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:".contains(c)) {
            return Err(UrlError::Malformed);
        }
        let rest = uri.path_and_query().map(ToString::to_string).filter(|rest| rest != "/");
        Ok(Self { tls, host, port, rest: rest.unwrap_or_default() })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.origin(), self.rest)
    }
}

fn default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_urls_as_people_type_them() {
        for (typed, read) in [
            (" HTTPS://API.Example.com:443/ ", "https://api.example.com"),
            ("http://[::1]:8000/v1?x=1", "http://[::1]:8000/v1?x=1"),
            ("http://example.com:443/mcp/", "http://example.com:443/mcp/"),
        ] {
            assert_eq!(typed.parse::<Url>().unwrap().to_string(), read);
        }
    }

    #[test]
    fn refuses_what_it_could_not_route() {
        for typed in ["example.com", "ftp://a", "http://a:99999", "http://a:0", "http://*.a", "http://a'b", "http://"] {
            assert_eq!(typed.parse::<Url>(), Err(UrlError::Malformed), "{typed}");
        }
        assert_eq!("https://me:secret@a".parse::<Url>(), Err(UrlError::Credentials));
    }
}
