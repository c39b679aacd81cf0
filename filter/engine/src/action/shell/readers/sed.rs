//! Finds the commands of a sed script that read, write or run something.

use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::Role;
use crate::action::shell::word::Word;

pub fn script(run: &mut Invocation<'_>, script: &str) {
    if commands(run, script).is_none() {
        run.opaque();
    }
}

fn commands(run: &mut Invocation<'_>, mut rest: &str) -> Option<()> {
    loop {
        let mut chars = rest
            .trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ";,$!~+{}IM".contains(c))
            .chars();
        let Some(command) = chars.next() else { return Some(()) };
        rest = chars.as_str();
        let line = || rest.split_once('\n').unwrap_or((rest, ""));
        rest = match command {
            '/' => delimited(rest, '/', true)?,
            '\\' => {
                let delimiter = chars.next()?;
                delimited(chars.as_str(), delimiter, true)?
            }
            's' | 'y' => {
                let delimiter = chars.next()?;
                let flags = delimited(delimited(chars.as_str(), delimiter, command == 's')?, delimiter, false)?;
                // The flags `w` and `e` are read as the commands of the same name.
                flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM ".contains(c))
            }
            'a' | 'i' | 'c' => delimited(rest, '\n', false).unwrap_or_default(),
            '#' => line().1,
            ':' | 'b' | 't' | 'T' => {
                rest.trim_start_matches([' ', '\t']).trim_start_matches(|c: char| !c.is_whitespace() && c != ';')
            }
            'r' | 'R' | 'w' | 'W' | 'e' => {
                let role = match command {
                    'r' | 'R' => Role::Read,
                    'e' => Role::Script,
                    _ => Role::Write,
                };
                run.apply(role, &Word::new(line().0.trim()));
                line().1
            }
            _ if "pPdDnNgGhHxlqQzF=".contains(command) => rest,
            _ => return None,
        };
    }
}

/// What follows the closing delimiter. In a regular expression, brackets may hold the delimiter.
fn delimited(text: &str, delimiter: char, regex: bool) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            c if c == delimiter => return Some(chars.as_str()),
            '\\' => drop(chars.next()),
            '[' if regex => chars = after_set(chars.as_str())?.chars(),
            _ => {}
        }
    }
}

/// What follows a set such as `[^]a[:space:]]`, given the text after its opening bracket.
fn after_set(text: &str) -> Option<&str> {
    let text = text.strip_prefix('^').unwrap_or(text);
    let mut chars = text.strip_prefix(']').unwrap_or(text).chars();
    loop {
        match chars.next()? {
            ']' => return Some(chars.as_str()),
            '[' if chars.as_str().starts_with([':', '.', '=']) => chars = chars.as_str().split_once(']')?.1.chars(),
            _ => {}
        }
    }
}
