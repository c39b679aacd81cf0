//! Turns an export into log lines, by the proxy that wrote them.

use std::collections::BTreeMap;

use axum::body::Bytes;
use prost::{DecodeError, Message};
use serde_json::{Map, Value, json};

use super::messages::{AnyValue, ExportRequest, KeyValue, Kind, LogRecord, ResourceLogs};

/// The attributes of a resource that name a proxy, best first. `node_name` is Envoy's own.
const RESOURCE_NAMES: [&str; 4] = ["k8s.pod.name", "host.name", "node_name", "service.instance.id"];
const UNNAMED: &str = "unnamed";

#[derive(Default)]
pub struct Batch {
    /// Log lines, by source.
    pub lines: BTreeMap<String, String>,
    pub log_records: i64,
    /// The log records that are not protobuf.
    pub undecodable: i64,
}

impl Batch {
    pub fn read(export: Bytes) -> Result<Self, DecodeError> {
        let mut batch = Self::default();
        for logs in ExportRequest::decode(export)?.resource_logs {
            let logs = ResourceLogs::decode(logs)?;
            let resource = logs.resource.unwrap_or_default().values;
            let source = RESOURCE_NAMES.iter().find_map(|key| word(&resource, key));
            for record in logs.scope_logs.into_iter().flat_map(|scope| scope.log_records) {
                batch.log_records += 1;
                match LogRecord::decode(record) {
                    Ok(record) => batch.add(&record, source.as_deref().unwrap_or(UNNAMED)),
                    Err(_) => batch.undecodable += 1,
                }
            }
        }
        Ok(batch)
    }

    fn add(&mut self, record: &LogRecord, resource: &str) {
        let line = match find(&record.attributes, "decisions") {
            Some(decisions) => json!({"decisions": to_json(decisions)}),
            None => record.body.as_ref().map(to_json).unwrap_or_default(),
        };
        let line = match line {
            Value::String(text) => text,
            structured => structured.to_string(),
        };
        // Logs hold other things, and each source costs a write.
        let found = remit_triage::lines::records(&line);
        if !found.records.is_empty() || found.fault.is_some() {
            let source = word(&record.attributes, "proxy").unwrap_or_else(|| resource.into());
            self.lines.entry(source).or_default().extend([&line, "\n"]);
        }
    }
}

/// The credential in an export's first log record, which speaks for the export as a header would.
pub fn credential(export: Bytes) -> Option<String> {
    let logs = ResourceLogs::decode(ExportRequest::decode(export).ok()?.resource_logs.into_iter().next()?).ok()?;
    let record = logs.scope_logs.into_iter().flat_map(|scope| scope.log_records).next()?;
    word(&LogRecord::decode(record).ok()?.attributes, "credential")
}

fn find<'a>(fields: &'a [KeyValue], key: &str) -> Option<&'a AnyValue> {
    fields.iter().find(|field| field.key == key)?.value.as_ref()
}

/// An attribute's text, if it has one. Envoy writes a hyphen for none.
fn word(fields: &[KeyValue], key: &str) -> Option<String> {
    let Some(Kind::String(bytes)) = &find(fields, key)?.kind else { return None };
    Some(text(bytes.trim_ascii())).filter(|word| !matches!(word.as_str(), "" | "-"))
}

/// The decoder has bounded the depth.
fn to_json(value: &AnyValue) -> Value {
    match &value.kind {
        None => Value::Null,
        Some(Kind::String(bytes) | Kind::Bytes(bytes)) => text(bytes).into(),
        Some(Kind::Bool(it)) => (*it).into(),
        Some(Kind::Int(it)) => (*it).into(),
        // A collector that parses JSON makes every number a double.
        Some(Kind::Double(it)) if *it == (*it as i64) as f64 => (*it as i64).into(),
        Some(Kind::Double(it)) => (*it).into(),
        Some(Kind::Array(array)) => array.values.iter().map(to_json).collect(),
        Some(Kind::Fields(fields)) => {
            let member = |field: &KeyValue| (text(&field.key), field.value.as_ref().map(to_json).unwrap_or_default());
            Map::from_iter(fields.values.iter().map(member)).into()
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
