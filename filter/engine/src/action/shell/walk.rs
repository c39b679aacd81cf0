//! Follows the syntax tree. Each function takes a command's input and gives its output.

use std::rc::Rc;

use shuck_ast as ast;
use shuck_ast::{BinaryOp, BuiltinCommand, Command, CompoundCommand, Stmt, StmtSeq, StmtTerminator};

use super::Shell;
use super::expand::slice;
use super::mask::Masked;
use super::scope::Kind;
use super::word::Word;
use crate::action::{Marks, UNKNOWN};

/// A longer list of numbers is read once, as an unknown number.
const MAX_COUNTED: usize = 8;
/// Commands that are taken to succeed, so that what follows their `&&` is no branch.
pub(super) const RELIABLE: &[&str] = &["cd", "pushd", "popd", "mkdir", ""];

impl Shell {
    pub(super) fn sequence(&mut self, sequence: &StmtSeq, source: &Masked<'_>, input: &Word) -> Word {
        let mut output = Word::default();
        for statement in &sequence.stmts {
            output.append(match statement.terminator {
                Some(StmtTerminator::Background(_)) => self.fork(|shell| shell.statement(statement, source, input)),
                _ => self.statement(statement, source, input),
            });
        }
        output
    }

    fn fork(&mut self, inner: impl FnOnce(&mut Self) -> Word) -> Word {
        self.forks += 1;
        let output = self.apart(inner);
        self.forks -= 1;
        output
    }

    fn statement(&mut self, statement: &Stmt, source: &Masked<'_>, input: &Word) -> Word {
        if !self.step() {
            return Word::unknown();
        }
        let redirects = &*statement.redirects;
        let whole = |shell: &mut Self| {
            shell.redirected(redirects, &[], source, input, |shell, input| shell.command(statement, source, input))
        };
        match &statement.command {
            Command::Simple(command) => self.in_each_world(|shell| shell.simple(command, redirects, source, input)),
            Command::Compound(_) | Command::Binary(_) if redirects.is_empty() => self.command(statement, source, input),
            _ => self.in_each_world(whole),
        }
    }

    fn command(&mut self, statement: &Stmt, source: &Masked<'_>, input: &Word) -> Word {
        match &statement.command {
            Command::Binary(chain) => return self.chain(chain, source, input),
            Command::Compound(compound) => {
                return self.deeper(|shell| shell.compound(compound, statement.span, source, input));
            }
            Command::Decl(clause) => self.declaration(clause, source),
            Command::Function(function) => {
                let body = Rc::new(vec![Word::new(source.reveal(slice(function.body.span, source), None))]);
                self.redirected(&function.body.redirects, &[], source, input, |_, _| Word::default());
                for name in function.header.entries.iter().filter_map(|it| it.static_name.as_ref()) {
                    self.define(Kind::Function, name.as_str(), Some(body.clone()));
                }
            }
            Command::Builtin(
                BuiltinCommand::Break(ast::BreakCommand { span, .. })
                | BuiltinCommand::Continue(ast::ContinueCommand { span, .. })
                | BuiltinCommand::Return(ast::ReturnCommand { span, .. })
                | BuiltinCommand::Exit(ast::ExitCommand { span, .. }),
            ) => self.substitutions_at(*span, source),
            Command::Simple(_) | Command::AnonymousFunction(_) => self.doubt(Marks::NONE),
        }
        Word::default()
    }

    /// A pipeline or an and-or list. The tree leans left, and is as deep as the chain is long.
    fn chain(&mut self, chain: &ast::BinaryCommand, source: &Masked<'_>, input: &Word) -> Word {
        let is_pipe = |op| matches!(op, BinaryOp::Pipe | BinaryOp::PipeAll);
        let mut links = vec![&*chain.right];
        let (mut first, mut has_or) = (&*chain.left, chain.op == BinaryOp::Or);
        while let Command::Binary(inner) = &first.command
            && is_pipe(inner.op) == is_pipe(chain.op)
            && first.redirects.is_empty()
        {
            links.push(&inner.right);
            first = &inner.left;
            has_or |= inner.op == BinaryOp::Or;
        }
        links.push(first);
        let links = links.into_iter().rev();
        if is_pipe(chain.op) {
            return self.pipeline(links, input, |shell, link, input| shell.statement(link, source, input));
        }
        self.and_or(links, |shell, link| {
            let reliable =
                matches!(&link.command, Command::Simple(it) if RELIABLE.contains(&slice(it.name.span, source)));
            (shell.statement(link, source, input), reliable && !has_or)
        })
    }

    pub(super) fn pipeline<T>(
        &mut self,
        links: impl IntoIterator<Item = T>,
        input: &Word,
        run: impl Fn(&mut Self, T, &Word) -> Word,
    ) -> Word {
        let pass =
            |piped: Option<Word>, link| Some(self.fork(|shell| run(shell, link, piped.as_ref().unwrap_or(input))));
        links.into_iter().fold(None, pass).unwrap_or_default()
    }

    /// `run` gives a link's output, and whether the next link is sure to follow.
    pub(super) fn and_or<T>(
        &mut self,
        links: impl Iterator<Item = T>,
        run: impl Fn(&mut Self, T) -> (Word, bool),
    ) -> Word {
        let (mut links, mut output, mut exits) = (links.peekable(), Word::default(), Vec::new());
        while let Some(link) = links.next() {
            let (printed, goes_on) = run(self, link);
            output.append(printed);
            if links.peek().is_some() && !goes_on && exits.last() != Some(&self.worlds) {
                exits.push(self.worlds.clone());
            }
        }
        exits.into_iter().for_each(|it| self.join(it));
        output
    }

    fn compound(&mut self, compound: &CompoundCommand, span: ast::Span, source: &Masked<'_>, input: &Word) -> Word {
        let run = |shell: &mut Self, body: &StmtSeq| shell.sequence(body, source, input);
        match compound {
            CompoundCommand::BraceGroup(body) => run(self, body),
            CompoundCommand::Subshell(body) => self.apart(|shell| run(shell, body)),
            CompoundCommand::If(it) => {
                let others = it.elif_branches.iter().map(|(test, body)| (Some(test), body));
                let branches = [(Some(&it.condition), &it.then_branch)].into_iter().chain(others);
                self.branches(branches.chain(it.else_branch.iter().map(|body| (None, body))), source, input)
            }
            CompoundCommand::Case(it) => {
                self.value(&it.word, source);
                it.cases.iter().flat_map(|it| &it.patterns).for_each(|it| self.substitutions_at(it.span, source));
                self.branches(it.cases.iter().map(|it| (None, &it.body)), source, input)
            }
            CompoundCommand::While(it) => self.repeat(&[&it.condition, &it.body], source, input),
            CompoundCommand::Until(it) => self.repeat(&[&it.condition, &it.body], source, input),
            CompoundCommand::For(it) => self.in_each_world(|shell| {
                let name = it.targets.first().and_then(|it| it.name.as_ref()).map_or("", |it| it.as_str());
                shell.for_each(name, it.words.as_deref(), &it.body, source, input)
            }),
            CompoundCommand::Select(it) => self
                .in_each_world(|shell| shell.for_each(it.variable.as_str(), Some(&it.words), &it.body, source, input)),
            CompoundCommand::ArithmeticFor(it) => {
                self.arithmetic(slice(ast::Span { start: span.start, end: it.right_paren_span.end }, source));
                self.repeat(&[&it.body], source, input)
            }
            CompoundCommand::Arithmetic(it) => self.in_each_world(|shell| {
                shell.arithmetic(slice(it.span, source));
                Word::default()
            }),
            CompoundCommand::Conditional(it) => self.in_each_world(|shell| {
                shell.substitutions_at(it.span, source);
                Word::default()
            }),
            CompoundCommand::Time(it) => {
                it.command.as_ref().map(|it| self.statement(it, source, input)).unwrap_or_default()
            }
            CompoundCommand::Coproc(it) => self.fork(|shell| {
                shell.substitutions_at(ast::Span { start: span.start, end: it.body.span.start }, source);
                shell.statement(&it.body, source, &Word::unknown())
            }),
            CompoundCommand::Repeat(_) | CompoundCommand::Foreach(_) | CompoundCommand::Always(_) => {
                self.doubt(Marks::UNPARSED);
                Word::unknown()
            }
        }
    }

    /// Any one of the bodies may run, or none.
    fn branches<'a>(
        &mut self,
        branches: impl Iterator<Item = (Option<&'a StmtSeq>, &'a StmtSeq)>,
        source: &Masked<'_>,
        input: &Word,
    ) -> Word {
        let mut output = Word::default();
        let mut ends = Vec::new();
        for (test, body) in branches {
            output.append(test.map(|it| self.sequence(it, source, input)).unwrap_or_default());
            let before = self.worlds.clone();
            output.append(self.sequence(body, source, input));
            ends.push(std::mem::replace(&mut self.worlds, before));
        }
        ends.into_iter().for_each(|it| self.join(it));
        output
    }

    /// Reads a loop until another turn would teach nothing new.
    fn repeat(&mut self, parts: &[&StmtSeq], source: &Masked<'_>, input: &Word) -> Word {
        let mut output = Word::default();
        while self.step() {
            let before = self.worlds.clone();
            parts.iter().for_each(|part| output.append(self.sequence(part, source, input)));
            if self.worlds == before {
                break;
            }
            self.join(before.clone());
            self.worlds.blur();
            if self.worlds == before {
                break;
            }
        }
        output
    }

    fn for_each(
        &mut self,
        name: &str,
        words: Option<&[ast::Word]>,
        body: &StmtSeq,
        source: &Masked<'_>,
        input: &Word,
    ) -> Word {
        let mut values = match words {
            Some(words) => self.fields(words, source),
            None => self.scope().variable("@").to_vec(),
        };
        if values.len() > MAX_COUNTED && values.iter().all(|it| it.text.parse::<i64>().is_ok()) {
            values = vec![Word::new(format!("0{UNKNOWN}"))];
        }
        let mut output = Word::default();
        for value in values {
            let many = value.pattern || !value.is_resolved();
            self.in_each_world(|shell| {
                shell.assign(name, vec![value.clone()]);
                Word::default()
            });
            output.append(if many { self.repeat(&[body], source, input) } else { self.sequence(body, source, input) });
        }
        output
    }
}
