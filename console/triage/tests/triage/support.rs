use remit_triage::history::{Arrival, History};
use remit_triage::record::Digest;
use remit_triage::{Record, Signal};
use serde_json::{Value, json};

pub const MINUTE: i64 = 60_000;
pub const START: i64 = 1_800_000_000_000;

/// A history, and the circumstances of the next record.
pub struct Watch {
    pub history: History,
    pub now: i64,
    pub source: String,
    serial: i64,
}

impl Watch {
    pub fn new() -> Self {
        Self { history: History::default(), now: START, source: "a".into(), serial: 0 }
    }

    /// One whose agent has read five files in each of twelve windows.
    pub fn settled() -> Self {
        let mut watch = Self::new();
        for _ in 0..12 {
            (0..5).for_each(|file| assert_eq!(watch.see(read("path relative", file)), []));
            watch.now += 10 * MINUTE;
        }
        watch
    }

    pub fn see(&mut self, changes: Value) -> Vec<Signal> {
        self.serial += 1;
        let record = Record::parse(&with(with(plain(), json!({"time": self.now})), changes).to_string()).unwrap();
        self.history.observe(&record, Arrival { serial: self.serial, at: self.now, source: &self.source })
    }
}

pub fn plain() -> Value {
    json!({
        "time": START, "via": "anthropic", "verb": "allow", "stage": "none", "enforced": true, "tool": "read_file",
        "identity": agent(1), "session": Digest(1),
    })
}

pub fn agent(number: i64) -> Value {
    json!({"id": Digest(number), "type": "bot", "subject": "/opt/bot"})
}

pub fn with(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

pub fn touch(class: &str, shape: &str, hash: i64) -> Value {
    json!({"classes": [class], "touches": [{"class": class, "shape": shape, "hash": Digest(hash)}]})
}

pub fn read(shape: &str, hash: i64) -> Value {
    touch("read", shape, hash)
}

pub fn fetch(host: i64) -> Value {
    with(touch("network-egress", "host name", host), json!({"tool": "fetch"}))
}

pub fn denied(record: Value) -> Value {
    with(record, json!({"verb": "deny"}))
}
