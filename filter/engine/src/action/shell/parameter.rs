//! `$name` and `${..}`.

use shuck_ast as ast;
use shuck_ast::{BourneParameterExpansion, ParameterExpansionSyntax, ParameterOp};

use super::Shell;
use super::mask::Masked;
use super::scope::Kind;

use super::word::{self, Word};
use crate::action::{Marks, UNKNOWN};

/// Inside more `${` than this, the parser takes a substitution for plain text.
const MAX_INNER_PARAMETERS: usize = 4;

impl Shell {
    pub(super) fn lookup(&mut self, name: &str) -> Vec<Word> {
        let position = name.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
        let all = matches!(name, "@" | "*");
        let values = self.scope().variable(if all || position.is_some() { "@" } else { name });
        let chosen = match (all, values.get(position.unwrap_or(0))) {
            (true, _) => values.as_slice(),
            (false, Some(value)) => std::slice::from_ref(value),
            // An unresolved value may have been several.
            (false, None) if values.iter().any(|it| !it.is_resolved()) => &[Word::unknown()],
            (false, None) => &[Word::default()],
        };
        self.copy(chosen)
    }

    pub(super) fn parameter(&mut self, parameter: &ast::ParameterExpansion, source: &Masked<'_>) -> Vec<Word> {
        let body = parameter.raw_body.slice(&source.text);
        if word::is_name(body) || matches!(body, "@" | "*") {
            return self.lookup(body);
        }
        if let Some(name) = body.strip_suffix("%/").filter(|it| word::is_name(it)) {
            let value = Word::join(&self.lookup(name), " ");
            return vec![value.with(value.text.strip_suffix('/').unwrap_or(&value.text))];
        }
        if let Some(name) = body.strip_suffix("[@]").or(body.strip_suffix("[*]")).filter(|it| word::is_name(it)) {
            return self.copy(&self.scope().variable(name));
        }
        if body.ends_with("@P") {
            self.doubt(Marks::NONE);
        }
        if body.matches("${").count() > MAX_INNER_PARAMETERS && body.contains(['(', '`']) {
            self.doubt(Marks::TOO_DEEP);
        }
        self.substitutions_in(&source.reveal(body, None));
        let ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Operation {
            reference, operator, operand, ..
        }) = &parameter.syntax
        else {
            return vec![if body.starts_with('#') { Word::new(format!("0{UNKNOWN}")) } else { Word::unknown() }];
        };
        let name = reference.name.as_str();
        let value = Word::join(&self.lookup(name), " ");
        let known = value.is_resolved() && reference.subscript.is_none();
        match **operator {
            ParameterOp::Error if known => vec![value],
            ParameterOp::UseDefault | ParameterOp::AssignDefault if known && !value.text.is_empty() => vec![value],
            ParameterOp::UseDefault | ParameterOp::AssignDefault => {
                // The agent's own environment is taken not to set it, but what the command set is unresolved.
                let default = operand.as_ref().map_or("", |it| it.slice(&source.text)).replace("$HOME", "~");
                let set = !known && self.scope().get(Kind::Variable, name).is_some();
                let plain = !set && !default.contains(['$', '`', '\\', '"', '\'']);
                let likely = Word::new(if plain { default } else { value.origin().into() });
                if matches!(**operator, ParameterOp::AssignDefault) {
                    self.assign(name, vec![likely.clone()]);
                }
                vec![likely]
            }
            _ => vec![Word::new(value.origin())],
        }
    }

    fn copy(&mut self, values: &[Word]) -> Vec<Word> {
        match self.spend(values.iter().map(|it| it.text.len() + 32).sum()) {
            true => values.to_vec(),
            false => Vec::new(),
        }
    }
}
