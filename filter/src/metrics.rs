//! Envoy counters and gauges. Envoy has no labels for these, so the tags are part of each name.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use proxy_wasm::{hostcalls, types::MetricType};
use remit_engine::{Decision, Health, Reason, Stage, Verb};

type Name = [&'static str; 4];

thread_local! {
    /// Defining a metric allocates in the host each time, so the ids are kept.
    static IDS: RefCell<BTreeMap<Name, u32>> = RefCell::default();
    /// The counter that nearly every decision raises, which is thus not looked up by name.
    static UNOPPOSED: Cell<Option<u32>> = const { Cell::new(None) };
    /// Exchanges that the host has not been told of yet.
    static UNREPORTED: Cell<i64> = const { Cell::new(0) };
}

/// Notes an exchange that the filter reads. The next [`report`] passes it on, so a request pays no host call for it.
pub fn count_exchange() {
    UNREPORTED.set(UNREPORTED.get() + 1);
}

pub fn count(decision: &Decision) {
    let by_name = || id(MetricType::Counter, by_verb(decision.verb, decision.stage));
    if (decision.verb, decision.stage) == (Verb::Allow, Stage::None) {
        UNOPPOSED.set(UNOPPOSED.get().or_else(by_name));
        raise(UNOPPOSED.get());
    } else {
        raise(by_name());
    }
    decision.reasons.iter().for_each(|reason| raise(id(MetricType::Counter, by_reason(*reason))));
}

fn raise(counter: Option<u32>) {
    // A metric never decides anything, so its failure is not the exchange's.
    let _ = counter.map(|id| hostcalls::increment_metric(id, 1));
}

pub fn report(health: Health) {
    for (name, value) in [
        ("remit.descriptors_bound", health.bound),
        ("remit.descriptors_unbound", health.unbound),
        ("remit.descriptor_expiry_seconds", health.seconds_to_expiry.unwrap_or(0)),
    ] {
        if let Some(id) = id(MetricType::Gauge, [name, "", "", ""]) {
            let _ = hostcalls::record_metric(id, value);
        }
    }
    if let (Some(id), seen @ 1..) = (id(MetricType::Counter, ["remit.exchanges", "", "", ""]), UNREPORTED.take()) {
        let _ = hostcalls::increment_metric(id, seen);
    }
    // Prometheus finds no increase in a counter that it first sees at 1, so each has to exist at 0.
    let verbs = [Verb::Allow, Verb::Ask, Verb::Deny, Verb::Kill];
    let by_verbs = Stage::ALL.iter().flat_map(|&stage| verbs.map(|verb| by_verb(verb, stage)));
    for name in by_verbs.chain(Reason::ALL.iter().copied().map(by_reason)) {
        id(MetricType::Counter, name);
    }
}

fn by_verb(verb: Verb, stage: Stage) -> Name {
    ["remit.decisions.verb.", verb.name(), ".stage.", stage.name()]
}

fn by_reason(reason: Reason) -> Name {
    ["remit.reasons.reason.", reason.name(), "", ""]
}

pub fn report_digest(digest: remit_config::Digest) {
    if let Some(id) = id(MetricType::Gauge, ["remit.config_digest", "", "", ""]) {
        let _ = hostcalls::record_metric(id, digest.0);
    }
}

fn id(kind: MetricType, name: Name) -> Option<u32> {
    IDS.with_borrow_mut(|ids| {
        if let Some(id) = ids.get(&name) {
            return Some(*id);
        }
        let id = hostcalls::define_metric(kind, &name.concat()).ok()?;
        ids.insert(name, id);
        Some(id)
    })
}
