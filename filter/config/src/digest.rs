//! A short name for what a config says, the same on disk and in a proxy.

use std::fmt;

use serde_json::{Map, Value, json};
use sha2::{Digest as _, Sha256};

/// The member in which a rendered config names the file that it was made from.
const SOURCE: &str = "rendered_from";

/// The first 48 bits of a SHA-256, so that a gauge holds it exactly. It tells versions apart; it is no signature.
///
/// Spacing, the order of keys, nulls and the spelling of numbers do not count, since Istio changes them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Digest(pub u64);

impl Digest {
    /// A config that was [stamped](Self::stamp), and not changed since, has the digest of its source.
    pub fn of(config: &Map<String, Value>) -> Self {
        let own = Self::without_stamp(config);
        let stamp = config.get(SOURCE).and_then(|stamp| stamp.as_str()?.split_once(':'));
        let source = stamp.filter(|(_, stamped)| *stamped == own.to_string());
        source.and_then(|(source, _)| u64::from_str_radix(source, 16).ok()).map_or(own, Self)
    }

    /// Marks `rendered` as the config of this digest, with what its place of deployment adds.
    pub fn stamp(self, rendered: &mut Map<String, Value>) {
        rendered.insert(SOURCE.into(), json!(format!("{self}:{}", Self::without_stamp(rendered))));
    }

    fn without_stamp(config: &Map<String, Value>) -> Self {
        let text = object(config.iter().filter(|(key, _)| *key != SOURCE)).to_string();
        Self(Sha256::digest(text).iter().take(6).fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:012x}", self.0)
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a String, &'a Value)>) -> Value {
    let mut members = Vec::from_iter(members.filter(|(_, value)| !value.is_null()));
    // Another crate in the build can make serde_json keep the order of insertion.
    members.sort_by_key(|(key, _)| *key);
    members.into_iter().map(|(key, value)| (key.clone(), canonical(value))).collect()
}

fn canonical(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(members) => object(members.iter()),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    fn digest(text: &str) -> super::Digest {
        crate::load(text.as_bytes()).unwrap().digest
    }

    #[test]
    fn follows_the_meaning_and_not_the_spelling() {
        let plain = digest(r#"{"mode":"observe","limits":{"json_depth":64}}"#);
        let respelt = "\u{feff}{\r\n \"limits\": {\"json_depth\": 64.0}, \"refusal\": null, \"mode\": \"observe\"}";
        assert_eq!(digest(respelt), plain);
        assert_ne!(digest(r#"{"mode":"observe","limits":{"json_depth":65}}"#), plain);
    }

    #[test]
    fn a_stamp_counts_until_the_rendered_config_is_edited() {
        let source = digest("{}");
        let mut rendered = serde_json::from_str(r#"{"guarded_hosts": ["llm.internal"]}"#).unwrap();
        source.stamp(&mut rendered);
        let text = serde_json::to_string(&rendered).unwrap();
        assert_eq!(digest(&text), source);
        assert_ne!(digest(&text.replace("internal", "example")), source);
    }
}
