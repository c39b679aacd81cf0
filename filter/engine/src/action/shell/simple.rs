//! Simple commands: their assignments, and the function, alias or program that they run.

use std::rc::Rc;

use shuck_ast as ast;
use shuck_ast::DeclOperand;

use super::expand::slice;
use super::mask::Masked;
use super::scope::Kind;
use super::word::{self, Word};
use super::{Shell, programs};
use crate::action::Marks;

impl Shell {
    pub(super) fn declaration(&mut self, clause: &ast::DeclClause, source: &Masked<'_>) {
        let mut words = vec![Word::new(clause.variant.as_str())];
        clause.assignments.iter().for_each(|it| self.assignment(it, source));
        for operand in &clause.operands {
            match operand {
                DeclOperand::Assignment(assignment) => self.assignment(assignment, source),
                DeclOperand::Name(name) => self.substitutions_at(name.span, source),
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => words.extend(self.fields([word], source)),
            }
        }
        self.run(&words, &Word::default());
    }

    fn assignment(&mut self, assignment: &ast::Assignment, source: &Masked<'_>) {
        let name = assignment.target.name.as_str();
        let mut values = if assignment.append { self.scope().variable(name).to_vec() } else { Vec::new() };
        self.spend(values.iter().map(|it| it.text.len() + 16).sum());
        match &assignment.value {
            ast::AssignmentValue::Scalar(word) => {
                let value = self.value(word, source);
                match values.first_mut() {
                    Some(first) => first.append(value),
                    None => values.push(value),
                }
            }
            ast::AssignmentValue::Compound(array) => {
                for element in &array.elements {
                    match element {
                        ast::ArrayElem::Sequential(value) => values.extend(self.fields([&value.word], source)),
                        ast::ArrayElem::Keyed { key, value } | ast::ArrayElem::KeyedAppend { key, value } => {
                            self.substitutions_at(key.text.span(), source);
                            values = vec![Word::new(self.value(&value.word, source).origin())];
                        }
                    }
                }
            }
        }
        if let Some(subscript) = &assignment.target.subscript {
            self.substitutions_at(subscript.text.span(), source);
            values = vec![Word::unknown()];
        }
        self.assign(name, values);
    }

    pub(super) fn simple(
        &mut self,
        command: &ast::SimpleCommand,
        redirects: &[ast::Redirect],
        source: &Masked<'_>,
        input: &Word,
    ) -> Word {
        if slice(command.name.span, source).starts_with('#') {
            // The parser takes a comment that touches an operator for a word.
            let rest = source.text.get(command.name.span.start.offset()..).unwrap_or_default();
            return self.script(&source.reveal(rest, None), input);
        }
        self.read_past_a_cut(command, redirects, source, input);
        self.written = input.origin();
        let words = self.fields([&command.name].into_iter().chain(&command.args), source);
        self.redirected(redirects, &words, source, input, |shell, input| {
            let names = command.assignments.iter().map(|it| it.target.name.as_str());
            shell.run_with(names, &words, input, |shell| {
                command.assignments.iter().for_each(|it| shell.assignment(it, source));
            })
        })
    }

    /// In a word that starts with `{`, the parser ends the command between `$` and `(`, which would hide the words
    /// after it. Such a command is read once more, with the substitution as a word of its own.
    fn read_past_a_cut(
        &mut self,
        command: &ast::SimpleCommand,
        redirects: &[ast::Redirect],
        source: &Masked<'_>,
        input: &Word,
    ) {
        let last = command.args.last().unwrap_or(&command.name).span.end.offset();
        let targets = redirects.iter().filter_map(ast::Redirect::word_target);
        let end = targets.map(|it| it.span.end.offset()).fold(last, usize::max);
        if let Some(rest) = source.text.get(end..).filter(|it| it.starts_with('('))
            && let Some(head) = source.text.get(command.span.start.offset()..end).and_then(|it| it.strip_suffix('$'))
        {
            self.apart(|shell| shell.script_in(&format!("{head} ${rest}"), source, input));
        }
    }

    /// `assign` sets the named variables, which outlast the command only if it has no words.
    pub(super) fn run_with<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str>,
        words: &[Word],
        input: &Word,
        assign: impl FnOnce(&mut Self),
    ) -> Word {
        let names = names.filter(|_| !words.is_empty());
        let saved: Vec<_> = names.map(|name| (name, self.scope().get(Kind::Variable, name))).collect();
        assign(self);
        let output = self.call(words, input).unwrap_or_else(|| self.run(words, input));
        saved.into_iter().for_each(|(name, values)| self.define(Kind::Variable, name, values));
        output
    }

    /// Reads the functions and aliases that nothing called. A trap may, or a later command in the same shell.
    pub(super) fn read_uncalled(&mut self) {
        while let Some(body) = self.uncalled.pop()
            && self.step()
        {
            self.apart(|shell| shell.script(&Word::join(body.iter(), "").text, &Word::unknown()));
        }
    }

    /// Runs the function or alias that the first word names, if there is one.
    fn call(&mut self, words: &[Word], input: &Word) -> Option<Word> {
        let (name, arguments) = words.split_first()?;
        let alias = self.scope().get(Kind::Alias, &name.text);
        let body = alias.clone().or_else(|| self.scope().get(Kind::Function, &name.text))?;
        if let Some(&(_, forks)) = self.calls.iter().find(|it| *it.0 == name.text) {
            if alias.is_some() {
                return None;
            }
            self.doubt(if self.forks > forks { Marks::FORK_BOMB } else { Marks::NONE });
            return Some(Word::unknown());
        }
        self.spend(self.uncalled.len());
        self.uncalled.retain(|it| *it != body);
        let mut text = Word::join(body.iter(), "").text;
        // Scripts expand aliases only if an option says so, and a definition may not have been reached.
        if alias.is_some() || !word::is_resolved(&text) || programs::find(&name.text).is_some() {
            self.apart(|shell| shell.run(words, input));
        }
        if alias.is_some() {
            text.push_str(" \"$@\"");
        }
        let outer = self.scope().get(Kind::Variable, "@");
        self.calls.push((name.text.as_str().into(), self.forks));
        self.define(Kind::Variable, "@", Some(Rc::new(arguments.to_vec())));
        // Its variables may be local, so they may or may not outlast it.
        let before = self.worlds.clone();
        let output = self.script(&text, input);
        if ["local", "declare", "typeset", "return"].iter().any(|it| text.contains(it)) {
            self.join(before);
        }
        self.calls.pop();
        self.in_each_world(|shell| {
            shell.define(Kind::Variable, "@", outer.clone());
            Word::default()
        });
        Some(output)
    }
}
