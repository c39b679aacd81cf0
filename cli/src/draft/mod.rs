//! The tightest claims under which some recorded calls would pass.

mod danger;
mod survey;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

pub use self::survey::Survey;
use crate::recording::Place;
use crate::report::Report;

/// A list that is `None` leaves its axis unconstrained, and a note says why.
#[derive(Serialize)]
pub struct Draft {
    calls: u64,
    access_mode: &'static str,
    tool_classes: BTreeSet<String>,
    egress_classes: Option<BTreeSet<String>>,
    data_classes: Option<BTreeSet<String>>,
    tools: BTreeSet<String>,
    /// Tools of unknown effect, which pass only by a permit.
    permits: BTreeSet<String>,
    /// What the config's `classes.egress` needs before the descriptor can bind.
    new_egress_classes: BTreeMap<String, BTreeSet<String>>,
    left_out: Vec<LeftOut>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct LeftOut {
    #[serde(flatten)]
    place: Place,
    call: String,
    cause: String,
}

impl Draft {
    /// The flags of `remit issue`, without their dashes.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let lists = [
            ("tool-classes", Some(&self.tool_classes)),
            ("egress-classes", self.egress_classes.as_ref()),
            ("data-classes", self.data_classes.as_ref()),
            ("tools", Some(&self.tools)),
        ];
        let lists = lists.into_iter().filter_map(|(flag, list)| {
            let names = Vec::from_iter(list?.iter().map(String::as_str));
            Some((flag, if names.is_empty() { "none".into() } else { names.join(",") }))
        });
        let permits = self.permits.iter().map(|tool| ("permit", tool.clone()));
        [("access-mode", self.access_mode.into())].into_iter().chain(lists).chain(permits).collect()
    }

    /// As shell comments. A report escapes line breaks, so nothing in a call can end one.
    pub fn describe(&self, report: &mut Report) {
        report.line(format!(
            "# Review this draft: it grants what the agent did, wanted or not. Calls read: {}",
            self.calls
        ));
        if !self.left_out.is_empty() {
            report.line("#");
            report.line(format!("# Calls left out, for which nothing is granted: {}", self.left_out.len()));
        }
        for LeftOut { place, call, cause } in &self.left_out {
            report.line(format!("#   {place}: {cause}: {call}"));
        }
        for note in &self.notes {
            report.line("#");
            report.line(format!("# {note}"));
        }
        if !self.new_egress_classes.is_empty() {
            report.line("#");
            report.line("# First add this to the config. Each name there also covers its subdomains.");
            report.line(format!("#   \"classes\": {}", json!({"egress": self.new_egress_classes})));
        }
    }
}
