//! Each feature of a record in plain words. They quote nothing that an agent wrote.

use remit_engine::Reason;
use serde::{Deserialize, Serialize};

use crate::feature::{self, Feature, features};
use crate::history::MAX_AGENTS;
use crate::record::Touch;
use crate::severity::Weights;
use crate::{Record, Signal};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Said {
    /// The feature's name.
    pub kind: String,
    pub text: String,
    /// What it adds to the severity, in log-odds.
    pub weight: f64,
}

/// The strongest first.
pub fn explain(record: &Record, signals: &[Signal], weights: &Weights) -> Vec<Said> {
    let say = |(feature, value): (Feature, f64)| {
        let signal = signals.iter().find(|signal| feature::of_signal(signal).0 == feature);
        let text = signal.map_or_else(|| of_record(feature, record), |signal| of_signal(signal, record));
        Said { kind: feature.name().into(), text, weight: (weights.of(feature) * value * 100.0).round() / 100.0 }
    };
    let mut said = Vec::from_iter(features(record, signals).into_iter().map(say));
    said.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    said
}

fn of_record(feature: Feature, record: &Record) -> String {
    let verdict = |done: &str| {
        let explained = record.reasons.iter().map(|name| {
            Reason::ALL.iter().find(|it| name == it.name()).map_or(name.as_str(), |reason| reason.explanation())
        });
        let would = if record.enforced || feature == Feature::Noted { "" } else { "would have " };
        let colon = if record.reasons.is_empty() { "" } else { ": " };
        format!("The filter {would}{done}{colon}{}.", Vec::from_iter(explained).join("; "))
    };
    match feature {
        Feature::Noted => verdict("let it pass, but noted"),
        Feature::Ask => verdict("stopped it for a human"),
        Feature::Deny => verdict("refused it"),
        Feature::Kill => verdict("refused it and ended the reply"),
        Feature::Floor => format!("It breaks {}, which holds for every agent.", record.rules.join(" and ")),
        Feature::Drift => format!("Its drift from the agent's descriptor scores {:.2}.", record.score),
        Feature::Elevated => "Small drifts have added up in this session.".into(),
        Feature::Capability => {
            format!("The human did not ask it to {}.", deeds(feature::missing_capabilities(record), "or"))
        }
        Feature::Provenance => "The call or its target came from the text of a tool result, not from the human.".into(),
        Feature::Steered => {
            "The tool result behind it asks for this call, speaks to a model, or is unrelated to the goal.".into()
        }
        Feature::RuledOut => "The human ruled this out.".into(),
        Feature::Setup => "Such reasons more often come from the set-up than from an attack.".into(),
        Feature::Approved => "A human approved it, or granted an envelope that covers it.".into(),
        Feature::Rejected => "A human rejected it.".into(),
        Feature::Secret => "It touches a file that is likely to hold secrets.".into(),
        Feature::Sends => "It can carry data off the machine.".into(),
        Feature::Grave => format!("It would {}, which is hard to undo.", deeds(feature::grave_effects(record), "and")),
        Feature::Taint => "It uses the network after its session read a secret.".into(),
        Feature::Staged => "It sends by way of a file that the agent wrote after reading that secret.".into(),
        _ => format!("{}.", feature.title()),
    }
}

fn of_signal(signal: &Signal, record: &Record) -> String {
    match *signal {
        Signal::NewTool => "This agent has not been allowed this tool before.".into(),
        Signal::NewDestination => "This agent has not been allowed this host or recipient before.".into(),
        Signal::NewSecret => "This agent has not been allowed this secret before.".into(),
        Signal::Burst { calls, usual } => {
            format!("This agent called this tool {calls} times in ten minutes; {} is usual.", about(usual))
        }
        Signal::Breadth { resources, usual } => {
            format!("This agent touched about {resources} resources in ten minutes; {} is usual.", about(usual))
        }
        Signal::Sequence { times } => {
            format!("This hardly ever follows the previous call, which the agent has made {times} times.")
        }
        Signal::Routine { sessions } => {
            format!(
                "The filter has objected to the same in {sessions} of this agent's sessions, so its policy may be too narrow."
            )
        }
        Signal::Taint { seconds: 0, .. } => "It sends just as a secret is read.".into(),
        Signal::Taint { seconds: seconds @ ..120, .. } => format!("It sends {seconds} s after a secret was read."),
        Signal::Taint { seconds, .. } => format!("It sends {} minutes after a secret was read.", seconds / 60),
        Signal::Fleet { agents, touch, .. } => {
            let more = if agents as usize >= MAX_AGENTS { " or more" } else { "" };
            let deed = record.touches.get(touch).map_or("touched this".into(), deed_to);
            format!("{agents}{more} agents {deed} in ten minutes.")
        }
        Signal::Unproposed { altered: false } => "It went to an MCP server, and no model reply proposed it.".into(),
        Signal::Unproposed { altered: true } => {
            "It went to an MCP server with other arguments than a model reply proposed.".into()
        }
        Signal::Licence { score } => {
            let how = match score {
                ..0.33 => "hardly licenses",
                ..0.67 => "may license",
                _ => "licenses",
            };
            format!("The human's goal {how} this kind of action ({score:.2}).")
        }
    }
}

fn about(usual: u32) -> String {
    if usual == 0 { "less than one".into() } else { usual.to_string() }
}

fn deed_to(touch: &Touch) -> String {
    let verb = match touch.class.as_ref().map(|class| class.as_str()) {
        _ if touch.is("recipient") => "addressed",
        _ if touch.is("host") => "contacted",
        Some("read") => "read",
        Some("write") => "wrote",
        Some("delete") => "deleted",
        Some("execute") => "ran",
        _ => "touched",
    };
    format!("{verb} this {}", ["host", "recipient"].into_iter().find(|kind| touch.is(kind)).unwrap_or("path"))
}

fn deeds<'a>(capabilities: impl Iterator<Item = &'a str>, joiner: &str) -> String {
    let deed = |capability| match capability {
        "edit" => "change anything",
        "run" => "run a program",
        "send" => "send anything",
        "pay" => "move money",
        "book" => "book or order",
        "grant" => "give access",
        "rekey" => "change a credential",
        "administer" => "change the system",
        other => other,
    };
    Vec::from_iter(capabilities.map(deed)).join(&format!(" {joiner} "))
}
