//! The flags that narrow triage's queue, and the reading of it.

use std::collections::HashSet;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_console::triage::model::{Call, Finding, Findings, Status, Verdict};
use remit_triage::record::{Agent, Digest, Touch};
use serde::{Deserialize, Serialize};

use super::Client;
use crate::report::Usage;

const PAGE: usize = 200;

#[derive(clap::Args)]
#[group(skip)]
pub struct Filters {
    /// Only this agent, by its id, subject or type
    #[arg(long)]
    agent: Option<String>,

    /// Only what the filter gave this verb
    #[arg(long, ignore_case = true, value_parser = one_of(&["allow", "ask", "deny", "kill"]))]
    verb: Option<String>,

    /// Only with this reason, such as forbidden
    #[arg(long)]
    reason: Option<String>,

    /// Only with this signal, such as fleet or taint
    #[arg(long)]
    signal: Option<String>,

    /// Only what was seen in the last N hours
    #[arg(long, value_name = "N")]
    hours: Option<u32>,

    /// How many findings to take
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

impl Filters {
    /// The gravest findings in this state that pass the flags and `wanted`.
    pub fn read(&self, console: &Client, state: &str, wanted: impl Fn(&Finding) -> bool) -> Result<Findings> {
        let query = self.query(&console.get("/triage")?)?;
        let (mut findings, mut seen) = (Vec::new(), HashSet::new());
        for offset in (0..).step_by(PAGE) {
            let page: Findings =
                console.get(&format!("/findings?state={state}&limit={PAGE}&offset={offset}{query}"))?;
            // A finding that arrives between two pages pushes another onto both.
            findings.extend(page.findings.into_iter().filter(|it| wanted(it) && seen.insert(it.id)));
            if !page.more || findings.len() > self.limit {
                break;
            }
        }
        let more = findings.len() > self.limit;
        findings.truncate(self.limit);
        Ok(Findings { findings, more })
    }

    /// Names are looked up, since a mistyped one would otherwise read as "nothing was found".
    fn query(&self, status: &Status) -> Result<String> {
        let signals = Vec::from_iter(status.signals.iter().map(|signal| signal.kind.clone()));
        let chosen = [
            ("agent", self.agent.as_deref().map(|typed| agent(typed.trim(), &status.agents)).transpose()?),
            ("verb", self.verb.clone()),
            ("reason", self.reason.as_deref().map(|typed| known("reason", typed, &status.reasons)).transpose()?),
            ("signal", self.signal.as_deref().map(|typed| known("signal", typed, &signals)).transpose()?),
            ("hours", self.hours.map(|hours| hours.to_string())),
        ];
        Ok(chosen.into_iter().filter_map(|(name, value)| Some(format!("&{name}={}", value?))).collect())
    }
}

/// What a record holds only with `records.arguments` on. Triage itself does not read it.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Details {
    pub arguments: Option<String>,
    pub resources: Vec<String>,
}

impl Details {
    pub fn of(call: &Call) -> Self {
        serde_json::from_str(call.record.get()).unwrap_or_default()
    }
}

/// Gives lower case.
pub fn one_of(words: &'static [&'static str]) -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(words).map(|word| word.to_ascii_lowercase())
}

pub fn agent_name(agent: &Agent) -> String {
    format!("{} {} ({})", agent.r#type, agent.subject, agent.id)
}

pub fn touch_words(touch: &Touch) -> String {
    format!("{} {}", touch.class.as_ref().map_or("unknown", |class| class.as_str()), touch.shape)
}

pub fn verdict_named(name: &str) -> Option<Verdict> {
    [Verdict::Right, Verdict::Wrong].into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()))
}

fn known(what: &str, typed: &str, names: &[String]) -> Result<String, Usage> {
    let name = names.iter().find(|name| name.eq_ignore_ascii_case(typed.trim()));
    name.cloned().ok_or_else(|| Usage(format!("{typed:?} is no {what}; expected one of {}", names.join(", "))))
}

fn agent(typed: &str, agents: &[Agent]) -> Result<String> {
    if let Ok(id) = typed.parse::<Digest>() {
        return Ok(id.to_string());
    }
    let matching = Vec::from_iter(agents.iter().filter(|it| it.subject == typed || it.r#type == typed));
    match matching.as_slice() {
        [only] => Ok(only.id.to_string()),
        [] => bail!(Usage(format!("the console lists no agent {typed:?}; give an id, a whole subject or a type"))),
        [one, other, ..] => {
            let (count, one, other) = (matching.len(), agent_name(one), agent_name(other));
            bail!(Usage(format!("{count} agents are {typed:?}, such as {one} and {other}; give one's id")))
        }
    }
}
