//! A call from the command line or a file, read and judged as the filter does it.

use remit_config::Config;
use remit_engine::action::{self, Action};
use remit_engine::scope::{self, Goal};
use remit_engine::session::{self, Ledger};
use remit_engine::{Decision, Facts, Identity};
use remit_json::Document;
use remit_wire::{Fault, Limits};
use serde_json::{Value, json};

use crate::explain::Licence;

pub struct Call {
    pub tool: String,
    /// JSON text, exactly as it was given.
    pub arguments: String,
    form: Form,
}

#[derive(PartialEq)]
enum Form {
    Object,
    Freeform,
    /// A request's offer of a tool that the provider runs.
    Declaration,
}

impl Call {
    pub fn new(tool: String, arguments: String) -> Self {
        Self { tool, arguments, form: Form::Object }
    }

    pub fn freeform(tool: String, text: &str) -> Self {
        Self { tool, arguments: json!(text).to_string(), form: Form::Freeform }
    }

    /// From a decision record, which holds arguments that the filter has read.
    pub fn recorded(tool: String, arguments: String, declared: bool) -> Self {
        let form = if arguments.starts_with('{') { Form::Object } else { Form::Freeform };
        Self { tool, arguments, form: if declared { Form::Declaration } else { form } }
    }

    pub fn is_declaration(&self) -> bool {
        self.form == Form::Declaration
    }

    /// The ledger is that of the one session that `conversation` names.
    pub fn judge(
        &self,
        config: &Config,
        identity: Option<&Identity>,
        now_ms: u64,
        (conversation, goal): (&str, Option<Goal>),
        ledger: &mut dyn Ledger,
    ) -> Decision {
        let facts =
            Facts { goal, identity, now_ms, session: &|| session::Key::new(identity, None, Some(conversation)) };
        let judged = self.read(&config.wire.limits, |call| match self.form {
            Form::Declaration => config.policy.judge_declaration(call, &facts, ledger),
            Form::Object | Form::Freeform => config.policy.judge(call, &facts, ledger),
        });
        judged.unwrap_or_else(|fault| config.policy.unreadable(Some(&self.tool), &fault.to_string(), &facts))
    }

    /// Empty if the arguments cannot be read.
    pub fn actions(&self, config: &Config) -> Vec<Action> {
        self.read(&config.wire.limits, |call| action::classify(call, &config.policy.knowledge)).unwrap_or_default()
    }

    /// The start of the call, to tell it by.
    pub fn summary(&self) -> String {
        format!("{} {}", excerpt(&self.tool), excerpt(&self.arguments))
    }

    fn read<T>(&self, limits: &Limits, with: impl FnOnce(&remit_engine::Call) -> T) -> Result<T, Fault> {
        let document = if self.form == Form::Object {
            remit_wire::read_arguments(self.arguments.as_bytes(), limits)?
        } else {
            limits.check_calls(self.arguments.len())?;
            Document::parse(self.arguments.as_bytes(), limits.json_depth)?
        };
        Ok(with(&remit_engine::Call { name: &self.tool, arguments: document.root() }))
    }
}

/// What the conversation and the caller's purpose license.
pub fn scope(config: &Config, identity: Option<&Identity>, now_ms: u64, goal: Goal) -> Option<Licence> {
    let facts = Facts { goal: Some(goal), identity, now_ms, session: &|| session::Key::new(identity, None, None) };
    config.policy.scope(&facts).filter(|_| config.policy.goal_scope != scope::Mode::Off).map(Licence::of)
}

/// The record that the filter would write.
pub fn record(decision: &Decision, via: &str) -> serde_json::Map<String, Value> {
    let mut record = Vec::new();
    decision.write_record(&mut record, via, None);
    serde_json::from_slice(&record).unwrap_or_default()
}

pub fn excerpt(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(200)) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}..."),
    }
}
