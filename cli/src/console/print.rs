//! Requests and envelopes in a terminal.

use std::collections::BTreeSet;

use remit_console::model::{Envelope, Request, RequestState};
use remit_engine::approval::Effect;

use crate::report::Report;
use crate::{agent, time};

pub fn request(request: &Request, report: &mut Report) {
    let call = &request.detail;
    report.line(format!("{} round {}: {}", request.id, request.round, outcome(request)));
    report.field("agent", agent::display(&call.agent.identity()));
    let claimed = call.declared_purpose.as_ref().map(|it| format!("{it} (the agent's own words)"));
    for (name, value) in [("end user", &call.end_user), ("purpose", &call.purpose), ("declared", &claimed)] {
        value.iter().for_each(|value| report.field(name, value));
    }
    report.field("tool", &call.tool);
    report.field("arguments", &call.arguments);
    if call.clipped {
        report.field("", format!("... of {} bytes; see `remit approvals show {}`", call.argument_bytes, request.id));
    }
    call.footprint.0.iter().for_each(|(resource, effects)| report.field("does", rule(resource, effects)));
    call.why.iter().for_each(|why| report.field("why", why));
    call.risk.iter().for_each(|risk| report.field("risk", risk));
    if call.needs_envelope && request.state == RequestState::Pending {
        report.field("needs", "an envelope: only `approve --remember` can pass it");
    }
}

pub fn envelope(envelope: &Envelope, now: i64, report: &mut Report) {
    let standing = match &envelope.revoked_by {
        Some(human) => format!("revoked by {human}"),
        None if envelope.expires <= now => format!("expired at {}", at(envelope.expires)),
        None => format!("live until {}", at(envelope.expires)),
    };
    report.line(format!("{}: {standing}", envelope.id));
    report.field("agent", agent::display(&envelope.agent.identity()));
    envelope.end_user.iter().for_each(|end_user| report.field("end user", end_user));
    envelope.grant.rules().for_each(|(pattern, effects)| report.field("allows", rule(pattern, effects)));
    report.field("granted", format!("by {} at {}", envelope.granted_by, at(envelope.granted_at)));
}

fn outcome(request: &Request) -> String {
    let (when, envelope) = (at(request.closed_at), request.envelope.as_deref());
    match (request.state, request.decided_by.as_deref(), envelope) {
        (RequestState::Pending, ..) => format!("pending until {when}"),
        (RequestState::Lapsed, ..) => format!("lapsed at {when}"),
        (RequestState::Rejected, human, _) => format!("rejected by {} at {when}", human.unwrap_or_default()),
        (RequestState::Approved, Some(human), None) => format!("approved by {human} at {when}"),
        (RequestState::Approved, Some(human), Some(id)) => format!("approved by {human} at {when}, as envelope {id}"),
        (RequestState::Approved, None, id) => format!("approved by envelope {} at {when}", id.unwrap_or_default()),
    }
}

fn rule(resource: &str, effects: &BTreeSet<Effect>) -> String {
    format!("{} {resource}", Vec::from_iter(effects.iter().map(|effect| effect.name())).join(","))
}

fn at(seconds: i64) -> String {
    time::display(seconds.cast_unsigned())
}
