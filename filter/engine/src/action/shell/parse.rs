//! Hands text to the parser, within limits that are checked first.

use shuck_parser::parser::{Parser, ShellDialect, ShellProfile};

use super::Shell;
use super::mask::Masked;
use super::word::{self, Word};
use crate::action::Marks;

/// The parser may scan to the end of the text from each opening bracket. This bounds the sum of brackets times length.
pub(super) const MAX_RESCANS: usize = 20_000_000;
/// Below this, masking would cost more than it saves.
const FEW_RESCANS: usize = 100_000;
/// Bounds the syntax tree's memory. Masked text does not count.
const MAX_CODE_BYTES: usize = 256 << 10;
const LONG_TEXT: usize = 4096;
/// The parser recurses on `time` and `coproc` without counting them as nesting.
const MAX_PREFIXES: usize = 32;
/// Deeper than this, each level would be parsed again only to be refused in the end.
const MAX_OPEN_PARENTHESES: usize = 2 * super::MAX_NESTING;
const PARSER_FUEL: usize = 200_000;
/// Words in the parser's messages about its own limits.
const LIMIT_WORDS: &[&str] = &["too deep", "too long", "fuel", "stack"];

impl Shell {
    /// Reads text as commands for this shell, and gives their output.
    pub(super) fn script(&mut self, text: &str, input: &Word) -> Word {
        if !word::is_resolved(text) {
            self.doubt(Marks::NONE);
        }
        self.deeper(|shell| {
            let (mut output, failed_line) = shell.parse(text, input);
            if failed_line.is_some() {
                output.append(shell.pieces(text, input));
            }
            // In case the cutting lost its way in a quote, each further line is also read by itself.
            let rest = failed_line.filter(|_| text.contains('\n')).map(|it| text.lines().skip(it.saturating_sub(1)));
            for line in rest.into_iter().flatten() {
                shell.parse(line, input);
            }
            output
        })
    }

    /// As [`Self::script`], for a stretch of text that is masked already.
    pub(super) fn script_in(&mut self, text: &str, source: &Masked<'_>, input: &Word) -> Word {
        self.deeper(|shell| match shell.spend(text.len()) {
            true if text.len() <= LONG_TEXT
                && let Some(output) = shell.plain_script(text, input) =>
            {
                output
            }
            true => match shell.parse_masked(&source.part(text), input) {
                (output, None) => output,
                (_, Some(_)) => shell.pieces(&source.reveal(text, None), input),
            },
            false => Word::unknown(),
        })
    }

    /// Also gives the line of a syntax error.
    pub(super) fn parse(&mut self, text: &str, input: &Word) -> (Word, Option<usize>) {
        if !self.spend(text.len()) || !self.step() {
            return (Word::unknown(), None);
        }
        if text.len() <= LONG_TEXT
            && let Some(output) = self.plain_script(text, input)
        {
            return (output, None);
        }
        if text.len() > LONG_TEXT || rescans(text) > FEW_RESCANS {
            let masked = Masked::new(text);
            let before = (self.worlds.clone(), self.actions.len(), self.doubts);
            let (output, failed_line) = self.parse_masked(&masked, input);
            if masked.is_confirmed() && failed_line.is_none() || self.doubts.contains(Marks::TOO_DEEP) {
                return (output, None);
            }
            self.actions.truncate(before.1);
            (self.worlds, self.doubts) = (before.0, before.2);
        }
        self.parse_masked(&Masked::whole(text), input)
    }

    fn parse_masked(&mut self, source: &Masked<'_>, input: &Word) -> (Word, Option<usize>) {
        let left = self.rescans.checked_sub(rescans(&source.text)).filter(|_| source.text.len() <= MAX_CODE_BYTES);
        let Some(left) = left else {
            self.doubt(Marks::TOO_DEEP);
            return (Word::unknown(), None);
        };
        self.rescans = left;
        let profile = ShellProfile::native(ShellDialect::Bash);
        let parsed = Parser::with_limits_and_profile(&source.text, self.nesting + 1, PARSER_FUEL, profile).parse();
        if !parsed.is_err() {
            return (self.sequence(&parsed.file.body, source, input), None);
        }
        let mut messages = (parsed.terminal_error.iter().map(ToString::to_string))
            .chain(parsed.diagnostics.iter().map(|it| it.message.clone()));
        let limit = messages.any(|message| LIMIT_WORDS.iter().any(|it| message.contains(it)));
        self.doubt(if limit { Marks::TOO_DEEP } else { Marks::UNPARSED });
        let failed_line = Some(parsed.diagnostics.first().map_or(1, |it| it.span.start.line())).filter(|_| !limit);
        // The text will be read again, from the same state.
        (self.apart(|shell| shell.sequence(&parsed.file.body, source, input)), failed_line)
    }
}

/// What parsing the text may cost at worst.
fn rescans(text: &str) -> usize {
    if text.len() > MAX_PREFIXES * "time ".len() && prefixes(&text.replace("\\\n", "")) > MAX_PREFIXES {
        return usize::MAX;
    }
    let mut open = 0_usize;
    let too_deep = |byte| {
        open = (open + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        open > MAX_OPEN_PARENTHESES
    };
    if text.bytes().any(too_deep) {
        return usize::MAX;
    }
    text.bytes().filter(|it| matches!(it, b'{' | b'(' | b'[' | b'`')).count().saturating_mul(text.len())
}

fn prefixes(text: &str) -> usize {
    let ends = |after: &str| !after.starts_with(|c: char| c.is_ascii_alphanumeric() || "._=".contains(c));
    let count =
        |prefix| if text.contains(prefix) { text.split(prefix).skip(1).filter(|it| ends(it)).count() } else { 0 };
    count("time") + count("coproc")
}
