//! Brace expansion, over text in which a backslash protects the next character.

use super::Shell;
use crate::action::UNKNOWN;

/// A longer range of numbers becomes one unknown number.
const MAX_RANGE: u64 = 32;

impl Shell {
    pub(super) fn braces(&mut self, text: String) -> Vec<String> {
        let (mut pending, mut done) = (vec![text], Vec::new());
        while let Some(text) = pending.pop() {
            let Some((before, choices, after)) = first_group(&text) else {
                done.push(text);
                continue;
            };
            for choice in choices.iter().rev() {
                if !self.spend(text.len() + 64) {
                    return done;
                }
                pending.push([before, choice, after].concat());
            }
        }
        done
    }
}

fn first_group(text: &str) -> Option<(&str, Vec<String>, &str)> {
    // Each open brace, followed by its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'{' => open.push(vec![at]),
            b',' => open.last_mut().into_iter().for_each(|it| it.push(at)),
            b'}' => {
                let Some(mut cuts) = open.pop() else { continue };
                cuts.push(at);
                let expands = cuts.len() > 2 || text.get(cuts.first()? + 1..at).and_then(range).is_some();
                if expands && first.as_ref().is_none_or(|it| cuts.first() < it.first()) {
                    first = Some(cuts);
                }
            }
            _ => {}
        }
    }
    let cuts = first?;
    let pieces: Vec<_> = cuts.iter().zip(cuts.iter().skip(1)).filter_map(|(a, &b)| text.get(a + 1..b)).collect();
    let choices = match pieces.as_slice() {
        [only] => range(only)?,
        _ => pieces.into_iter().map(str::to_owned).collect(),
    };
    Some((text.get(..*cuts.first()?)?, choices, text.get(cuts.last()? + 1..)?))
}

fn range(text: &str) -> Option<Vec<String>> {
    let (from, rest) = Some(text).filter(|it| it.len() < 64)?.split_once("..")?;
    let to = rest.split("..").next()?;
    if let (Ok(low), Ok(high)) = (from.parse::<i64>(), to.parse::<i64>()) {
        let plain = low.abs_diff(high) < MAX_RANGE && to == rest && (from == "0" || !from.starts_with('0'));
        return Some(match plain {
            true => (low.min(high)..=low.max(high)).map(|it| it.to_string()).collect(),
            false => vec![format!("0{UNKNOWN}")],
        });
    }
    match (from.as_bytes(), to.as_bytes()) {
        (&[a], &[b]) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            Some((a.min(b)..=a.max(b)).filter(u8::is_ascii_alphabetic).map(|it| char::from(it).into()).collect())
        }
        _ => None,
    }
}
