//! A decision as one line of JSON.

use remit_conversation::History;

use super::line::Object;
use super::{Decision, Verb};
use crate::action::{Action, Class, Marks};
use crate::scope::Excess;
use crate::trace::Trace;
use crate::{Call, Mode, text};

const MAX_CALL_ID_BYTES: usize = 128;
const MAX_ARGUMENT_BYTES: usize = 2048;
const MAX_RESOURCES: usize = 16;
const MAX_RESOURCE_BYTES: usize = 256;

impl Decision {
    /// Appends the record as a JSON object in printable ASCII, with no line ending.
    pub fn write_record(&self, out: &mut Vec<u8>, via: &str, call_id: Option<&str>) {
        out.reserve(512);
        let mut record = Object::open(out);
        record.number("time", self.time_ms);
        record.text("via", via);
        record.text_or_null("call_id", call_id.map(|id| text::clip(id, MAX_CALL_ID_BYTES)));
        match &self.identity {
            None => record.text_or_null("identity", None),
            Some(identity) => {
                let mut caller = record.object("identity");
                caller.text("id", identity.id());
                caller.text("type", identity.agent_type());
                caller.text("subject", identity.subject());
                caller.close();
            }
        }
        record.text_or_null("descriptor", self.descriptor.as_deref());
        record.text_or_null("tool", self.tool.as_deref());
        if self.declared {
            record.flag("declared", true);
        }
        record.list("classes", &mut self.classes.iter().map(|class| class.name()));
        record.list("reasons", &mut self.reasons.iter().map(|reason| reason.name()));
        self.write_grounds(&mut record);
        record.fraction("score", Some(self.score));
        record.fraction("threshold", self.threshold);
        record.text("verb", self.verb.name());
        record.text("stage", self.stage.name());
        record.text("mode", self.mode.name());
        record.flag("enforced", self.mode == Mode::Enforce);
        record.text("severity", self.severity());
        if let Some(total) = self.session {
            record.fraction("session_total", Some((total.0 * 1e3).round() / 1e3));
            record.flag("elevated", total.is_elevated());
        }
        if let Some(cause) = &self.cause {
            record.text("cause", cause);
        }
        if let Some(values) = &self.values {
            record.text("arguments", &values.arguments);
            record.list("resources", &mut values.resources.iter().map(String::as_str));
            record.flag("truncated", values.truncated);
        }
        if let Some(trace) = &self.trace {
            write_trace(trace, &mut record);
        }
        record.close();
    }

    /// Each of these is left out when there is nothing to say.
    fn write_grounds(&self, record: &mut Object<'_>) {
        if !self.rules.is_empty() {
            record.list("rules", &mut self.rules.iter().map(|rule| &*rule.id));
        }
        if self.excess.iter().flat_map(Excess::names).next().is_some() {
            record.list("unlicensed", &mut self.excess.iter().flat_map(Excess::names));
        }
        let is_steered = self.excess.iter().any(Excess::is_steered);
        if self.tainted || is_steered {
            record.list(
                "labels",
                &mut self.tainted.then_some("tainted").into_iter().chain(is_steered.then_some("steered")),
            );
        }
        match self.history {
            History::Whole => {}
            History::Carried => record.text("history", "carried"),
            History::Lost => record.text("history", "lost"),
        }
        if let Some(risk) = self.risk {
            record.text("risk", risk.name());
        }
        if !self.risk_rules.is_empty() {
            record.list("risk_rules", &mut self.risk_rules.iter().map(|rule| rule.id));
        }
        if let Some(coherence) = self.coherence {
            record.number("coherence", coherence.into());
        }
        if let Some((outcome, id)) = &self.approval {
            let mut approval = record.object("approval");
            approval.text("outcome", outcome.name());
            approval.text("id", id);
            approval.close();
        }
    }

    fn severity(&self) -> &'static str {
        match self.verb {
            Verb::Allow if self.is_plain_allow() => "info",
            Verb::Allow => "notice",
            Verb::Ask | Verb::Deny => "warning",
            Verb::Kill => "terminate",
        }
    }
}

fn write_trace(trace: &Trace, record: &mut Object<'_>) {
    let hash = |object: &mut Object<'_>, key, hash: Option<u64>| {
        hash.into_iter().for_each(|hash| object.hex(key, &hash.to_be_bytes()));
    };
    if let Some(id) = trace.id {
        record.hex("id", &id.to_be_bytes());
    }
    hash(record, "session", trace.session);
    hash(record, "call", trace.call);
    if !trace.needs.is_empty() {
        record.list("needs", &mut trace.needs.names());
    }
    if !trace.programs.is_empty() {
        record.list("programs", &mut trace.programs.iter().copied());
    }
    if trace.marks != Marks::NONE || trace.is_forwarded {
        record.list("flags", &mut trace.marks.names().chain(trace.is_forwarded.then_some("forwarded")));
    }
    if !trace.touches.is_empty() {
        record.objects("touches", &trace.touches, |touch, object| {
            object.text_or_null("class", touch.class.map(Class::name));
            object.text("shape", &touch.shape);
            hash(object, "hash", touch.hash);
        });
    }
    if let Some(goal) = &trace.goal {
        record.text("goal", goal);
    }
}

/// The parts of a call that may be private, kept only on request.
#[derive(Clone, Debug)]
pub(super) struct Values {
    arguments: String,
    resources: Vec<String>,
    truncated: bool,
}

impl Values {
    pub(super) fn new(call: &Call<'_>, actions: &[Action]) -> Self {
        let raw = call.arguments.raw();
        let mut truncated = raw.len() > MAX_ARGUMENT_BYTES;
        let mut resources = Vec::new();
        for resource in actions.iter().flat_map(|action| action.resources.iter()) {
            let whole = resource.to_string();
            let kept = text::clip(&whole, MAX_RESOURCE_BYTES).to_owned();
            truncated |= kept.len() < whole.len();
            if resources.contains(&kept) {
                continue;
            }
            if resources.len() == MAX_RESOURCES {
                truncated = true;
                break;
            }
            resources.push(kept);
        }
        Self { arguments: text::clip(raw, MAX_ARGUMENT_BYTES).to_owned(), resources, truncated }
    }
}
