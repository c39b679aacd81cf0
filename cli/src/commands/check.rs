//! `remit check`

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use remit_conversation::Conversation;
use remit_engine::action::Action;
use remit_engine::scope::{Goal, Memo};
use remit_engine::{Decision, Identity, Stage, Verb, session};
use serde_json::json;

use crate::call::{self, Call};
use crate::explain::Licence;
use crate::report::Report;
use crate::{agent, config, explain, input, time};

/// Judge one tool call as the filter would, and explain the verdict
///
/// The call is judged as the first of its session, and is never run. Exits with 0 for allow and
/// with 1 for ask, deny or kill. The caller is the config's static identity, or else the only agent
/// that has descriptors.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit check read_file '{\"path\": \"Cargo.lock\"}'
  remit check Bash '{\"command\": \"git push\"}' --goal 'Fix the failing test'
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

    /// What the human asked for; repeat it for later turns [default: no conversation, so goal scope abstains]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Vec<String>,

    /// What an earlier tool call returned; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "goal")]
    result: Vec<String>,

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
        let identity = self.agent.caller(&loaded, at)?;
        let identity = identity.as_ref();
        let call = self.call()?;
        let (conversation, memo) = (self.conversation(), Memo::default());
        let goal = (!self.goal.is_empty()).then_some(Goal { source: &conversation, memo: &memo });
        let decision = call.judge(&loaded, identity, time::millis(at), ("", goal), &mut session::Memory::default());
        let scope = goal.and_then(|goal| call::scope(&loaded, identity, time::millis(at), goal));
        let mut report = self.explain(&decision, identity, &call.actions(&loaded), scope.as_ref());
        report.warnings = config::warnings(&loaded);
        if goal.is_some() && scope.is_none() {
            report.warnings.push("--goal has no effect, since `goal_scope.mode` is off".into());
        }
        report.warnings.extend(identity.and_then(|identity| agent::mismatch(loaded.identity.as_ref(), identity)));
        Ok(report)
    }

    fn conversation(&self) -> Conversation<'_> {
        let mut conversation = Conversation::default();
        self.goal.iter().for_each(|turn| conversation.user(turn.into()));
        self.result.iter().for_each(|result| conversation.environment(result.into()));
        conversation
    }

    fn call(&self) -> Result<Call> {
        let text = match self.arguments.as_deref() {
            None if io::stdin().is_terminal() => String::new(),
            None | Some("-") => input::read(Path::new("-"))?,
            Some(text) => text.into(),
        };
        let tool = self.tool.clone();
        Ok(if self.freeform { Call::freeform(tool, &text) } else { Call::new(tool, text) })
    }

    fn explain(
        &self,
        decision: &Decision,
        caller: Option<&Identity>,
        actions: &[Action],
        scope: Option<&Licence>,
    ) -> Report {
        let refusal = (decision.verb != Verb::Allow).then(|| decision.refusal());
        let mut record = call::record(decision, "check");
        record.insert("actions".into(), actions.iter().map(explain::action_to_json).collect());
        record.insert("refusal".into(), json!(refusal));
        record.insert("scope".into(), json!(scope));
        record.insert("difference".into(), json!(explain::difference(decision)));

        let mut report = Report::new(record.into());
        report.refused = refusal.is_some();
        report.line(format!("{}: {}", decision.verb.name(), self.tool));
        report.field("agent", caller.map_or("(none)".into(), agent::display));
        report.field("descriptor", decision.descriptor.as_deref().unwrap_or("(none)"));
        explain::actions(actions, &mut report);
        if actions.is_empty() && decision.stage != Stage::Wire {
            report.field("action", "(no effect)");
        }
        if let Some(scope) = scope {
            scope.describe(&mut report);
        }
        explain::reasons(decision).iter().for_each(|reason| report.field("reason", reason));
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
        report
    }
}
