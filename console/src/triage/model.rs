//! What triage's API takes and gives. Times are Unix milliseconds, as in records.

use remit_triage::licence::Head;
use remit_triage::record::{Agent, Digest, Verb, Word};
use remit_triage::severity::Weights;
use remit_triage::words::Said;
use remit_triage::{Record, Signal};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// What became of a batch of log lines.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Receipt {
    pub kept: i64,
    /// They were here already.
    pub repeated: i64,
    /// They are older than what is kept.
    pub expired: i64,
    pub malformed: i64,
    /// Of the first few that were malformed.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    pub cause: String,
}

/// One record, and what triage makes of it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Call {
    pub serial: i64,
    pub source: String,
    pub record: Box<RawValue>,
    pub severity: f64,
    pub signals: Vec<Said>,
    pub licence: Option<f32>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Finding {
    pub id: Digest,
    pub severity: f64,
    /// How many like calls it stands for.
    pub count: i64,
    pub first: i64,
    pub last: i64,
    pub agents: Vec<Digest>,
    /// The gravest of them.
    pub call: Call,
    pub mark: Option<Mark>,
    pub draft: Option<Draft>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Findings {
    pub findings: Vec<Finding>,
    pub more: bool,
}

/// Whether a finding deserved attention.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Right,
    Wrong,
}

impl Verdict {
    /// Also the state of a finding that is so marked.
    pub fn name(self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Wrong => "wrong",
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Mark {
    pub verdict: Verdict,
    pub by: String,
    pub at: i64,
    /// The call that the reviewer saw.
    pub serial: i64,
}

/// A mark as it is made. No verdict takes the mark back.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Marking {
    pub verdict: Option<Verdict>,
    pub serial: i64,
}

/// A model's opinion. It never closes a finding.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub verdict: Verdict,
    pub narrative: String,
    pub model: String,
    /// The call that the model saw.
    pub serial: i64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub state: State,
    pub agent: Option<Digest>,
    pub verb: Option<Verb>,
    pub reason: Option<Word>,
    pub signal: Option<Word>,
    pub hours: Option<u32>,
    pub limit: Option<u16>,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    Right,
    Wrong,
    All,
}

/// A finding's session, oldest first.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timeline {
    pub calls: Vec<Call>,
    /// Whether the session has more calls before these, and after them.
    pub earlier: bool,
    pub later: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Status {
    pub records: i64,
    /// About how many of them are yet to be analysed.
    pub waiting: i64,
    pub open: i64,
    pub marks: i64,
    pub repeated: i64,
    pub expired: i64,
    pub malformed: i64,
    pub last_fault: Option<String>,
    pub keep_days: u32,
    pub licence: Option<Licensing>,
    /// Those that were heard from last.
    pub agents: Vec<Agent>,
    pub reasons: Vec<String>,
    pub signals: Vec<Kind>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Licensing {
    pub encoder: String,
    /// About how many records it has yet to look at.
    pub waiting: i64,
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Kind {
    pub kind: String,
    pub title: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChartQuery {
    pub by: Axis,
    pub span: Span,
    pub agent: Option<Digest>,
    /// Counts only by agent.
    pub verb: Option<Verb>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    Agent,
    Reason,
    #[default]
    Verb,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Hour,
    #[default]
    Day,
    Month,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Chart {
    pub start: i64,
    pub step: i64,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Series {
    pub name: String,
    pub counts: Vec<i64>,
}

/// A marked call, as it stood when it was marked.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Example {
    pub record: Record,
    pub signals: Vec<Signal>,
    pub right: bool,
    pub model_labelled: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Examples {
    pub examples: Vec<Example>,
}

/// What training has put in place. `None` is as shipped.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub weights: Option<Weights>,
    pub head: Option<Head>,
}
