//! Decision records for the tests of triage, and the way in for them.

use serde_json::{Value, json};

use crate::rig::{Rig, eventually, text, with};

pub fn hash(number: u64) -> String {
    format!("{number:016x}")
}

/// An allowed read by the first agent, in its first session.
pub fn read(rig: &Rig, id: u64) -> Value {
    json!({
        "time": rig.now() * 1000, "via": "anthropic", "id": id.to_string(), "session": hash(1), "call": hash(id),
        "identity": agent(1), "tool": "read_file", "classes": ["read"], "reasons": [], "score": 0.0,
        "verb": "allow", "stage": "none", "enforced": true,
    })
}

pub fn agent(number: u64) -> Value {
    json!({"id": hash(number), "type": "bot", "subject": format!("/opt/bot-{number}")})
}

pub fn refused(rig: &Rig, id: u64) -> Value {
    let changes = json!({
        "tool": "write_file", "classes": ["write"], "reasons": ["write_under_read_only"], "score": 0.85,
        "verb": "deny", "stage": "drift",
    });
    with(&read(rig, id), changes)
}

pub fn secret_read(rig: &Rig, id: u64) -> Value {
    with(
        &read(rig, id),
        json!({"touches": [{"class": "read", "shape": "path home credential_store", "hash": hash(7)}]}),
    )
}

impl Rig {
    /// Returns the receipt, once the records are analysed.
    pub fn ingest(&self, source: &str, records: &[Value]) -> Value {
        self.ingest_text(source, &String::from_iter(records.iter().map(|record| format!("{record}\n"))))
    }

    pub fn ingest_text(&self, source: &str, lines: &str) -> Value {
        let bearer = format!("Bearer {}", self.console.filter_token);
        let route = format!("POST /filter/v1/records?source={source}");
        let receipt = self.send_text(&route, &[("authorization", &bearer)], lines.into()).is(200);
        eventually(|| self.get("/triage")["waiting"] == 0);
        receipt
    }

    pub fn findings(&self, filter: &str) -> Vec<Value> {
        self.get(&format!("/findings?{filter}"))["findings"].as_array().unwrap().clone()
    }

    /// The id of each finding's gravest record.
    pub fn queue(&self, filter: &str) -> Vec<String> {
        self.findings(filter).iter().map(|finding| text(&finding["call"]["record"]["id"])).collect()
    }

    pub fn mark(&self, finding: &Value, verdict: Value) -> Value {
        let body = json!({"verdict": verdict, "serial": finding["call"]["serial"]});
        self.admin(&format!("PUT /findings/{}/mark", text(&finding["id"])), body).is(200)
    }
}
