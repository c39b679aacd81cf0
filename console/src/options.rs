//! How a console is set up.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::http::Uri;

use crate::StateFolder;

pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 8790));

/// Gives the seconds since the Unix epoch.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    /// The filter's config, for its descriptors and thresholds. It need not exist.
    pub config: PathBuf,
    pub state: StateFolder,
    pub listen: SocketAddr,
    /// A PostgreSQL URL, in place of the SQLite file in the state folder.
    pub database: Option<String>,
    /// Where people reach the page, if by a name or through TLS.
    pub public_url: Option<WebUrl>,
    /// Where new requests are announced.
    pub webhook: Option<WebUrl>,
    /// `None` turns triage off.
    pub triage: Option<TriageOptions>,
    /// Whether SIGINT and SIGTERM stop it.
    pub stops_on_signal: bool,
    pub clock: Clock,
}

impl Options {
    /// The defaults, with the state in `.remit/` beside the config. The environment is not read.
    pub fn new(config: impl Into<PathBuf>) -> Self {
        let config = config.into();
        Self {
            state: StateFolder::beside(&config),
            config,
            listen: DEFAULT_ADDRESS,
            database: None,
            public_url: None,
            webhook: None,
            triage: Some(TriageOptions::default()),
            stops_on_signal: false,
            clock: Arc::new(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()),
        }
    }
}

#[derive(Clone)]
pub struct TriageOptions {
    /// A record goes when it is this old, or when there are this many newer ones.
    pub keep_days: u32,
    pub keep_records: u32,
    /// The licensing score's encoder, by its name on the model hub or its folder. `None` turns the score off.
    pub encoder: Option<String>,
}

impl Default for TriageOptions {
    fn default() -> Self {
        Self { keep_days: 30, keep_records: 5_000_000, encoder: None }
    }
}

/// An `http` or `https` URL with a host.
#[derive(Clone)]
pub struct WebUrl(pub Uri);

impl WebUrl {
    pub fn is_tls(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default()
    }

    /// As a browser writes it.
    pub fn origin(&self) -> String {
        let (scheme, usual) = if self.is_tls() { ("https", 443) } else { ("http", 80) };
        let port = self.0.port_u16().filter(|port| *port != usual).map(|port| format!(":{port}"));
        format!("{scheme}://{}{}", self.host().to_ascii_lowercase(), port.unwrap_or_default())
    }
}

impl FromStr for WebUrl {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let uri = typed.trim().parse::<Uri>().ok();
        let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host() > Some(""));
        uri.map(Self).ok_or("expected a URL that starts with http:// or https://")
    }
}
