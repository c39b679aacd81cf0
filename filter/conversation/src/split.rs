//! Finds the stretches of one user block that the human did not write.
//!
//! Injected content is not escaped, so it can hold its own closing tag. A stretch therefore runs from the first opener
//! of its kind to the last closer, and stretches are only ever joined: a forgery can lengthen one, never shorten it.

use std::ops::Range;

use memchr::memmem;

use crate::harness::{self, Place, Reach};

#[derive(Default)]
pub(crate) struct Split {
    /// In order, and apart from each other.
    pub injected: Vec<Range<usize>>,
    /// A model wrote the rest.
    pub is_brief: bool,
    /// The turn's later blocks continue what this one opened.
    pub is_open: bool,
    pub has_command: bool,
    /// One stretch begins inside another and outruns it, so it may have swallowed the human's words.
    pub is_contested: bool,
}

struct Tag<'a> {
    name: &'a str,
    closes: bool,
    /// It ends in `/>`, though an attribute's value could forge that.
    seems_empty: bool,
    span: Range<usize>,
}

/// Where the tags of one name stand.
#[derive(Clone, Copy, Default)]
struct Element {
    first_opener: Option<usize>,
    last_closer_end: Option<usize>,
    first_empty: Option<usize>,
    /// An opener that begins a line and has no closer after it. In mid-line it is a person speaking of the tag.
    unclosed: Option<usize>,
}

impl Split {
    pub fn of(text: &str, follows_command: bool) -> Self {
        let mut split = Self::default();
        let from = split.relay(text);
        let mut open_ended = split.elements(text, from);
        let mut briefs = Vec::new();
        for (at, reach) in markers(text) {
            match reach {
                Reach::Through(ends) => split.injected.push(at..through(text, at, ends)),
                Reach::Turn => open_ended.push(at),
                Reach::Brief => briefs.push(at),
                Reach::Expansion if follows_command || split.has_command => {}
                Reach::Expansion => split.injected.push(at..text.len()),
            }
        }
        // A marker inside injected text may be a forgery or may follow one. Either way it speaks for this block alone.
        let is_outside = |at: &usize| !split.injected.iter().any(|span| span.start < *at && *at < span.end);
        split.is_open = open_ended.iter().any(is_outside);
        let first_open = open_ended.iter().copied().min().unwrap_or(text.len());
        split.is_brief = briefs.iter().any(|at| *at < first_open && is_outside(at));
        if split.is_brief {
            // A summary quotes what it likes, and the human's next words may share its turn.
            split.is_open = false;
        } else {
            open_ended.extend(briefs);
        }
        split.injected.extend(open_ended.into_iter().map(|at| at..text.len()));
        split.join();
        split
    }

    /// The stretches between the injected ones, without the tags that a harness puts around the human's words.
    pub fn rest<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let is_wrapper = |tag: &Tag| harness::WRAPPERS.contains(&tag.name);
        let pieces = between(text, self.injected.iter().cloned())
            .flat_map(|piece| between(piece, tags(piece).filter(is_wrapper).map(|tag| tag.span)));
        pieces.filter(|piece| !trim(piece).is_empty()).collect()
    }

    /// Takes out the frame around a relayed message. Returns where the message begins.
    fn relay(&mut self, text: &str) -> usize {
        let inner =
            text.trim_start_matches(is_blank).strip_prefix(harness::RELAY_OPENER).unwrap_or_default().trim_start();
        let Some(message) = harness::RELAYS.iter().find_map(|words| inner.strip_prefix(words)) else { return 0 };
        let from = text.len() - message.len();
        let length = harness::RELAY_ENDS.iter().filter_map(|end| message.find(end)).min().unwrap_or(0);
        self.injected.extend([0..from, from + length..text.len()]);
        from
    }

    /// Takes out the injected elements. Returns where those begin that never end.
    fn elements(&mut self, text: &str, from: usize) -> Vec<usize> {
        let mut elements = [Element::default(); harness::INJECTED.len()];
        for Tag { name, closes, seems_empty, span } in tags(text).filter(|tag| tag.span.start >= from) {
            self.has_command |= name == harness::COMMAND;
            let index = harness::INJECTED.iter().position(|known| known.eq_ignore_ascii_case(name));
            let Some(element) = index.and_then(|index| elements.get_mut(index)) else { continue };
            if closes {
                (element.last_closer_end, element.unclosed) = (Some(span.end), None);
            } else {
                element.first_opener.get_or_insert(span.start);
                element.first_empty = element.first_empty.or(seems_empty.then_some(span.start));
                let before = text.get(..span.start).unwrap_or_default().trim_end_matches(is_indent);
                if !seems_empty && (before.is_empty() || before.ends_with(['\n', '>'])) {
                    element.unclosed.get_or_insert(span.start);
                }
            }
        }
        let closed = elements.iter().filter_map(|element| Some(element.first_opener?..element.last_closer_end?));
        self.injected.extend(closed);
        let empty = elements.iter().filter_map(|element| element.first_empty).min();
        self.injected.extend(empty.map(|at| at..through(text, at, &["/>"])));
        elements.iter().filter_map(|element| element.unclosed).collect()
    }

    fn join(&mut self) {
        self.injected.retain(|span| span.start < span.end);
        self.injected.sort_unstable_by_key(|span| span.start);
        self.injected.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            self.is_contested |= kept.start < next.start && next.start < kept.end && kept.end < next.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// The first place of each marker, and of each kind of result header.
fn markers(text: &str) -> Vec<(usize, Reach)> {
    let mut found = [None; harness::MARKERS.len()];
    let (mut answer, mut result) = (None, None);
    let last_header = memmem::rfind(text.as_bytes(), harness::RESULT.as_bytes());
    let (mut end, mut is_first) = (0, true);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let line = line.trim_start_matches(is_indent);
        if line.trim_start().is_empty() {
            continue;
        }
        let at = end - line.len();
        // Some harnesses put no line break between one block and the next.
        let after_tag = line.strip_prefix("</").and_then(|rest| Some(rest.split_once('>')?.1));
        let (at, line) = after_tag.map_or((at, line), |rest| (end - rest.len(), rest));
        for (marker, slot) in harness::MARKERS.iter().zip(&mut found) {
            if (is_first || marker.place == Place::Line) && begins(line, marker.words) {
                slot.get_or_insert((at, marker.reach));
            }
        }
        match result_header(line).filter(|_| last_header > Some(at)) {
            Some(tool) if harness::DIALOGUE_TOOLS.contains(&tool) => {
                answer.get_or_insert((at, Reach::Through(&[harness::RESULT])));
            }
            Some(_) => result = result.or(Some((at, Reach::Turn))),
            None => {}
        }
        is_first = false;
    }
    found.into_iter().chain([answer, result]).flatten().collect()
}

/// The tool that a line such as `[read_file for 'a.txt'] Result:` names.
fn result_header(line: &str) -> Option<&str> {
    let (tool, rest) = split_name(line.strip_prefix('[')?);
    (rest.starts_with(harness::RESULT) || rest.starts_with(" for ") || tool.contains('_') && rest.starts_with(' '))
        .then_some(tool)
}

fn through(text: &str, from: usize, ends: &[&str]) -> usize {
    let last = ends.iter().filter_map(|end| Some(memmem::rfind(text.as_bytes(), end.as_bytes())? + end.len())).max();
    last.filter(|end| *end > from).unwrap_or(text.len())
}

/// An opener's span stops at its name where attributes follow.
fn tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    memchr::memchr_iter(b'<', text.as_bytes()).filter_map(move |at| {
        let inner = text.get(at + 1..)?;
        let closer = inner.strip_prefix('/');
        let (name, rest) = split_name(closer.unwrap_or(inner));
        let has_attributes = closer.is_none() && rest.starts_with(char::is_whitespace);
        let rest = rest.strip_prefix('>').or(has_attributes.then_some(rest))?;
        let seems_empty = has_attributes
            && rest.find(['<', '>']).and_then(|end| rest.get(..=end)).is_some_and(|tag| tag.ends_with("/>"));
        Some(Tag { name, closes: closer.is_some(), seems_empty, span: at..text.len() - rest.len() })
    })
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count())
}

fn between(text: &str, spans: impl Iterator<Item = Range<usize>>) -> impl Iterator<Item = &str> {
    let mut from = 0;
    spans
        .chain(std::iter::once(text.len()..text.len()))
        .filter_map(move |span| text.get(std::mem::replace(&mut from, span.end)..span.start))
}

fn begins(text: &str, words: &str) -> bool {
    text.as_bytes().get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words.as_bytes()))
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || is_indent(letter)
}

fn is_indent(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\u{feff}')
}
