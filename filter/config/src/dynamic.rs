//! The `dynamic` section.

use remit_engine::dynamic::{Dynamic, Hours, Policies};
use remit_protocol::coherence::Api;
use serde::Deserialize;

use crate::Error;
use crate::console::word;

/// The model that compares calls with their purposes.
#[derive(Clone, Debug)]
pub struct Checker {
    /// The Envoy cluster.
    pub cluster: String,
    /// The Host header.
    pub authority: String,
    /// The endpoint's path.
    pub path: String,
    /// Its dialect.
    pub api: Api,
    /// The model's name.
    pub model: String,
    /// The variable in the VM's environment that holds the key.
    pub key_variable: String,
    /// How long an answer may take.
    pub timeout_ms: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Section {
    policies: Option<Vec<String>>,
    hours: Option<Hours>,
    recent_envelopes: Option<usize>,
    trust_proxy: bool,
    coherence: Option<Coherence>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Coherence {
    cluster: String,
    authority: String,
    path: Option<String>,
    #[serde(default)]
    api: Api,
    model: String,
    key_variable: Option<String>,
    timeout_ms: Option<u64>,
}

impl Section {
    pub(crate) fn compile(self) -> Result<(Dynamic, Option<Checker>), Error> {
        let policies = self.policies.map(|lines| Policies::new(&lines.join("\n"))).transpose();
        let dynamic = Dynamic {
            policies: policies.map_err(|error| Error::invalid("dynamic.policies", error))?,
            hours: self.hours,
            recent_envelopes: self.recent_envelopes.unwrap_or(Dynamic::default().recent_envelopes),
            trust_proxy: self.trust_proxy,
        };
        Ok((dynamic, self.coherence.map(Coherence::compile).transpose()?))
    }
}

impl Coherence {
    fn compile(self) -> Result<Checker, Error> {
        let word = |key: &str, typed: &str| word(&format!("dynamic.coherence.{key}"), typed);
        let path = word("path", self.path.as_deref().unwrap_or(self.api.default_path()))?;
        if !path.starts_with('/') {
            return Err(Error::invalid("dynamic.coherence.path", "expected a path, such as /v1/messages"));
        }
        let timeout_ms = Some(self.timeout_ms.unwrap_or(1500)).filter(|timeout| (1..=60_000).contains(timeout));
        Ok(Checker {
            cluster: word("cluster", &self.cluster)?,
            authority: word("authority", &self.authority)?,
            path,
            api: self.api,
            model: word("model", &self.model)?,
            key_variable: word(
                "key_variable",
                self.key_variable.as_deref().unwrap_or(self.api.default_key_variable()),
            )?,
            timeout_ms: timeout_ms
                .ok_or_else(|| Error::invalid("dynamic.coherence.timeout_ms", "expected 1 to 60000"))?,
        })
    }
}
