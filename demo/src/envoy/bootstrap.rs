//! What holds for a whole Envoy process.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use super::{Envoy, Error, Listener, listener::address};
use crate::http::ANY_PORT;

/// The parts of the module's metric names that become labels: `remit.….TAG.VALUE`.
const METRIC_TAGS: [&str; 3] = ["verb", "stage", "reason"];

/// An Envoy that has yet to start.
#[derive(Clone, Debug)]
pub struct Bootstrap {
    listeners: Vec<Listener>,
    pub(super) workers: usize,
    node_metadata: BTreeMap<String, String>,
    logs_exchanges: bool,
}

impl Bootstrap {
    /// One worker, with every exchange logged.
    pub fn new(listeners: impl IntoIterator<Item = Listener>) -> Self {
        Self {
            listeners: listeners.into_iter().collect(),
            workers: 1,
            node_metadata: BTreeMap::new(),
            logs_exchanges: true,
        }
    }

    pub fn workers(mut self, workers: usize) -> Self {
        self.workers = workers;
        self
    }

    /// Sets one key of the node's metadata, as Istio does `NAMESPACE` and `SERVICE_ACCOUNT`.
    pub fn node_metadata(mut self, key: &str, value: &str) -> Self {
        self.node_metadata.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Writes no access log, so [`Envoy::exchanges`] finds nothing.
    pub fn without_access_log(mut self) -> Self {
        self.logs_exchanges = false;
        self
    }

    /// Starts [`program`](super::program) and waits until it serves.
    pub fn start(&self) -> Result<Envoy, Error> {
        Envoy::start(self)
    }

    pub(super) fn render(&self, access_log: &Path) -> Value {
        let logger = self.logs_exchanges.then(|| logger(access_log));
        let listeners = self.listeners.iter();
        let tags = METRIC_TAGS
            .map(|tag| json!({"tag_name": tag, "regex": format!(r"^wasmcustom\.remit\..*?(\.{tag}\.([^.]+))")}));
        json!({
            "node": {"id": "remit", "cluster": "remit", "metadata": self.node_metadata},
            "admin": {"address": address(ANY_PORT)},
            "stats_config": {"stats_tags": tags},
            "static_resources": {
                "clusters": Value::from_iter(listeners.clone().map(Listener::cluster).chain(listeners.clone().find_map(Listener::console_cluster))),
                "listeners": Value::from_iter(listeners.map(|each| each.resource(logger.as_slice()))),
            },
        })
    }
}

fn logger(path: &Path) -> Value {
    json!({
        "name": "envoy.access_loggers.file",
        "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog",
            "path": path.to_string_lossy(),
            "log_format": {"json_format": {
                "path": "%REQ(:PATH)%",
                "request_id": "%REQ(X-REQUEST-ID)%",
                "status": "%RESPONSE_CODE%",
                "details": "%RESPONSE_CODE_DETAILS%",
                "remit": "%FILTER_STATE(wasm.remit:PLAIN)%",
            }},
        },
    })
}
