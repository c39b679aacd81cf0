//! Stands in for the human at a console.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use remit_console::triage::model::{Finding, Findings, Status};
use remit_console::{
    Console,
    model::{Request, Requests},
    triage::model::Receipt,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::http;

/// Bounds a failure only.
const PATIENCE: Duration = Duration::from_secs(50);

/// A client of the console's API.
pub struct Approver {
    client: ureq::Agent,
    api: String,
    bearer: String,
}

impl Approver {
    pub fn new(url: &str, token: &str) -> Self {
        Self { client: http::client(), api: format!("{url}/api/v1"), bearer: format!("Bearer {token}") }
    }

    /// Waits until at least so many requests are pending, and gives them all.
    pub fn pending(&self, count: usize) -> Result<Vec<Request>> {
        let start = Instant::now();
        while self.get::<Requests>("requests?limit=1")?.pending < count as i64 {
            ensure!(start.elapsed() < PATIENCE, "the console never had {count} pending requests");
            thread::sleep(Duration::from_millis(10));
        }
        self.all("requests")
    }

    /// The requests that are no longer pending.
    pub fn history(&self) -> Result<Vec<Request>> {
        self.all("history")
    }

    /// Waits until triage has analysed at least so many records, and gives the open findings, gravest first.
    pub fn findings(&self, records: usize) -> Result<Vec<Finding>> {
        let start = Instant::now();
        while self.get("triage").map(|it: Status| it.records < records as i64 || it.waiting > 0)? {
            ensure!(start.elapsed() < PATIENCE, "triage never had {records} records");
            thread::sleep(Duration::from_millis(20));
        }
        Ok(self.get::<Findings>("findings")?.findings)
    }

    /// `verb` is `approve` or `reject`. Returns once the console has acknowledged it.
    pub fn decide(&self, request: &Request, verb: &str) -> Result<()> {
        let url = format!("{}/requests/{}/{verb}", self.api, request.id);
        let post = http::post(&self.client, &url, &[http::JSON, ("authorization", &self.bearer)]);
        read::<Value>(post.send(json!({"round": request.round}).to_string())?).map(drop)
    }

    fn all(&self, list: &str) -> Result<Vec<Request>> {
        let mut all = Vec::new();
        loop {
            let page: Requests = self.get(&format!("{list}?offset={}", all.len()))?;
            if page.requests.is_empty() {
                return Ok(all);
            }
            all.extend(page.requests);
        }
    }

    /// `path` is under `/api/v1/`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        read(self.client.get(format!("{}/{path}", self.api)).header("authorization", &self.bearer).call()?)
    }
}

/// Sends log lines, as a proxy's log shipper does.
pub fn ingest(client: &ureq::Agent, console: &Console, lines: &str) -> Result<Receipt> {
    let (url, bearer) = (format!("{}/filter/v1/records", console.url), format!("Bearer {}", console.filter_token));
    read(http::post(client, &url, &[("authorization", &bearer)]).send(lines)?)
}

/// The `console` section of a config for [`Listener::console`](crate::envoy::Listener::console).
pub fn section(cosigner: impl ToString) -> Value {
    json!({"cluster": "remit-console", "cosigner": cosigner.to_string()})
}

fn read<T: DeserializeOwned>(reply: ureq::http::Response<ureq::Body>) -> Result<T> {
    let (head, mut body) = reply.into_parts();
    let body = body.read_to_string()?;
    ensure!(head.status == 200, "the console answered {}: {body}", head.status);
    Ok(serde_json::from_str(&body)?)
}
