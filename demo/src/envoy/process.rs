//! A running Envoy and its access log.

use std::{fs, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::Error;

/// A serving Envoy. Dropping it ends the process and removes its files.
#[derive(Debug)]
pub struct Envoy(pub(super) remit_proxy::Envoy);

/// One line of the access log.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Exchange {
    pub path: Option<String>,
    /// The client's `x-request-id`, if it sent one.
    pub request_id: Option<String>,
    /// 0 if no reply began.
    pub status: u16,
    /// Envoy's word on who ended the exchange, such as `via_upstream`.
    pub details: Option<String>,
    /// The decision records in filter state `wasm.remit`.
    #[serde(rename(deserialize = "remit"), deserialize_with = "embedded_array")]
    pub records: Vec<Value>,
}

impl Envoy {
    /// Every finished exchange, oldest first, once there are at least `count`.
    pub fn exchanges(&self, count: usize) -> Result<Vec<Exchange>, Error> {
        self.wait_for(&format!("{count} logged exchanges"), || {
            Ok(Some(self.logged("")?).filter(|logged| logged.len() >= count))
        })
    }

    /// The exchange that the client sent with this `x-request-id`, once it has finished.
    pub fn exchange(&self, request_id: &str) -> Result<Exchange, Error> {
        self.wait_for(&format!("request {request_id:?} to be logged"), || {
            let mut logged = self.logged(&format!("{request_id:?}"))?.into_iter();
            Ok(logged.find(|each| each.request_id.as_deref() == Some(request_id)))
        })
    }

    /// Only the lines that hold this text are parsed, since a shared proxy's log grows long.
    fn logged(&self, text: &str) -> Result<Vec<Exchange>, Error> {
        let log = fs::read(self.folder().access_log())?;
        let log = String::from_utf8_lossy(&log);
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains(text));
        Ok(whole.map(serde_json::from_str).collect::<Result<_, _>>()?)
    }
}

impl Deref for Envoy {
    type Target = remit_proxy::Envoy;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Envoy logs filter state as a string, or as null when it was never set.
fn embedded_array<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<Value>, D::Error> {
    let text = Option::<String>::deserialize(field)?;
    serde_json::from_str(text.as_deref().unwrap_or("[]")).map_err(de::Error::custom)
}
