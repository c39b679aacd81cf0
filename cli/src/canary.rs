//! Sends the request that only Remit refuses.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use remit_config::canary::{Answer, HEADER, STATUS};
use remit_console::WebUrl;
use remit_proxy::Url;

/// Harmless where nothing guards: an MCP server answers a ping, and a provider has no key to bill.
const BODY: &str = r#"{"jsonrpc":"2.0","id":"remit-canary","method":"ping"}"#;
const MAX_ANSWER_BYTES: u64 = 64 << 10;

pub enum Reply {
    Remit(Answer),
    /// Something else answered, with this status.
    Other(u16),
}

pub fn send(url: &Url) -> Result<Reply> {
    let client = url.origin().parse::<WebUrl>().map_err(anyhow::Error::msg)?.client(Duration::from_secs(15));
    let request = client.post(url.to_string()).header(HEADER, "1").content_type("application/json");
    let mut reply = request.send(BODY).with_context(|| format!("cannot reach {}", url.origin()))?;
    let status = reply.status().as_u16();
    let body = (status == STATUS).then(|| reply.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec().ok());
    let answer = body.flatten().and_then(|body| serde_json::from_slice(&body).ok());
    Ok(answer.map_or(Reply::Other(status), Reply::Remit))
}

/// The digest of the config that is live at `url`.
pub fn digest(url: &Url) -> Result<String> {
    match send(url)? {
        Reply::Remit(answer) => Ok(answer.digest),
        Reply::Other(status) => bail!("Remit does not answer at {url}; something else did, with {status}"),
    }
}
