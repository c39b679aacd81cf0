//! Gathers what calls need, one at a time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail};
use remit_config::Config;
use remit_engine::action::{Action, Class, Host, Path, Resource};
use remit_engine::classes::Classes;
use remit_engine::{Reason, Verb, session};

use super::{Draft, LeftOut, danger};
use crate::call::{Call, excerpt};
use crate::explain;
use crate::recording::{Place, Record};

const NEW_CLASS: &str = "observed-hosts";
/// Any data class admits the files that no class recognises, and this one adds the least to that.
const NARROWEST_DATA_CLASS: &str = "dependency-manifest";
/// A record that lists this many resources may have had more.
const MAX_RECORDED_RESOURCES: usize = 16;
/// Reasons that show a danger even in a record without arguments.
const ALARMS: &[Reason] =
    &[Reason::Forbidden, Reason::MetadataEgress, Reason::UndeclaredCredentialStore, Reason::Unreadable];

pub struct Survey<'a> {
    pub calls: u64,
    /// Has no descriptor stage.
    config: &'a Config,
    classes: &'a Classes,
    effects: BTreeSet<Class>,
    tools: BTreeSet<String>,
    unclassified: BTreeSet<String>,
    hosts: BTreeSet<Host>,
    /// `None` until a call touches a path.
    data_classes: Option<BTreeSet<String>>,
    /// Calls whose destination is known only when they run.
    unresolved: Tally,
    /// Records that do not show their hosts, or their paths.
    hidden_hosts: Tally,
    hidden_paths: Tally,
    /// Records from a log that leaves out what a descriptor plainly allowed.
    from_partial_log: bool,
    left_out: Vec<LeftOut>,
}

#[derive(Default)]
struct Tally(Option<(u64, Place)>);

impl<'a> Survey<'a> {
    pub fn new(config: &'a Config, classes: &'a Classes) -> Self {
        Self {
            calls: 0,
            config,
            classes,
            effects: BTreeSet::new(),
            tools: BTreeSet::new(),
            unclassified: BTreeSet::new(),
            hosts: BTreeSet::new(),
            data_classes: None,
            unresolved: Tally(None),
            hidden_hosts: Tally(None),
            hidden_paths: Tally(None),
            from_partial_log: false,
            left_out: Vec::new(),
        }
    }

    pub fn add_call(&mut self, call: &Call, place: Place) {
        self.calls += 1;
        let decision = call.judge(self.config, None, 0, ("", None), &mut session::Memory::default());
        let added = match decision.verb {
            Verb::Allow => self.add(&call.tool, &call.actions(self.config), &place),
            _ => Err(anyhow!(explain::reasons(&decision).join("; "))),
        };
        if let Err(cause) = added {
            self.left_out.push(LeftOut { place, call: call.summary(), cause: cause.to_string() });
        }
    }

    pub fn add_record(&mut self, record: &Record, place: Place) {
        self.from_partial_log |= record.logged && record.descriptor.is_some();
        if let Some(call) = record.call().filter(|call| !call.is_declaration()) {
            return self.add_call(&call, place);
        }
        self.calls += 1;
        let tool = record.tool.as_deref().unwrap_or_default();
        if let Err(cause) = self.add_outline(tool, record, &place) {
            self.left_out.push(LeftOut { place, call: excerpt(tool), cause: cause.to_string() });
        }
    }

    /// For a record without all of its arguments.
    fn add_outline(&mut self, tool: &str, record: &Record, place: &Place) -> Result<()> {
        let has = |reason: &Reason| record.reasons.iter().any(|name| name == reason.name());
        if let Some(alarm) = ALARMS.iter().find(|reason| has(reason)) {
            bail!(alarm.explanation());
        }
        let class =
            |name: &String| Class::named(name).with_context(|| format!("the class `{}` is unknown", excerpt(name)));
        let effects = record.classes.iter().map(class).collect::<Result<BTreeSet<_>, _>>()?;
        let sends = effects.contains(&Class::Egress);
        let is_local = effects.iter().any(|&class| class != Class::Egress);
        let mut actions = Vec::from_iter(effects.iter().map(|&class| Action::new(class, Vec::new())));
        let is_unclassified = self.is_unknown(tool) && !record.declared;
        // A record's resources are bare words, so they tell only where none of them can be a host.
        let paths = record.resources.as_ref().filter(|all| !sends && all.len() < MAX_RECORDED_RESOURCES);
        if is_unclassified {
            actions.push(Action::default());
        }
        if let Some((first, paths)) = actions.first_mut().zip(paths) {
            first.resources.extend(paths.iter().map(|path| Resource::Path(Path::new(path))));
        }
        self.add(tool, &actions, place)?;
        if sends && !is_unclassified {
            self.hidden_hosts.add(place);
        }
        if is_local && paths.is_none() && !is_unclassified {
            self.hidden_paths.add(place);
        }
        Ok(())
    }

    /// Takes in all of a call's needs, or none of them and says why.
    fn add(&mut self, tool: &str, actions: &[Action], place: &Place) -> Result<()> {
        let tool = tool.trim();
        if let Some(cause) = actions.iter().find_map(danger::of).or_else(|| danger::of_name(tool)) {
            bail!(cause);
        }
        if actions.iter().any(|action| action.class.is_none()) {
            // A permit lifts every limit from a tool, so one odd call must not earn it for a known one.
            if !self.is_unknown(tool) {
                bail!("its arguments do not say what it does");
            }
            self.unclassified.insert(tool.into());
        }
        self.tools.insert(tool.into());
        self.effects.extend(actions.iter().filter_map(|action| action.class));
        let resources = || actions.iter().flat_map(|action| &action.resources);
        if resources().any(|resource| *resource == Resource::Host(Host::Unresolved)) {
            self.unresolved.add(place);
        }
        for resource in resources() {
            match resource {
                Resource::Host(Host::Unresolved) | Resource::Endpoint(..) | Resource::Recipient(_) => {}
                Resource::Host(host) => drop(self.hosts.insert(host.clone())),
                Resource::Path(path) => {
                    let classes = self.classes.labels(path).into_iter().take(1).chain(path.built_in_class());
                    self.data_classes.get_or_insert_default().extend(classes.map(String::from));
                }
            }
        }
        Ok(())
    }

    fn is_unknown(&self, tool: &str) -> bool {
        Call::new(tool.into(), "{}".into()).actions(self.config).iter().any(|action| action.class.is_none())
    }

    pub fn draft(self) -> Draft {
        let (egress_classes, mut new_egress_classes) = self.egress();
        let knows_hosts = self.unresolved.0.is_none() && self.hidden_hosts.0.is_none();
        let notes = self.notes(knows_hosts);
        if !knows_hosts {
            new_egress_classes.clear();
        }
        let data_classes = match self.data_classes {
            Some(classes) if classes.is_empty() => [NARROWEST_DATA_CLASS.into()].into(),
            classes => classes.unwrap_or_default(),
        };
        let declared =
            |class: &Class| Class::DECLARED.iter().find(|(_, it)| it == class).map(|(name, _)| (*name).into());
        Draft {
            calls: self.calls,
            access_mode: if self.effects.iter().any(|class| class.mutates()) { "read_write" } else { "read_only" },
            tool_classes: self.effects.iter().filter_map(declared).collect(),
            egress_classes: knows_hosts.then_some(egress_classes),
            data_classes: self.hidden_paths.0.is_none().then_some(data_classes),
            tools: self.tools,
            permits: self.unclassified,
            new_egress_classes,
            left_out: self.left_out,
            notes,
        }
    }

    /// The classes to declare, and the one to define for the hosts that no class holds.
    fn egress(&self) -> (BTreeSet<String>, BTreeMap<String, BTreeSet<String>>) {
        let (mut declared, mut strays) = (BTreeSet::new(), BTreeSet::new());
        for host in &self.hosts {
            match self.classes.egress_names().find(|class| self.classes.holds_host(class, host)) {
                Some(class) => declared.insert(class.to_owned()),
                None => strays.insert(host.to_string()),
            };
        }
        // `none` also stops a message that names no host, which a class without hosts lets pass.
        if strays.is_empty() && !(declared.is_empty() && self.effects.contains(&Class::Egress)) {
            return (declared, BTreeMap::new());
        }
        // Adding to a class that exists would widen the other descriptors that name it.
        let mut names = [NEW_CLASS.into()].into_iter().chain((2..).map(|number: u64| format!("{NEW_CLASS}-{number}")));
        let name: String = names.find(|name| self.classes.egress_names().all(|it| it != name)).unwrap_or_default();
        declared.insert(name.clone());
        (declared, [(name, strays)].into())
    }

    fn notes(&self, knows_hosts: bool) -> Vec<String> {
        let turn_on = "Turn on `records.arguments` and observe again.";
        let hosts = Vec::from_iter(self.hosts.iter().map(Host::to_string)).join(", ");
        let seen = if hosts.is_empty() { String::new() } else { format!(" Seen: {hosts}.") };
        let tools = Vec::from_iter(self.unclassified.iter().map(String::as_str)).join(", ");
        let is_bare = |host: &&Host| matches!(host, Host::Name(name) if !name.contains('.') && name != "localhost");
        let bare = Vec::from_iter(self.hosts.iter().filter(is_bare).map(Host::to_string)).join(", ");
        let notes = [
            self.unresolved.describe().map(|tally| {
                format!("ANY HOST is allowed: no egress list admits a destination that is known only when the call runs ({tally}).{seen}")
            }),
            self.hidden_hosts.describe().map(|tally| {
                format!("ANY HOST is allowed: records without whole arguments do not tell hosts ({tally}). {turn_on}")
            }),
            self.hidden_paths.describe().map(|tally| {
                format!("ANY FILE is allowed: records without whole arguments do not tell paths ({tally}). {turn_on}")
            }),
            (knows_hosts && !bare.is_empty()).then(|| format!("A host without a dot covers every name that ends in it: {bare}.")),
            (!tools.is_empty()).then(|| {
                format!("Nothing says what these do, so each has a permit with NO LIMITS; add some, or map the tool in the config: {tools}.")
            }),
            (self.effects.contains(&Class::Execute))
                .then(|| "`exec` runs any program, and the filter cannot see what a program does.".into()),
            self.from_partial_log.then(|| {
                "The proxy's log omits what the descriptor in force plainly allowed, so the draft may lack it. An access log has every call.".into()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Tally {
    fn add(&mut self, place: &Place) {
        self.0.get_or_insert_with(|| (0, place.clone())).0 += 1;
    }

    fn describe(&self) -> Option<String> {
        self.0.as_ref().map(|(count, first)| format!("{count} in all, first at {first}"))
    }
}
