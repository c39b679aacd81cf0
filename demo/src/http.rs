//! HTTP on loopback.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::Duration,
};

use ureq::{RequestBuilder, typestate::WithBody};

pub const JSON: (&str, &str) = ("content-type", "application/json");

/// Loopback, on whichever port the kernel has free.
pub const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// A blocking client that ignores proxy variables and hands back error statuses as replies.
pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(60)))
        .build()
        .into()
}

/// A POST with these headers, yet to be sent.
pub fn post(client: &ureq::Agent, url: &str, headers: &[(&str, &str)]) -> RequestBuilder<WithBody> {
    let headers = headers.iter();
    headers.fold(client.post(url), |request, &(name, value)| request.header(name, value))
}
