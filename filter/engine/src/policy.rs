//! Runs the stages over one call.

use serde::Deserialize;

use crate::approval::{Case, Footprint, Inquiry, Needs, Outcome, Petition, Surroundings};
use crate::decision::{Decision, Finding, Reason, Stage, Verb};
use crate::descriptor::{Binding, Terms};
use crate::dynamic::{Coherence, Dynamic, Risk};
use crate::floor::Floor;
use crate::session::{self, Ledger};
use crate::trace::{Trace, Tracer};
use crate::{Identity, action, descriptor, drift, scope};

/// Everything that a config says about judging, compiled once.
#[derive(Debug, Default)]
pub struct Policy {
    /// Whether verdicts take effect.
    pub mode: Mode,
    /// The descriptor drift stage; `None` when it is off.
    pub intent: Option<drift::Intent>,
    /// What no agent may do.
    pub floor: Floor,
    /// Whether the goal scope stage runs, and takes effect.
    pub goal_scope: scope::Mode,
    /// The dynamic intent stage, for descriptors that opt in.
    pub dynamic: Dynamic,
    /// Whether records carry argument values and resources.
    pub record_arguments: bool,
    /// Adds what triage needs to records.
    pub tracer: Option<Tracer>,
    /// What the operator says about tools.
    pub knowledge: action::Knowledge,
}

impl Policy {
    /// Judges one call, away from a proxy: with no envelope, declared intent or coherence check.
    pub fn judge(&self, call: &Call<'_>, facts: &Facts<'_>, ledger: &mut dyn Ledger) -> Decision {
        self.judge_in(&(), call, facts, ledger)
    }

    /// Judges one call. Every stage runs and the strictest verb wins.
    pub fn judge_in(
        &self,
        surroundings: &dyn Surroundings,
        call: &Call<'_>,
        facts: &Facts<'_>,
        ledger: &mut dyn Ledger,
    ) -> Decision {
        let actions = action::classify(call, &self.knowledge);
        let (mut decision, terms) = self.compare(call, &actions, facts, ledger);
        decision.trace = self.trace(call, &actions, facts);
        decision.rules = self.floor.breaches(call, &actions);
        if !decision.rules.is_empty() {
            decision.extend([Finding::new(Stage::Floor, Verb::Deny, Reason::Forbidden)]);
        }
        // Otherwise nesting would be a way to hide a command from the floor.
        if actions.iter().any(|action| action.marks.contains(action::Marks::TOO_DEEP)) {
            let limit = self.knowledge.shell_nesting;
            decision.keep_cause(&format!(
                "the command is too intricate, or nested more deeply than limits.shell_nesting ({limit})"
            ));
            decision.extend([Finding::new(Stage::Wire, Verb::Deny, Reason::Unreadable)]);
        }
        self.judge_scope(terms, call, &actions, facts, &mut decision);
        decision.tainted = scope::is_tainted(&actions, facts, &self.knowledge, ledger);
        let is_dynamic = terms.is_some_and(|terms| terms.dynamic);
        if decision.verb != Verb::Ask && !is_dynamic {
            return decision;
        }
        let (footprint, envelopes) = (Footprint::new(call, &actions), surroundings.envelopes());
        let open = || self.dynamic.open((call, &actions, &footprint), (facts, surroundings), &envelopes, &mut decision);
        let case = Case {
            question: is_dynamic.then(open).flatten(),
            envelope: envelopes.iter().find(|it| it.covers(&footprint, facts.now_ms / 1000)).map(|it| it.id.clone()),
            purpose: terms.map(|terms| terms.purpose_text.clone()),
            footprint,
        };
        match case.question.as_ref().filter(|_| surroundings.checks_coherence() && decision.verb < Verb::Deny) {
            None => self.close(decision, case, Coherence::Unchecked),
            Some(question) if question.purpose.is_empty() => self.close(decision, case, Coherence::NoPurpose),
            Some(question) => {
                let inquiry = Inquiry { exhibit: question.exhibit(call, &case), before: decision.clone(), case };
                decision.extend([Finding::new(Stage::Coherence, Verb::Ask, Reason::CoherenceUnavailable)]);
                (decision.mode, decision.inquiry) = (self.mode, Some(Box::new(inquiry)));
                decision
            }
        }
    }

    /// The decision, given the coherence check's answer.
    pub fn conclude(&self, inquiry: Inquiry, coherence: Coherence) -> Decision {
        self.close(inquiry.before, inquiry.case, coherence)
    }

    /// Has Cedar's say, and lifts an ask that an envelope covers.
    fn close(&self, mut decision: Decision, case: Case, coherence: Coherence) -> Decision {
        let needs = case.question.as_ref().map(|it| self.dynamic.close(it, &case, coherence, &mut decision));
        let needs = needs.unwrap_or_default();
        // Goal scope may be only observing; that does not extend to this stage.
        if decision.reasons.iter().any(|reason| reason.is_dynamic()) {
            decision.mode = self.mode;
        }
        match case.envelope {
            Some(id) if decision.verb == Verb::Allow && decision.risk > Some(Risk::Low) => {
                decision.approval = Some((Outcome::Enveloped, id));
            }
            _ if decision.verb != Verb::Ask => {}
            Some(id) if needs == Needs::default() => decision.settle(Outcome::Enveloped, &id),
            _ => {
                let declared_purpose = case.question.filter(|it| it.is_declared).map(|it| it.purpose);
                let Case { footprint, purpose, .. } = case;
                decision.petition = Some(Box::new(Petition { footprint, needs, purpose, declared_purpose }));
            }
        }
        decision
    }

    /// The scope that the conversation in view compiles to.
    pub fn scope<'a>(&self, facts: &Facts<'a>) -> Option<&'a scope::Scope> {
        facts.goal?.scope(self.intent.as_ref().and_then(|intent| intent.bind(facts).terms.ok()))
    }

    fn judge_scope(
        &self,
        terms: Option<&Terms>,
        call: &Call<'_>,
        actions: &[action::Action],
        facts: &Facts<'_>,
        decision: &mut Decision,
    ) {
        let Some(goal) = facts.goal.filter(|_| self.goal_scope != scope::Mode::Off && scope::concerns(actions)) else {
            return;
        };
        let Some(scope) = goal.scope(terms) else { return };
        let permits = terms.and_then(|terms| terms.permits(&action::ToolName::new(call.name), call.arguments));
        decision.history = scope.history;
        decision.excess = goal.difference(scope, call, actions, permits == Some(true));
        if !decision.excess.is_empty() {
            if self.goal_scope == scope::Mode::Observe && decision.verb == Verb::Allow {
                decision.mode = Mode::Observe;
            }
            decision.extend([Finding::new(Stage::Scope, Verb::Ask, Reason::ScopeViolation)]);
        }
    }

    /// Judges a request's offer of a tool that the provider runs, by all that the tool could do.
    ///
    /// The floor guards the agent's own machine, so it has no say here.
    pub fn judge_declaration(&self, tool: &Call<'_>, facts: &Facts<'_>, ledger: &mut dyn Ledger) -> Decision {
        let actions = action::hosted::actions(tool, &self.knowledge);
        let (mut decision, _) = self.compare(tool, &actions, facts, ledger);
        // An allowed offer gets no record.
        decision.trace = (decision.verb != Verb::Allow).then(|| self.trace(tool, &actions, facts)).flatten();
        decision.declared = true;
        decision
    }

    fn trace(&self, call: &Call<'_>, actions: &[action::Action], facts: &Facts<'_>) -> Option<Box<Trace>> {
        self.tracer.as_ref().map(|tracer| Box::new(tracer.trace(call, actions, facts)))
    }

    /// Compares the actions with the caller's descriptor, and gives its terms if it binds.
    fn compare(
        &self,
        call: &Call<'_>,
        actions: &[action::Action],
        facts: &Facts<'_>,
        ledger: &mut dyn Ledger,
    ) -> (Decision, Option<&Terms>) {
        let mut decision = Decision::new(Some(call.name), facts, self.mode);
        for class in actions.iter().filter_map(|action| action.class) {
            if !decision.classes.contains(&class) {
                decision.classes.push(class);
            }
        }
        if self.record_arguments {
            decision.keep_arguments(call, actions);
        }
        let Some(intent) = &self.intent else { return (decision, None) };
        let Binding { jti, terms } = intent.bind(facts);
        let outcome = intent.judge(terms, call, actions, facts, ledger);
        decision.descriptor = jti;
        decision.score = outcome.score;
        decision.threshold = outcome.threshold;
        decision.session = outcome.session;
        decision.extend(outcome.findings);
        (decision, terms.ok())
    }

    /// The decision for input that could carry a call but cannot be read.
    pub fn unreadable(&self, tool: Option<&str>, cause: &str, facts: &Facts<'_>) -> Decision {
        let mut decision = Decision::new(tool, facts, self.mode);
        decision.descriptor = self.intent.as_ref().and_then(|intent| intent.bind(facts).jti);
        decision.keep_cause(cause);
        decision.trace = self.tracer.as_ref().map(|tracer| Box::new(tracer.blank()));
        decision.extend([Finding::new(Stage::Wire, Verb::Deny, Reason::Unreadable)]);
        decision
    }

    /// How many descriptors bind at this time, and how soon the first of them expires.
    pub fn health(&self, now_ms: u64) -> Health {
        self.descriptors().map(|store| store.health(now_ms)).unwrap_or_default()
    }

    /// The loaded descriptors, if that stage is on.
    pub fn descriptors(&self) -> Option<&descriptor::Store> {
        self.intent.as_ref().map(|intent| &intent.store)
    }

    /// Whether verdicts take effect.
    pub fn mode(&self) -> Mode {
        self.mode
    }
}

/// A tool call, free of its dialect.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The tool's name as the model wrote it.
    pub name: &'a str,
    /// Any JSON value; a free-form tool's input is a string.
    pub arguments: remit_json::Value<'a>,
}

/// What the proxy knows about the exchange that carries a call.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// `None` when the proxy could not resolve the caller.
    pub identity: Option<&'a Identity>,
    /// Milliseconds since the Unix epoch.
    pub now_ms: u64,
    /// The conversation that led to the call. Without one, the goal scope stage abstains.
    pub goal: Option<scope::Goal<'a>>,
    /// Called only when a session's state is needed, since it may have to read the conversation.
    pub session: &'a dyn Fn() -> session::Key,
}

/// Whether verdicts take effect or are only recorded.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Refused calls are stopped.
    #[default]
    Enforce,
    /// Nothing is changed; records say what would have happened.
    Observe,
}

impl Mode {
    /// The word used in the config and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Observe => "observe",
        }
    }
}

/// The state of the descriptors at one time.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Health {
    /// Identities that have a bound descriptor.
    pub bound: u64,
    /// Descriptors that do not bind, for any reason but being superseded or not yet begun.
    pub unbound: u64,
    /// Until the first bound descriptor expires; `None` when none is bound.
    pub seconds_to_expiry: Option<u64>,
}
