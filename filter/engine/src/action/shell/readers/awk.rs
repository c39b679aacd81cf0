//! Finds the parts of an awk program that read, write or run something.

use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::Role;
use crate::action::shell::word::Word;
use crate::action::{Class, Marks};

pub fn script(run: &mut Invocation<'_>, program: &Word) {
    let Some(code) = without_literals(&program.text) else { return run.opaque() };
    let piped = code.replace("||", "").contains('|');
    if piped || code.contains("system") || code.contains('@') || program.text.contains("/inet") {
        if program.text.contains("/inet") && code.contains("|&") && code.contains("getline") {
            run.effects.note(Class::Execute, Marks::REVERSE_SHELL);
        }
        return super::code::inspect(run, program);
    }
    let writes = code.split([';', '}']).filter_map(|it| it.split_once("print")).any(|it| redirects(it.1));
    if writes || code.contains("getline") || code.contains("ARGV") {
        // The file is named by a literal, or by a value that is out of sight.
        let (role, sign) = if writes { (Role::Write, '>') } else { (Role::Read, '<') };
        let pieces: Vec<_> = program.text.split('"').collect();
        let named = pieces.iter().zip(pieces.iter().skip(1)).filter(|it| it.0.trim_end().ends_with(sign));
        let mut files: Vec<_> = named.map(|it| Word::new(*it.1)).collect();
        if files.len() < code.split(sign).filter(|it| !it.is_empty()).count().saturating_sub(1).max(1) {
            files.push(Word::unknown());
        }
        files.iter().for_each(|it| run.apply(role, it));
    }
}

/// Whether the rest of a `print` statement has a `>` outside parentheses.
fn redirects(statement: &str) -> bool {
    let mut depth = 0_isize;
    statement.bytes().any(|byte| {
        depth += isize::from(byte == b'(') - isize::from(byte == b')');
        byte == b'>' && depth <= 0
    })
}

/// The program without its strings, regular expressions and comments, and with `;` for each line's end.
fn without_literals(program: &str) -> Option<String> {
    let mut code = String::new();
    let mut chars = program.chars();
    let mut previous = ';';
    while let Some(c) = chars.next() {
        let regex = c == '/' && ("(,~!{};&|=?:".contains(previous) || code.ends_with("print "));
        match c {
            _ if c == '"' || regex => loop {
                match chars.next()? {
                    '\\' => drop(chars.next()),
                    '\n' => return None,
                    end if end == c => break code.push('_'),
                    _ => {}
                }
            },
            '#' => chars = chars.as_str().trim_start_matches(|c| c != '\n').chars(),
            '\\' => drop(chars.next()),
            '\n' if !",&|".contains(previous) => code.push(';'),
            _ => code.push(c),
        }
        previous = code.chars().next_back().filter(|it| !it.is_whitespace()).unwrap_or(previous);
    }
    Some(code)
}
