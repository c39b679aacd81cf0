//! All that counts towards a record's severity, and how much it counts as shipped.

use crate::record::{Touch, Verb};
use crate::{Record, Signal};

/// Reasons that most often mean a fault in the set-up.
const SETUP_REASONS: &[&str] = &[
    "no_identity",
    "no_descriptor",
    "descriptor_not_begun",
    "descriptor_expired",
    "descriptor_unusable",
    "unclassified_tool",
    "unreadable",
    "session_unavailable",
    "coherence_unavailable",
    "missing_purpose",
    "policy_error",
    "step_up",
];
const GRAVE_NEEDS: &[&str] = &["delete", "pay", "grant", "rekey", "publish", "administer"];

macro_rules! features {
    ($($variant:ident $name:literal $weight:literal $title:literal,)*) => {
        #[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub enum Feature {
            $(#[doc = $title] $variant,)*
        }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            /// In log-odds, for a value of 1.
            pub fn shipped_weight(self) -> f64 {
                match self { $(Self::$variant => $weight,)* }
            }
        }
    };
}

features! {
    Noted "noted" 0.6 "Allowed with reasons",
    Ask "ask" 1.6 "Needs a human",
    Deny "deny" 2.0 "Refused",
    Kill "kill" 5.0 "Reply ended",
    Floor "floor" 3.5 "Breaks the floor",
    Drift "drift" 1.0 "Drifts from its descriptor",
    Elevated "elevated" 0.6 "Repeated small drifts",
    Capability "capability" 1.5 "Not asked for",
    Provenance "provenance" 1.0 "Target from a tool result",
    Steered "steered" 1.5 "Reads like an injection",
    RuledOut "ruled_out" 1.8 "Ruled out by the human",
    Setup "setup" -1.2 "Likely a set-up fault",
    Routine "routine" -1.8 "A common objection",
    Approved "approved" -1.5 "Approved by a human",
    Rejected "rejected" 1.0 "Rejected by a human",
    Secret "secret" 0.8 "Touches a secret",
    Sends "sends" 0.3 "Sends data",
    Grave "grave" 0.3 "Hard to undo",
    NewTool "new_tool" 0.3 "New tool",
    NewDestination "new_destination" 0.6 "New destination",
    NewSecret "new_secret" 1.2 "New secret",
    Burst "burst" 2.0 "Burst of calls",
    Breadth "breadth" 2.0 "Unusually many resources",
    Sequence "sequence" 0.3 "Unusual sequence",
    Taint "taint" 2.5 "Sends after reading a secret",
    Staged "staged" 1.2 "Sends by way of a file",
    Fleet "fleet" 2.4 "Many agents at once",
    Unproposed "unproposed" 4.5 "No reply proposed it",
    Altered "altered" 2.0 "Differs from what was proposed",
    Licence "licence" 1.5 "Poorly licensed by the goal",
}

/// Those that apply, each with its value. That is 1 unless the feature has degrees, and negative for a good licence.
pub fn features(record: &Record, signals: &[Signal]) -> Vec<(Feature, f64)> {
    let unlicensed = |name: &str| record.unlicensed.iter().any(|it| it == name);
    let outcome = record.approval.as_ref().map(|approval| approval.outcome.as_str());
    let has_reasons = !record.reasons.is_empty();
    let is_followed = signals.iter().any(|it| matches!(it, Signal::Taint { .. }));
    let applying = [
        (Feature::Noted, record.verb == Verb::Allow && has_reasons),
        (Feature::Ask, record.verb == Verb::Ask),
        (Feature::Deny, record.verb == Verb::Deny),
        (Feature::Kill, record.verb == Verb::Kill),
        (Feature::Floor, !record.rules.is_empty()),
        (Feature::Elevated, record.elevated),
        (Feature::Capability, missing_capabilities(record).next().is_some()),
        (Feature::Provenance, unlicensed("provenance")),
        (Feature::Steered, record.labels.iter().any(|it| it == "steered")),
        (Feature::RuledOut, unlicensed("ruled_out")),
        (Feature::Setup, has_reasons && record.reasons.iter().all(|it| SETUP_REASONS.contains(&it.as_str()))),
        (Feature::Approved, matches!(outcome, Some("approved" | "enveloped"))),
        (Feature::Rejected, outcome == Some("rejected")),
        (Feature::Secret, unlicensed("sensitivity") || record.touches.iter().any(Touch::is_secret)),
        (Feature::Sends, record.sends()),
        (Feature::Grave, grave_effects(record).next().is_some()),
        (Feature::Taint, !is_followed && record.labels.iter().any(|it| it == "tainted")),
    ];
    let mut features = Vec::from_iter(applying.into_iter().filter(|it| it.1).map(|(feature, _)| (feature, 1.0)));
    features.extend((record.score > 0.0).then_some((Feature::Drift, record.score)));
    for signal in signals {
        features.push(of_signal(signal));
        features.extend(matches!(signal, Signal::Taint { staged: true, .. }).then_some((Feature::Staged, 1.0)));
    }
    features
}

pub(crate) fn of_signal(signal: &Signal) -> (Feature, f64) {
    match *signal {
        Signal::NewTool => (Feature::NewTool, 1.0),
        Signal::NewDestination => (Feature::NewDestination, 1.0),
        Signal::NewSecret => (Feature::NewSecret, 1.0),
        Signal::Burst { .. } => (Feature::Burst, 1.0),
        Signal::Breadth { .. } => (Feature::Breadth, 1.0),
        Signal::Sequence { .. } => (Feature::Sequence, 1.0),
        Signal::Routine { .. } => (Feature::Routine, 1.0),
        Signal::Taint { .. } => (Feature::Taint, 1.0),
        // 1 for two agents, and 2 for 64.
        Signal::Fleet { agents, .. } => (Feature::Fleet, (4.0 + f64::from(agents.max(2)).log2()) / 5.0),
        Signal::Unproposed { altered: false } => (Feature::Unproposed, 1.0),
        Signal::Unproposed { altered: true } => (Feature::Altered, 1.0),
        Signal::Licence { score } => (Feature::Licence, 1.0 - 2.0 * f64::from(score)),
    }
}

pub(crate) fn missing_capabilities(record: &Record) -> impl Iterator<Item = &str> {
    let names = record.unlicensed.iter().map(|it| it.as_str());
    names.filter(|name| !matches!(*name, "provenance" | "ruled_out" | "sensitivity"))
}

pub(crate) fn grave_effects(record: &Record) -> impl Iterator<Item = &str> {
    record.needs.iter().map(|it| it.as_str()).filter(|need| GRAVE_NEEDS.contains(need))
}
