//! `remit check`

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use remit_config::Config;
use remit_engine::descriptor::Status;
use remit_engine::identity::Source;
use remit_engine::{Call, Decision, Facts, Identity, Verb, action, session};
use remit_json::Document;
use remit_wire::{Fault, Limits};
use serde_json::json;

use crate::report::Report;
use crate::{agent, config, input, time};

/// Judge one tool call as the filter would, and explain the verdict
///
/// The call is judged as the first of its session, and is never run. Exits with 0 for allow and
/// with 1 for ask, deny or kill. The caller is the config's static identity, or else the only agent
/// that has descriptors.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit check read_file '{\"path\": \"Cargo.lock\"}'
  remit check refund --for-workload spiffe://cluster.local/ns/shop/sa/support < arguments.json
  remit check read_file '{\"path\": \".env\"}' --at 2030-01-31 --json")]
pub struct Check {
    /// The tool's name
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    tool: String,

    /// A JSON object, or - for standard input [default: standard input, unless that is a terminal]
    arguments: Option<String>,

    /// Take the arguments as a free-form tool's text, not as JSON
    #[arg(long)]
    freeform: bool,

    #[command(flatten)]
    agent: agent::Flags,

    /// The time of the call: 2030-01-31, 2030-01-31T09:00Z or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<u64>,
}

impl Check {
    pub fn run(self, path: &Path) -> Result<Report> {
        let at = self.at.unwrap_or_else(time::now);
        let loaded = config::load(path, &config::read(path)?)?;
        let identity = self.caller(&loaded, at)?;
        let identity = identity.as_ref();
        let facts = Facts { goal: None, identity, now_ms: time::millis(at), session: &|| session::Key::new(identity, None, None) };

        let text = self.text()?;
        let (decision, actions) = match read(&text, &loaded.wire.limits, self.freeform) {
            Ok(document) => {
                let call = Call { name: &self.tool, arguments: document.root() };
                let actions = action::classify(&call, &loaded.policy.knowledge);
                (loaded.policy.judge(&call, &facts, &mut session::Memory::default()), actions)
            }
            Err(fault) => (loaded.policy.unreadable(Some(&self.tool), &fault.to_string(), &facts), Vec::new()),
        };
        let mut report = self.explain(&decision, identity, &actions)?;
        report.warnings = config::warnings(&loaded);
        report.warnings.extend(identity.and_then(|identity| agent::mismatch(loaded.identity.as_ref(), identity)));
        Ok(report)
    }

    fn caller(&self, config: &Config, at: u64) -> Result<Option<Identity>> {
        match (self.agent.identity()?, &config.identity) {
            (Some(named), _) => Ok(Some(named)),
            (None, Some(Source::Static(only))) => Ok(Some(only.clone())),
            (None, _) if config.policy.descriptors().is_none() => Ok(None),
            (None, _) => {
                let standings = config::standings(config, at).into_iter();
                let signed = standings.filter(|standing| !matches!(standing.status, Status::Rejected(_)));
                let mut agents = signed.filter_map(|standing| standing.identity);
                let only = agents.next().filter(|first| agents.all(|other| other == *first));
                Ok(Some(only.ok_or_else(agent::missing)?))
            }
        }
    }

    /// The arguments as JSON text.
    fn text(&self) -> Result<String> {
        let text = match self.arguments.as_deref() {
            None if io::stdin().is_terminal() => String::new(),
            None | Some("-") => input::read(Path::new("-"))?,
            Some(text) => text.into(),
        };
        Ok(if self.freeform { json!(text).to_string() } else { text })
    }

    fn explain(&self, decision: &Decision, caller: Option<&Identity>, actions: &[action::Action]) -> Result<Report> {
        let refusal = (decision.verb != Verb::Allow).then(|| decision.refusal());
        let actions: Vec<(_, Vec<_>)> = (actions.iter())
            .map(|it| (it.class.map(action::Class::name), it.resources.iter().map(ToString::to_string).collect()))
            .collect();
        let mut record = Vec::new();
        decision.write_record(&mut record, "check", None);
        let mut record: serde_json::Map<_, _> = serde_json::from_slice(&record)?;
        let listed = actions.iter().map(|(class, resources)| json!({"class": class, "resources": resources}));
        record.insert("actions".into(), listed.collect());
        record.insert("refusal".into(), json!(refusal));

        let mut report = Report::new(record.into());
        report.refused = refusal.is_some();
        report.line(format!("{}: {}", decision.verb.name(), self.tool));
        report.field("agent", caller.map_or("(none)".into(), agent::display));
        report.field("descriptor", decision.descriptor.as_deref().unwrap_or("(none)"));
        for (class, resources) in &actions {
            report.field("action", format!("{} {}", class.unwrap_or("unclassified"), resources.join(", ")).trim_end());
        }
        for reason in &decision.reasons {
            report.field("reason", format!("{}: {}", reason.name(), reason.explanation()));
        }
        match decision.threshold {
            Some(threshold) => report.field("score", format!("{:.2}, which reaches {threshold:.2}", decision.score)),
            None => report.field("score", format!("{:.2}", decision.score)),
        }
        if decision.session.is_some() && !report.refused {
            report.field("session", "this drift adds to the session's total; a run of them is stopped");
        }
        if let Some(refusal) = refusal {
            report.field("agent is told", refusal);
        }
        Ok(report)
    }
}

fn read<'a>(text: &'a str, limits: &Limits, freeform: bool) -> Result<Document<'a>, Fault> {
    if !freeform {
        return remit_wire::read_arguments(text.as_bytes(), limits);
    }
    limits.check_calls(text.len())?;
    Ok(Document::parse(text.as_bytes(), limits.json_depth)?)
}
