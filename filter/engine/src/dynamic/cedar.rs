//! Puts each resource and effect of a call to the Cedar policies.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

use cedar_policy::{
    Authorizer, Context, Decision, Entities, Entity, EntityId, EntityUid, PolicySet, Request,
    RestrictedExpression as Value, Schema, ValidationMode, Validator,
};

use super::Question;
use super::hours::Moment;
use crate::approval::Footprint;
use crate::text;

/// The policies that apply unless the operator gives others.
pub const DEFAULT_POLICIES: &str = include_str!("default.cedar");
/// What policies can refer to.
pub const SCHEMA: &str = include_str!("schema.cedarschema");

/// Cedar's parser and validator recurse, and wasm has no way to catch a full stack.
const MAX_NESTING: usize = 32;
const MAX_OPERATORS: usize = 128;

/// Policies that agree with [`SCHEMA`].
#[derive(Debug)]
pub struct Policies(PolicySet);

/// Why policies cannot be loaded or evaluated, on one printable line.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct CedarError(String);

/// What a human could add to a call.
#[derive(Clone, Copy)]
pub(super) struct Backing {
    pub cosigner: bool,
    pub envelope: bool,
}

impl Policies {
    /// Parses policies and validates them strictly.
    pub fn new(source: &str) -> Result<Self, CedarError> {
        check_size(source)?;
        let policies: PolicySet = source.parse().map_err(error)?;
        if policies.templates().next().is_some() {
            return Err(error("a policy with ?principal or ?resource is a template, and would never apply"));
        }
        if policies.is_empty() {
            return Err(error("there is no policy, so nothing would be permitted"));
        }
        let (schema, _) = Schema::from_cedarschema_str(SCHEMA).map_err(error)?;
        let report = Validator::new(schema).validate(&policies, ValidationMode::Strict);
        report.validation_errors().next().map_or(Ok(()), |first| Err(error(first)))?;
        Ok(Self(policies))
    }

    /// Whether every part of the call is permitted. Cedar would skip a policy that fails; here that is an error.
    pub(super) fn permit(
        &self,
        question: &Question,
        footprint: &Footprint,
        coherence_score: u8,
        backing: Backing,
    ) -> Result<bool, CedarError> {
        let context = context(question, coherence_score, backing)?;
        let (kind, subject) = (question.agent.agent_type(), question.agent.subject());
        let agent = entity("Agent", subject, [("type", kind), ("subject", subject)])?;
        let mut permitted = true;
        for (resource, effect) in footprint.touches() {
            let (kind, name) = resource.split_once(':').unwrap_or_default();
            let resource = entity("Resource", resource, [("kind", kind), ("name", name)])?;
            let action = uid("Action", effect.name())?;
            let request = Request::new(agent.uid(), action, resource.uid(), context.clone(), None).map_err(error)?;
            let entities = Entities::from_entities([agent.clone(), resource], None).map_err(error)?;
            let response = Authorizer::new().is_authorized(&request, &self.0, &entities);
            response.diagnostics().errors().next().map_or(Ok(()), |first| Err(error(first)))?;
            permitted &= response.decision() == Decision::Allow;
        }
        Ok(permitted)
    }
}

fn context(question: &Question, coherence_score: u8, backing: Backing) -> Result<Context, CedarError> {
    let Moment { epoch, hour, day, iso, .. } = &question.now;
    let now = [
        ("epoch", Value::new_long(*epoch)),
        ("hour", Value::new_long((*hour).into())),
        ("day_of_week", string(day)),
        ("iso", string(iso)),
    ];
    let pairs = [
        ("cosigner", Value::new_bool(backing.cosigner)),
        ("envelope_active", Value::new_bool(backing.envelope)),
        ("intent_risk", string(question.risk.name())),
        ("coherence_score", Value::new_long(coherence_score.into())),
        ("purpose", string(&question.purpose)),
        ("tool", string(&question.tool)),
        ("ip", Value::new_ip(question.ip.unwrap_or(Ipv4Addr::UNSPECIFIED.into()).to_canonical().to_string())),
        ("now", Value::new_record(now.map(|(key, value)| (key.to_owned(), value))).map_err(error)?),
    ];
    Context::from_pairs(pairs.map(|(key, value)| (key.to_owned(), value))).map_err(error)
}

#[expect(clippy::disallowed_methods, reason = "Cedar takes this type, and an empty set has no order")]
fn entity(kind: &str, id: &str, attributes: [(&str, &str); 2]) -> Result<Entity, CedarError> {
    let attributes = HashMap::from(attributes.map(|(key, value)| (key.to_owned(), string(value))));
    Entity::new(uid(kind, id)?, attributes, HashSet::new()).map_err(error)
}

fn uid(kind: &str, id: &str) -> Result<EntityUid, CedarError> {
    Ok(EntityUid::from_type_name_and_id(kind.parse().map_err(error)?, EntityId::new(id)))
}

fn string(text: &str) -> Value {
    Value::new_string(text.to_owned())
}

/// Looks at what lies outside strings and comments.
fn check_size(source: &str) -> Result<(), CedarError> {
    let (mut depth, mut operators, mut rest) = (0_usize, 0, source.chars());
    while let Some(character) = rest.next() {
        let starts_operator = ["&&", "||", "if"].iter().any(|it| rest.as_str().starts_with(it));
        operators += usize::from(starts_operator) + usize::from("+-*.![".contains(character));
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ';' => operators = 0,
            '/' if rest.as_str().starts_with('/') => _ = rest.find(|it| matches!(it, '\n' | '\r')),
            '"' => while rest.find(|it| matches!(it, '"' | '\\')) == Some('\\') && rest.next().is_some() {},
            _ => {}
        }
        if depth > MAX_NESTING || operators > MAX_OPERATORS {
            return Err(error(format!(
                "a policy may nest {MAX_NESTING} deep and have {MAX_OPERATORS} operators; split it"
            )));
        }
    }
    Ok(())
}

fn error(cause: impl ToString) -> CedarError {
    CedarError(text::printable(&cause.to_string(), 400))
}
