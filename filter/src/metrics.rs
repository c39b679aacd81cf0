//! Envoy counters and gauges. Envoy has no labels for these, so the tags are part of each name.

use std::{cell::RefCell, collections::BTreeMap};

use proxy_wasm::{hostcalls, types::MetricType};
use remit_engine::{Decision, Health};

type Name = [&'static str; 4];

thread_local! {
    /// Defining a metric allocates in the host each time, so the ids are kept.
    static IDS: RefCell<BTreeMap<Name, u32>> = RefCell::default();
}

pub fn count(decision: &Decision) {
    let by_verb = ["remit.decisions.verb.", decision.verb.name(), ".stage.", decision.stage.name()];
    let by_reason = decision.reasons.iter().map(|reason| ["remit.reasons.reason.", reason.name(), "", ""]);
    for id in by_reason.chain([by_verb]).filter_map(|name| id(MetricType::Counter, name)) {
        // A metric never decides anything, so its failure is not the exchange's.
        let _ = hostcalls::increment_metric(id, 1);
    }
}

pub fn report(health: Health) {
    let expiry = health.seconds_to_expiry.unwrap_or(0);
    for (name, value) in [("remit.descriptors_bound", health.bound), ("remit.descriptor_expiry_seconds", expiry)] {
        if let Some(id) = id(MetricType::Gauge, [name, "", "", ""]) {
            let _ = hostcalls::record_metric(id, value);
        }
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
