//! Claims, checked and compiled for judging.

use super::permit::Rule;
use super::{AccessMode, Claims, Fault, UserTurns};
use crate::action::{Class, ToolName};
use crate::classes::{self, Classes};
use crate::glob::Glob;
use crate::scope::Purpose;
use crate::text;

/// What a bound agent may do. An axis is `None` when unconstrained, and empty for the class `none`.
#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) expires: u64,
    pub(crate) access_mode: AccessMode,
    pub(crate) tool_classes: Option<Vec<Class>>,
    pub(crate) egress_classes: Option<Vec<String>>,
    pub(crate) data_classes: Option<Vec<String>>,
    pub(crate) purpose: Purpose,
    pub(crate) purpose_text: String,
    pub(crate) dynamic: bool,
    tools: Vec<Glob>,
    permits: Vec<Rule>,
}

impl Terms {
    pub(super) fn new(claims: &Claims, classes: &Classes) -> Result<Self, Fault> {
        if claims.v != Claims::VERSION {
            return Err(Fault::invalid("v", "must be 1"));
        }
        if claims.exp <= claims.nbf {
            return Err(Fault::invalid("exp", "must be later than nbf"));
        }
        let texts = [
            ("jti", &claims.jti),
            ("agent.type", &claims.agent.agent_type),
            ("agent.subject", &claims.agent.subject),
            ("purpose", &claims.purpose),
        ];
        if let Some((claim, _)) = texts.iter().find(|(_, text)| text.trim().is_empty()) {
            return Err(Fault::invalid(claim, "must not be empty"));
        }
        let tool_names = Class::DECLARED.iter().map(|&(name, _)| name);
        let tool_classes = axis("tool_classes", &claims.tool_classes, tool_names)?.map(|names| {
            (Class::DECLARED.iter())
                .filter(|(name, _)| names.iter().any(|declared| declared == name))
                .map(|&(_, class)| class)
                .collect()
        });
        let (egress, data) = (classes.egress_names(), classes.data_names());
        Ok(Self {
            expires: claims.exp,
            access_mode: claims.access_mode,
            tool_classes,
            egress_classes: axis("egress_classes", &claims.egress_classes, egress)?,
            data_classes: axis("data_classes", &claims.data_classes, data)?,
            purpose: Purpose::new(&claims.purpose, claims.user_turns == Some(UserTurns::Untrusted)),
            purpose_text: claims.purpose.clone(),
            dynamic: claims.dynamic,
            tools: claims.tools.iter().map(|it| ToolName::glob(it)).collect(),
            permits: (claims.permits.iter().enumerate())
                .map(|(index, permit)| Rule::new(index, permit))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Whether the `tools` claim, if there is one, lists this tool.
    pub(crate) fn lists(&self, tool: &ToolName) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|glob| tool.matches(glob))
    }

    /// Whether the call is inside any of its tool's permits; `None` if the tool has none.
    pub(crate) fn permits(&self, tool: &ToolName, arguments: remit_json::Value<'_>) -> Option<bool> {
        (self.permits.iter()).filter(|rule| tool.matches(&rule.tool)).map(|rule| rule.holds(arguments)).max()
    }
}

fn axis<'a>(
    claim: &'static str,
    declared: &[String],
    defined: impl Iterator<Item = &'a str> + Clone,
) -> Result<Option<Vec<String>>, Fault> {
    let names: Vec<String> = declared.iter().map(|it| classes::name(it)).collect();
    if names.is_empty() {
        return Ok(None);
    }
    if names.iter().all(|name| name == classes::NONE) {
        return Ok(Some(Vec::new()));
    }
    match (names.iter()).find(|name| !defined.clone().any(|known| known == *name)) {
        None => Ok(Some(names)),
        Some(name) if name == classes::NONE => {
            Err(Fault::invalid(claim, "lists `none` beside other classes; keep one or the other"))
        }
        Some(name) => Err(Fault::UndefinedClass {
            claim,
            class: text::printable(name, 64),
            defined: text::printable(&defined.collect::<Vec<_>>().join(", "), 400),
        }),
    }
}
