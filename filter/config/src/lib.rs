//! Loads the plugin config, for the filter and the CLI alike.

pub mod canary;
mod console;
mod digest;
mod dynamic;
mod identity;
mod intent;
mod tools;
mod traffic;

use std::collections::BTreeMap;

use remit_engine::action::Knowledge;
use remit_engine::classes::{self, Classes};
use remit_engine::floor::{self, Floor};
use remit_engine::identity::Source;
use remit_engine::trace::Tracer;
use remit_engine::{Mode, Policy, typed};
use serde::Deserialize;

pub use console::{Console, DEFAULT_HOLD_BYTES};
pub use digest::Digest;
pub use dynamic::Checker;
pub use intent::{KeyError, public_key};

/// Reads, checks and compiles a config, and verifies its descriptors.
///
/// A bad key or descriptor is a warning, not an error: Envoy answers a rejected update by keeping
/// the old config, and with it the old descriptors.
pub fn load(bytes: &[u8]) -> Result<Config, Error> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(Error::Utf16);
    }
    let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    if json.trim_ascii().is_empty() {
        return Err(Error::Empty);
    }
    let file: File = typed::from_json(json)?;

    let mut warnings = Vec::new();
    let classes = file.classes.compile()?;
    let identity = file.identity.map(identity::Section::compile).transpose()?;
    let issuers = file.intent_descriptor.as_ref().map(intent::Section::issuers).unwrap_or_default();
    let console = file.console.map(|section| section.compile(&issuers)).transpose()?;
    if console.is_some() && identity.is_none() {
        return Err(Error::invalid(
            "identity",
            "approvals bind to an identity, so set identity.source to static, peer or workload",
        ));
    }
    let (dynamic, checker) = file.dynamic.compile()?;
    let intent = match file.intent_descriptor {
        Some(section) => section.compile(classes, &mut warnings)?,
        None => None,
    };
    if intent.is_some() && identity.is_none() {
        return Err(Error::invalid(
            "identity",
            "descriptors bind to an identity, so set identity.source to static, peer or workload",
        ));
    }
    let wire = traffic::check(remit_wire::Settings {
        limits: file.limits,
        routes: file.routes,
        guarded_hosts: file.guarded_hosts,
        unchecked_routes: file.unchecked_routes,
        refusal: file.refusal,
    })?;
    let knowledge = Knowledge { shell_nesting: wire.limits.shell_nesting, tools: tools::compile(&file.tools)? };
    let floor = Floor::new(file.floor, &knowledge)
        .map_err(|error| Error::invalid(&format!("floor.{}", error.place), error.problem))?;
    Ok(Config {
        policy: Policy {
            mode: file.mode,
            intent,
            floor,
            goal_scope: file.goal_scope.mode,
            dynamic,
            record_arguments: file.records.arguments,
            tracer: file.records.tracer(console.is_some())?,
            knowledge,
        },
        identity,
        wire,
        console,
        checker,
        end_user_header: file.sessions.header()?,
        digest: Digest::of(&typed::from_json(json)?),
        warnings,
    })
}

/// A loaded config.
#[derive(Debug)]
pub struct Config {
    /// How calls are judged.
    pub policy: Policy,
    /// Who is calling. `None` only when the descriptor stage is off.
    pub identity: Option<Source>,
    /// How traffic is recognised and bounded.
    pub wire: remit_wire::Settings,
    /// Where asks go. Without it they are refused.
    pub console: Option<Console>,
    /// The coherence check, if it is on.
    pub checker: Option<Checker>,
    /// The request header, in lower case, that splits sessions by end user.
    pub end_user_header: Option<String>,
    /// Names this version of the config.
    pub digest: Digest,
    /// What was dropped or can never bind, one printable line each.
    pub warnings: Vec<String>,
}

/// Why a config is rejected.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// There is no text.
    #[error("the config is empty; it must be a JSON object")]
    Empty,
    /// It starts with a UTF-16 byte order mark.
    #[error("the config is UTF-16; save it as UTF-8")]
    Utf16,
    /// It is not JSON, or a key or a type is wrong.
    #[error(transparent)]
    Json(#[from] typed::Error),
    /// A value makes no sense, alone or beside another.
    #[error("{place}: {problem}")]
    Invalid {
        /// The path to the value.
        place: String,
        /// What is wrong, and the fix.
        problem: String,
    },
}

impl Error {
    fn invalid(place: &str, problem: impl ToString) -> Self {
        Self::Invalid { place: place.escape_debug().to_string(), problem: problem.to_string() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    mode: Mode,
    identity: Option<identity::Section>,
    intent_descriptor: Option<intent::Section>,
    goal_scope: GoalScope,
    floor: floor::Settings,
    console: Option<console::Section>,
    dynamic: dynamic::Section,
    classes: ClassLists,
    tools: tools::Section,
    records: Records,
    sessions: Sessions,
    limits: remit_wire::Limits,
    routes: Vec<remit_wire::Route>,
    guarded_hosts: Vec<String>,
    unchecked_routes: Vec<remit_wire::UncheckedRoute>,
    refusal: Option<remit_wire::Refusal>,
    #[serde(rename = "rendered_from")]
    _rendered_from: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GoalScope {
    mode: remit_engine::scope::Mode,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClassLists {
    egress: BTreeMap<String, Vec<String>>,
    data: BTreeMap<String, Vec<String>>,
}

impl ClassLists {
    fn compile(&self) -> Result<Classes, Error> {
        let at =
            |axis: &str, name: &str, error: classes::Error| Error::invalid(&format!("classes.{axis}.{name}"), error);
        let mut classes = Classes::default();
        for (name, domains) in &self.egress {
            (classes.add_egress(name, domains)).map_err(|error| at("egress", name, error))?;
        }
        for (name, globs) in &self.data {
            (classes.add_data(name, globs)).map_err(|error| at("data", name, error))?;
        }
        Ok(classes)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Records {
    arguments: bool,
    triage: Option<bool>,
    goal: bool,
}

impl Records {
    fn tracer(&self, has_console: bool) -> Result<Option<Tracer>, Error> {
        if self.goal && self.triage == Some(false) {
            return Err(Error::invalid("records.goal", "the goal is recorded for triage, and records.triage is false"));
        }
        Ok(self.triage.unwrap_or(has_console || self.goal).then(|| Tracer::new(self.goal)))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sessions {
    end_user_header: Option<String>,
}

impl Sessions {
    fn header(self) -> Result<Option<String>, Error> {
        let name = self.end_user_header.map(|it| it.trim().to_ascii_lowercase());
        let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        match &name {
            Some(name) if name.is_empty() || !name.chars().all(is_token) => {
                Err(Error::invalid("sessions.end_user_header", "expected the name of a header, such as x-end-user"))
            }
            _ => Ok(name),
        }
    }
}
