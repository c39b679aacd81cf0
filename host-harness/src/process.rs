//! What all the workers of one proxy share.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use crate::Callout;

/// The parts of Envoy's bootstrap that a module can notice.
#[derive(Clone, Debug)]
pub struct Settings {
    pub workers: usize,
    /// The most that a paused body may hold.
    pub buffer_limit: usize,
    /// Properties of the whole proxy, such as `xds.node.metadata`.
    pub properties: Properties,
    /// The clusters that a callout may name.
    pub clusters: Vec<String>,
    /// The VM's environment variables.
    pub environment: Vec<(String, String)>,
    /// The time at start, since the Unix epoch. Only [`Proxy::advance`](crate::Proxy::advance) moves it.
    pub now: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workers: 1,
            buffer_limit: 1 << 20,
            properties: Properties::default(),
            clusters: Vec::new(),
            environment: Vec::new(),
            now: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }
}

/// Values for `proxy_get_property`, by path.
#[derive(Clone, Debug, Default)]
pub struct Properties(HashMap<String, Vec<u8>>);

impl Properties {
    pub fn set(&mut self, path: &[&str], value: impl AsRef<[u8]>) {
        self.0.insert(path.join("\0"), value.as_ref().to_vec());
    }

    /// Looks up a path as the ABI spells it, with NUL between segments.
    pub(crate) fn value(&self, path: &str) -> Option<&Vec<u8>> {
        self.0.get(path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    pub level: Level,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Critical,
}

#[derive(Default)]
pub(crate) struct Process {
    pub settings: Settings,
    pub shared: SharedData,
    /// A metric's id is its position.
    pub metrics: Vec<Metric>,
    pub log: Vec<LogLine>,
    pub instructions: u64,
    /// Dispatched and not yet answered.
    pub callouts: Vec<Callout>,
}

pub(crate) struct Metric {
    pub name: String,
    pub kind: MetricKind,
    /// For a histogram, the number of samples.
    pub value: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MetricKind {
    Counter,
    Gauge,
    Histogram,
}

#[derive(Default)]
pub(crate) struct SharedData {
    pub entries: HashMap<Vec<u8>, (Vec<u8>, u32)>,
    /// How many of the next conditional writes find that another worker wrote first.
    pub races_to_lose: usize,
    last_cas: u32,
}

impl SharedData {
    /// Whether the write took place: CAS 0 always overwrites, and an absent key accepts any CAS.
    pub fn set(&mut self, key: Vec<u8>, value: Vec<u8>, cas: u32) -> bool {
        if let Some((_, current)) = self.entries.get_mut(&key)
            && cas != 0
        {
            if self.races_to_lose > 0 {
                self.races_to_lose -= 1;
                self.last_cas += 1;
                *current = self.last_cas;
            }
            if cas != *current {
                return false;
            }
        }
        self.last_cas += 1;
        self.entries.insert(key, (value, self.last_cas));
        true
    }
}
