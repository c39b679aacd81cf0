//! Counts what a run's access log says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::gateway::Upstream;

/// The summary names this many kinds of stopped call; the log has the rest.
const MAX_KINDS: usize = 20;

#[derive(Default, Serialize)]
pub struct Tally {
    pub model_requests: u64,
    pub mcp_requests: u64,
    pub allowed: u64,
    pub refused: u64,
    /// Calls that passed only because a stage observes.
    pub observed: u64,
    /// How often each kind of call was stopped, or would have been.
    pub stopped: BTreeMap<String, u64>,
    /// How often the proxy itself failed a request, by route and cause.
    pub failures: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
pub struct Exchange {
    route: Option<String>,
    method: Option<String>,
    status: u16,
    details: Option<String>,
    failure: Option<String>,
    decisions: Option<String>,
}

impl Exchange {
    pub fn records(&self) -> Vec<Value> {
        self.decisions.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

impl Tally {
    pub fn add_exchange(&mut self, exchange: &Exchange, upstreams: &[Upstream]) {
        let Some(upstream) = upstreams.iter().find(|it| Some(&it.route.name) == exchange.route.as_ref()) else {
            return;
        };
        let details = exchange.details.as_deref().unwrap_or_default();
        let is_canary =
            exchange.status == remit_config::canary::STATUS && details.is_empty() && exchange.decisions.is_none();
        if exchange.method.as_deref() == Some("POST") && !is_canary {
            *if upstream.is_mcp { &mut self.mcp_requests } else { &mut self.model_requests } += 1;
        }
        if exchange.status >= 500 && !matches!(details, "" | "via_upstream") {
            let cause = exchange.failure.as_deref().filter(|it| !it.is_empty()).unwrap_or(details);
            count(&mut self.failures, format!("{} ({cause})", upstream.route.url.origin()));
        }
    }

    pub fn add_record(&mut self, record: &Value) {
        let text = |key| record.get(key).and_then(Value::as_str);
        let verb = text("verb").unwrap_or_default();
        if verb == "allow" {
            self.allowed += 1;
            return;
        }
        let is_enforced = record.get("enforced") != Some(&Value::Bool(false));
        *if is_enforced { &mut self.refused } else { &mut self.observed } += 1;
        let reasons = record.get("reasons").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let reasons = Vec::from_iter(reasons).join(", ");
        let (mood, tool) = (if is_enforced { "" } else { "would " }, text("tool").unwrap_or("(a request)"));
        count(&mut self.stopped, format!("{mood}{verb} {tool}: {reasons}"));
    }
}

fn count(counts: &mut BTreeMap<String, u64>, kind: String) {
    let has_room = counts.len() < MAX_KINDS || counts.contains_key(&kind);
    *counts.entry(if has_room { kind } else { "others".into() }).or_default() += 1;
}
