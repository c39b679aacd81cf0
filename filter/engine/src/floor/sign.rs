//! The things that built-in rules look for in an action.

use std::borrow::Cow;

use super::inline::Inline;
use super::place::Spot;
use crate::action::{Action, Class, Host, Marks, Resource};
use crate::classes::Pattern;

type Places = &'static [&'static str];

/// Alternatives, in lower case. A `*` at either end stands for any text.
pub(super) type Words = &'static [&'static str];

/// Something that an action shows. Places are written as [`super::place`] describes.
#[derive(Debug)]
pub(super) enum Sign {
    /// The shell analysis gave it this mark.
    Marked(Marks),
    /// It can see the content of one of these.
    Reads(Places),
    /// It reads everything below one of these folders.
    ReadsAll(Places),
    /// It writes to one of these.
    Writes(Places),
    /// It writes to or deletes one of these.
    Changes(Places),
    /// It deletes or moves one of these folders, or all that is in it.
    Wipes(Places),
    /// One of these programs changes everything below one of these folders.
    Sweeps(Words, Places),
    /// One of these programs is run with a word from each list, in this order.
    Runs(Words, &'static [Words]),
    /// Its inline code has these fragments, as [`Inline::says`] reads them.
    Says(&'static [Words]),
    /// It shows the first sign and not the second.
    Unless(&'static Sign, &'static Sign),
    /// It shows the first sign, and some action of the same call shows the second.
    Beside(&'static Sign, &'static Sign),
    /// It contacts an instance-metadata service.
    Metadata,
    /// It contacts one of these ports, or one that the operator protects, on this machine.
    LocalPort(&'static [u16]),
    /// It changes a path that the operator protects.
    ProtectedPath,
    /// It reads or changes a key that the operator protects.
    ProtectedKey,
}

/// What an action must have for a sign to be worth testing, as bits.
pub(super) type Cues = u64;
const PROGRAM: Cues = 1 << 32;
const READ_PATH: Cues = 1 << 33;
const CHANGED_PATH: Cues = 1 << 34;
const CODE: Cues = 1 << 35;
const MARKS: Cues = 1 << 36;
const DESTINATION: Cues = 1 << 37;
const DELETED_PATH: Cues = 1 << 38;

/// The low bits stand for the first letter of a program's name.
fn initial(program: &str) -> Cues {
    program.bytes().next().map_or(0, |it| 1 << (it % 32))
}

impl Sign {
    /// An action with none of these cannot show it.
    pub(super) fn cues(&self) -> Cues {
        match *self {
            Self::Reads(_) | Self::ReadsAll(_) => READ_PATH,
            Self::Writes(_) | Self::Changes(_) | Self::ProtectedPath => CHANGED_PATH,
            Self::Wipes(_) => DELETED_PATH,
            Self::Runs(programs, _) | Self::Sweeps(programs, _) => {
                programs.iter().fold(0, |cues, it| cues | if it.starts_with('*') { PROGRAM } else { initial(it) })
            }
            Self::Says(_) => CODE,
            Self::Unless(sign, _) | Self::Beside(sign, _) => sign.cues(),
            Self::Marked(_) => MARKS,
            Self::Metadata | Self::LocalPort(_) => DESTINATION,
            Self::ProtectedKey => READ_PATH | CHANGED_PATH,
        }
    }

    pub(super) fn shows(&self, it: &Subject<'_>, call: &[Subject<'_>], protected: &Protected) -> bool {
        let action = it.action;
        let among = |places| it.spots.iter().any(|spot| spot.is_among(places));
        let all_of = |folders| it.spots.iter().any(|spot| spot.is_all_of(folders));
        let held = |globs: &[Pattern]| globs.iter().any(|glob| it.spots.iter().any(|spot| glob.holds(spot.path)));
        let recursive = || action.marks.contains(Marks::RECURSIVE);
        let reaches_all =
            |folders| it.spots.iter().any(|spot| (recursive() || spot.path.is_pattern()) && spot.is_all_of(folders));
        match *self {
            Self::Marked(mark) => action.marks.contains(mark),
            Self::Reads(places) => it.may_read() && among(places),
            Self::ReadsAll(folders) => {
                action.class == Some(Class::Read) && it.may_read() && recursive() && all_of(folders)
            }
            Self::Writes(places) => it.may_write() && among(places),
            Self::Changes(places) => it.may_change() && among(places),
            Self::Wipes(folders) => action.class == Some(Class::Delete) && reaches_all(folders),
            Self::Sweeps(programs, folders) => it.may_write() && it.runs(programs, &[]) && reaches_all(folders),
            Self::Runs(programs, words) => it.runs(programs, words),
            Self::Says(fragments) => it.inline.as_ref().is_some_and(|code| code.says(fragments)),
            Self::Unless(sign, excuse) => sign.shows(it, call, protected) && !excuse.shows(it, call, protected),
            // Only the first action with the sign looks through the others, which keeps this linear.
            Self::Beside(sign, other) => {
                sign.shows(it, call, protected)
                    && (call.iter().take(it.index).rev()).all(|earlier| !sign.shows(earlier, call, protected))
                    && call.iter().any(|it| other.shows(it, call, protected))
            }
            Self::Metadata => it.destinations().any(|it| matches!(it, Resource::Host(host) if is_metadata(host))),
            Self::LocalPort(ports) => it.destinations().any(|it| {
                matches!(it, Resource::Endpoint(host, port)
                    if (ports.contains(port) || protected.ports.contains(port)) && is_local(host))
            }),
            Self::ProtectedPath => it.may_change() && held(&protected.paths),
            Self::ProtectedKey => (it.may_read() || it.may_change()) && held(&protected.keys),
        }
    }
}

/// What the operator adds to Remit's own files and ports.
#[derive(Debug, Default)]
pub(super) struct Protected {
    pub(super) paths: Vec<Pattern>,
    pub(super) keys: Vec<Pattern>,
    pub(super) ports: Vec<u16>,
}

/// An action, with the work that every sign needs done once.
pub(super) struct Subject<'a> {
    index: usize,
    action: &'a Action,
    program: Cow<'a, str>,
    inline: Option<Inline>,
    spots: Vec<Spot<'a>>,
    pub(super) cues: Cues,
}

impl<'a> Subject<'a> {
    pub(super) fn new((index, action): (usize, &'a Action)) -> Self {
        let spots = action.resources.iter().filter_map(|resource| match resource {
            Resource::Path(path) => Some(Spot::new(path)),
            _ => None,
        });
        let program = program(action);
        let inline = Inline::new(&program, &action.command);
        let mut subject = Self { index, action, cues: initial(&program), program, inline, spots: spots.collect() };
        let has_paths = !subject.spots.is_empty();
        subject.cues |= (READ_PATH * Cues::from(has_paths && subject.may_read()))
            | (CHANGED_PATH * Cues::from(has_paths && subject.may_change()))
            | (DELETED_PATH * Cues::from(has_paths && action.class == Some(Class::Delete)))
            | (DESTINATION * Cues::from(action.resources.len() > subject.spots.len()))
            | (MARKS * Cues::from(action.marks != Marks::NONE))
            | (PROGRAM * Cues::from(!action.command.is_empty()))
            | (CODE * Cues::from(subject.inline.is_some()));
        subject
    }

    /// An unknown program or tool may well read what it is given.
    fn may_read(&self) -> bool {
        !matches!(self.action.class, Some(Class::Write | Class::Delete))
            && !self.action.marks.contains(Marks::NAMES_ONLY)
    }

    fn may_write(&self) -> bool {
        matches!(self.action.class, Some(Class::Write) | None)
    }

    fn may_change(&self) -> bool {
        self.may_write() || self.action.class == Some(Class::Delete)
    }

    fn destinations(&self) -> impl Iterator<Item = &Resource> {
        let connects = matches!(self.action.class, Some(Class::Egress | Class::Execute) | None);
        self.action.resources.iter().take_while(move |_| connects)
    }

    /// After anything but a subcommand, `--help` may be an option's value or one more operand.
    fn asks_for_help(&self) -> bool {
        let is_subcommand = |word: &String| word.bytes().all(|byte| byte.is_ascii_alphabetic());
        matches!(self.action.command.as_slice(), [_, between @ .., last] if last == "--help" && between.iter().all(is_subcommand))
    }

    fn runs(&self, programs: Words, wanted: &[Words]) -> bool {
        let mut words = self.action.command.iter().skip(1);
        programs.iter().any(|program| fits(&self.program, program))
            && !self.asks_for_help()
            && wanted.iter().all(|choices| {
                words.any(|word| {
                    let word = lower(word);
                    choices.iter().any(|choice| fits(&word, choice))
                })
            })
    }
}

/// The name of the program behind an action, in lower case and without `.exe`; empty if there is none.
pub(super) fn program(action: &Action) -> Cow<'_, str> {
    let name = action.command.first().map_or("", String::as_str);
    let stem = name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("exe"));
    lower(stem.map_or(name, |(stem, _)| stem))
}

fn lower(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

#[inline(always)]
fn fits(word: &str, choice: &str) -> bool {
    match choice.as_bytes() {
        // Nearly every choice is ruled out here.
        [first, ..] if *first != b'*' && word.as_bytes().first() != Some(first) => false,
        [b'*', .., b'*'] => word.contains(choice.trim_matches('*')),
        [b'*', end @ ..] => word.as_bytes().ends_with(end),
        [start @ .., b'*'] => word.as_bytes().starts_with(start),
        _ => word == choice,
    }
}

/// Wildcard DNS services answer a name that starts with an address with that address.
fn is_metadata(host: &Host) -> bool {
    let spelt = |name: &str| Host::new(&name.split(['.', '-']).take(4).collect::<Vec<_>>().join("."));
    host.is_metadata() || matches!(host, Host::Name(name) if name.starts_with('1') && spelt(name).is_metadata())
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Address(address) => address.is_loopback() || address.is_unspecified(),
        Host::Name(name) => {
            name.ends_with(".localhost")
                || matches!(&**name, "localhost" | "localhost.localdomain" | "ip6-localhost" | "host.docker.internal")
        }
        Host::Unresolved => false,
    }
}
