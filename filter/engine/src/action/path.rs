//! Paths, with each spelling reduced to one.

use std::fmt;

use super::UNKNOWN;
use super::wildcard::{self, Reached};
use crate::text::clip;

/// Every relative path holds a copy of its folder, so the rest of a longer one is left unresolved.
const MAX_FOLDER_BYTES: usize = 512;
/// Ways to write the home folder, in lower case.
const HOME_VARIABLES: &[&str] = &["$home", "${home}", "%userprofile%", "%homepath%", "$env:userprofile", "$env:home"];
/// Folders that hold one home for each user.
const HOME_PARENTS: &[&str] = &["home", "users"];
/// macOS keeps these below `/private`.
const PRIVATE_FOLDERS: &[&str] = &["etc", "var", "tmp"];

/// A path with `/` between its segments and `.` and `..` resolved. Links are not followed.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Path {
    text: String,
    /// In lower case, since many file systems ignore case; `None` when the text already is.
    folded: Option<String>,
    /// Its wildcards will be expanded.
    is_pattern: bool,
}

impl Path {
    /// Normalises a Unix or Windows path. The working folder is `.`.
    pub fn new(typed: &str) -> Self {
        Self::resolve(None, typed, false)
    }

    /// As [`Self::new`], with a relative path taken from `cwd`.
    pub fn in_folder(cwd: &Self, typed: &str) -> Self {
        Self::resolve(Some(cwd), typed, false)
    }

    /// A glob that a shell or a tool will expand.
    pub fn pattern(cwd: Option<&Self>, glob: &str) -> Self {
        Self::resolve(cwd, glob, glob.contains(wildcard::SIGNS))
    }

    /// The normalised text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The normalised text in lower case.
    pub fn folded(&self) -> &str {
        self.folded.as_deref().unwrap_or(&self.text)
    }

    /// Whether it has wildcards that will be expanded.
    pub fn is_pattern(&self) -> bool {
        self.is_pattern
    }

    /// Whether every part of it is known before the call runs.
    pub fn is_resolved(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether it names, or could expand to, the target: a lower-case path from `/`, or from `~`
    /// for any home folder. An unresolved part is no sign of anything, and matches nothing.
    pub fn could_be(&self, target: &str) -> bool {
        self.reaches(target, false)
    }

    /// As [`Self::could_be`], for the target or anything below it.
    pub fn could_be_under(&self, target: &str) -> bool {
        self.reaches(target, true)
    }

    /// What follows a home folder, in lower case; empty for the folder itself.
    pub fn in_home(&self) -> Option<&str> {
        let (first, rest) = split_first(self.folded());
        if first == "~" {
            return (split_first(rest).0 != "..").then_some(rest);
        }
        let (top, rest) = (first.is_empty() || is_drive(first)).then(|| split_first(rest))?;
        if HOME_PARENTS.iter().any(|it| self.fits(top, it)) && !rest.is_empty() {
            return Some(split_first(rest).1);
        }
        self.fits(top, "root").then_some(rest)
    }

    /// Whether one of this path's segments is, or could expand to, the name.
    pub(crate) fn fits(&self, segment: &str, name: &str) -> bool {
        segment == name || self.is_pattern && wildcard::matches(segment, name)
    }

    fn reaches(&self, target: &str, or_below: bool) -> bool {
        let (ours, target) = match split_first(target) {
            ("~", rest) => (self.in_home(), rest),
            ("", rest) => (self.below_root(rest.contains('/')), rest),
            _ => (Some(self.folded()), target),
        };
        let Some(ours) = ours else { return false };
        if !self.is_pattern {
            let rest = ours.strip_prefix(target);
            return rest.is_some_and(|it| it.is_empty() || or_below && (target.is_empty() || it.starts_with('/')));
        }
        let names = || target.split_terminator('/');
        let end = names().count();
        let mut reached: Reached = 1;
        for segment in ours.split_terminator('/') {
            if reached == 0 || or_below && wildcard::has(reached, end) {
                break;
            }
            reached = match segment {
                "**" => wildcard::skip_any(reached),
                _ => wildcard::step(reached, names(), |name| self.fits(segment, name)),
            };
        }
        wildcard::has(reached, end)
    }

    /// What follows the root. A path that climbs out of an unknown folder may arrive there, which is
    /// worth assuming only for a telling target: `../../etc/shadow`, but not `../lib` or `../*/*`.
    fn below_root(&self, telling: bool) -> Option<&str> {
        let text = self.folded();
        text.strip_prefix('/').or_else(|| {
            let from_home = text.strip_prefix("~/");
            let climb = from_home.unwrap_or(text);
            let rest = if climb.ends_with("..") { "" } else { climb.trim_start_matches("../") };
            let plausible = from_home.is_some() || telling && !rest.starts_with('*');
            (split_first(climb).0 == ".." && plausible).then_some(rest)
        })
    }

    fn resolve(cwd: Option<&Self>, typed: &str, mut is_pattern: bool) -> Self {
        // A C library stops reading at a NUL.
        let typed = typed.split('\0').next().unwrap_or_default().trim();
        let typed = [r"\\?\", r"\\.\", "//?/"].iter().find_map(|it| typed.strip_prefix(it)).unwrap_or(typed);
        let (first, mut rest) = typed.split_once(['/', '\\']).unwrap_or((typed, ""));
        let mut text = String::with_capacity(typed.len() + cwd.map_or(0, |it| it.text.len().min(MAX_FOLDER_BYTES) + 1));
        match first.strip_prefix('~') {
            _ if first.is_empty() && !typed.is_empty() => text.push('/'),
            _ if first == "~" || HOME_VARIABLES.iter().any(|it| it.eq_ignore_ascii_case(first)) => text.push('~'),
            Some("root") => text.push_str("/root"),
            Some(user) if is_user(user) => text.extend(["/home/", user]),
            _ if is_drive(first) => text.push_str(first),
            _ => {
                rest = typed;
                // An unresolved start may itself be a root.
                if let Some(cwd) = cwd.filter(|it| it.text != "." && !typed.starts_with(UNKNOWN)) {
                    text.push_str(clip(&cwd.text, MAX_FOLDER_BYTES));
                    text.extend((cwd.text.len() > MAX_FOLDER_BYTES).then_some(UNKNOWN));
                    is_pattern |= cwd.is_pattern;
                }
            }
        }
        for segment in rest.split(['/', '\\']) {
            push(&mut text, segment);
        }
        if text.is_empty() {
            text.push('.');
        }
        let folded = text.contains(char::is_uppercase).then(|| text.to_lowercase());
        Self { text, folded, is_pattern }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(out)
    }
}

fn push(text: &mut String, segment: &str) {
    match segment {
        "" | "." => return,
        ".." if text == "/" || is_drive(text) => return,
        // The number of segments in an unresolved part is unknown, so it is not climbed out of.
        ".." if !(matches!(text.as_str(), "" | "~" | "..") || text.ends_with("/..") || text.ends_with(UNKNOWN)) => {
            return text.truncate(text.rfind('/').map_or(0, |slash| slash.max(1)));
        }
        // Each process has a link to the root.
        "root" if text.strip_prefix("/proc/").is_some_and(|it| it.len() < 16 && !it.contains('/')) => {
            return text.truncate(1);
        }
        _ if text.eq_ignore_ascii_case("/private")
            && PRIVATE_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(segment)) =>
        {
            text.truncate(1);
        }
        _ => {}
    }
    if !matches!(text.as_str(), "" | "/") {
        text.push('/');
    }
    text.push_str(segment);
}

fn split_first(text: &str) -> (&str, &str) {
    text.split_once('/').unwrap_or((text, ""))
}

fn is_drive(segment: &str) -> bool {
    matches!(segment.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

fn is_user(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}
