//! HTTP calls out of the proxy.

use std::time::Duration;

use proxy_wasm::{
    hostcalls,
    types::{BufferType, LogLevel, MapType},
};
use remit_config::{Checker, Console};
use remit_protocol::{CREDENTIAL_VARIABLE, Message};

use crate::{log, wasi};

/// What the console gets beyond the wait that a message asks of it.
const GRACE_SECONDS: u64 = 5;

/// The body of a 200, or else the status; 0 for no answer.
pub type Answer = Result<Vec<u8>, u16>;

/// An endpoint, and the headers that carry its credential. Without them, nothing is sent.
pub struct Line<T> {
    pub settings: T,
    headers: Option<Vec<(&'static str, String)>>,
}

impl Line<Console> {
    pub fn to_console(settings: Console) -> Self {
        let headers = secret(CREDENTIAL_VARIABLE).map(|token| vec![("authorization", format!("Bearer {token}"))]);
        Self { settings, headers }
    }

    /// Returns the callout's token.
    pub fn send<M: Message>(&self, message: &M, wait_seconds: u64) -> Option<u32> {
        let (to, timeout) = (&self.settings, Duration::from_secs(wait_seconds + GRACE_SECONDS));
        self.post([&to.cluster, &to.authority, M::PATH], &serde_json::to_vec(message).ok()?, timeout)
    }
}

impl Line<Checker> {
    pub fn to_checker(settings: Checker) -> Self {
        Self { headers: secret(&settings.key_variable).map(|key| settings.api.headers(&key)), settings }
    }

    pub fn send(&self, exhibit: &str) -> Option<u32> {
        let (to, timeout) = (&self.settings, Duration::from_millis(self.settings.timeout_ms));
        self.post([&to.cluster, &to.authority, &to.path], to.api.question(&to.model, exhibit).as_bytes(), timeout)
    }
}

impl<T> Line<T> {
    fn post(&self, [cluster, authority, path]: [&str; 3], body: &[u8], timeout: Duration) -> Option<u32> {
        let own = self.headers.as_ref()?.iter().map(|(name, value)| (*name, value.as_str()));
        let common =
            [(":method", "POST"), (":path", path), (":authority", authority), ("content-type", "application/json")];
        hostcalls::dispatch_http_call(cluster, common.into_iter().chain(own).collect(), Some(body), Vec::new(), timeout)
            .ok()
    }
}

/// The answer that the host is handing over. A reset has no headers, and asking for them would trap.
pub fn read_answer(header_count: usize, body_size: usize) -> Answer {
    let headers = (header_count > 0).then(|| hostcalls::get_map_bytes(MapType::HttpCallResponseHeaders).ok()).flatten();
    match remit_wire::Head(&headers.unwrap_or_default()).all(":status").next() {
        Some(b"200") => Ok(crate::read(BufferType::HttpCallResponseBody, body_size)),
        status => Err(status.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0)),
    }
}

pub fn parse<M: Message>(answer: Answer) -> Result<M::Answer, u16> {
    serde_json::from_slice(&answer?).map_err(|_| 0)
}

fn secret(variable: &str) -> Option<String> {
    let secret = wasi::secret(variable);
    if secret.is_none() {
        log(
            LogLevel::Warn,
            &format!("remit config: {variable} is not in the VM's environment, so the calls that need it are refused"),
        );
    }
    secret
}
