//! What holds for a whole Envoy process.

use std::{collections::BTreeMap, path::Path};

use remit_proxy::{Folder, Url, export, resource};
use serde_json::{Value, json};

use super::{Envoy, Error, Listener};

/// An Envoy that has yet to start.
#[derive(Clone, Debug)]
pub struct Bootstrap {
    listeners: Vec<Listener>,
    workers: usize,
    node_metadata: BTreeMap<String, String>,
    logs_exchanges: bool,
    export: Option<Export>,
}

/// Where an Envoy sends its records, as a rendered config has it do.
#[derive(Clone, Debug)]
pub struct Export {
    /// In clear text.
    pub console: Url,
    pub credential: String,
    /// What the console calls this Envoy.
    pub proxy: String,
}

impl Bootstrap {
    /// One worker, with every exchange logged.
    pub fn new(listeners: impl IntoIterator<Item = Listener>) -> Self {
        Self {
            listeners: listeners.into_iter().collect(),
            workers: 1,
            node_metadata: BTreeMap::new(),
            logs_exchanges: true,
            export: None,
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

    pub fn export(self, export: Export) -> Self {
        Self { export: Some(export), ..self }
    }

    /// Starts [`program`](super::program) and waits until it serves.
    pub fn start(&self) -> Result<Envoy, Error> {
        let folder = Folder::new()?;
        let bootstrap = self.render(&folder);
        let credential = self.export.as_ref().map(|it| ("REMIT_FILTER_TOKEN".into(), it.credential.clone().into()));
        remit_proxy::Envoy::start(folder, &bootstrap, self.workers, credential.as_slice()).map(Envoy)
    }

    fn render(&self, folder: &Folder) -> Value {
        let listeners = self.listeners.iter();
        let mut loggers = Vec::from_iter(self.logs_exchanges.then(|| logger(folder)));
        let mut clusters = Vec::from_iter(listeners.clone().map(Listener::cluster));
        clusters.extend(listeners.clone().find_map(Listener::console_cluster));
        if let Some(Export { console, proxy, .. }) = &self.export {
            loggers.push(export::logger(export::CLUSTER, console, &proxy.replace('%', "%%")));
            clusters.push(export::cluster(console, Path::new("")));
        }
        json!({
            "node": {"id": "remit", "cluster": "remit", "metadata": self.node_metadata},
            "admin": {"address": folder.admin()},
            "stats_config": resource::stats_config(),
            "static_resources": {
                "clusters": clusters,
                "listeners": Value::from_iter(listeners.map(|each| each.resource(&loggers))),
            },
        })
    }
}

fn logger(folder: &Folder) -> Value {
    let fields = json!({
        "path": "%REQ(:PATH)%",
        "request_id": "%REQ(X-REQUEST-ID)%",
        "status": "%RESPONSE_CODE%",
        "details": "%RESPONSE_CODE_DETAILS%",
        "remit": resource::RECORDS,
    });
    resource::access_log(Some(&folder.access_log()), fields)
}
