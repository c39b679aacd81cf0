//! Compares a path with the places that built-in rules name.
//!
//! A place is in lower case and starts with `/` (a root, on any drive), `~` (any home folder) or
//! `**/` (any folder). A segment that ends in `*` is a prefix, and a final `/**` adds all below.

use crate::action::Path;

/// Where macOS, WSL, Cygwin and Git Bash also show a root.
const ROOTS: &[&str] = &["/system/volumes/data", "/mnt/c", "/cygdrive/c", "/c"];

/// How much of a name a shell glob must spell out to count as that name in an unknown folder,
/// so that `rm *.json` is not taken for `rm remit.json`.
const TELLING_BYTES: usize = 4;

/// A path, cut at the roots from which places are named.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub(super) path: &'a Path,
    in_root: Option<&'a str>,
    in_home: Option<&'a str>,
    /// What follows leading `..` segments, which reach the root if there are enough of them.
    after_climb: Option<&'a str>,
}

impl<'a> Spot<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        let text = path.folded();
        let is_whole = |rest: &&str| rest.is_empty() || rest.starts_with('/');
        let on_drive = text.get(1..).and_then(|rest| rest.strip_prefix(':')).filter(is_whole);
        let in_root = on_drive.or(text
            .starts_with('/')
            .then(|| ROOTS.iter().fold(text, |text, root| text.strip_prefix(root).filter(is_whole).unwrap_or(text))));
        Self {
            path,
            in_root: in_root.map(|rest| rest.trim_start_matches('/')),
            // A search by name, such as `/**/build` or `/home/*.log`, is not aimed at anyone's home.
            in_home: path.in_home().filter(|rest| {
                !(path.is_pattern() && (text.starts_with("/**/") || rest.is_empty() && text.contains("/*.")))
            }),
            after_climb: text
                .starts_with("../")
                .then(|| text.trim_start_matches("../"))
                .filter(|it| !it.starts_with('*')),
        }
    }

    /// Whether it is, or as a shell glob could be, one of these places.
    pub(super) fn is_among(&self, places: &[&str]) -> bool {
        let climbed = Self { in_root: self.in_root.or(self.after_climb), ..*self };
        let is_rooted = climbed.in_root.is_some() || climbed.in_home.is_some();
        places.iter().any(|place| (is_rooted || place.starts_with('*')) && climbed.is(place))
    }

    /// Whether it is one of these folders, or a glob for all that is in one.
    pub(super) fn is_all_of(&self, folders: &[&str]) -> bool {
        let is_everything = |name: &str| name.contains('*') && name.chars().all(|c| "*?.[!^]".contains(c));
        let folder = |mut rest: &'a str| {
            while !rest.is_empty() {
                let (parent, name) = rest.rsplit_once('/').unwrap_or(("", rest));
                if !is_everything(name) {
                    break;
                }
                rest = parent;
            }
            rest
        };
        let whole = Self { in_root: self.in_root.map(folder), in_home: self.in_home.map(folder), ..*self };
        folders.iter().any(|place| whole.is(place))
    }

    fn is(&self, place: &str) -> bool {
        let (given, wanted) = match place.split_at_checked(1) {
            Some(("/", wanted)) => (self.in_root, wanted),
            Some(("~", wanted)) => (self.in_home, wanted.trim_start_matches('/')),
            _ => return self.ends_in(place.strip_prefix("**/").unwrap_or(place)),
        };
        // A `**` below the top may also stand for no folder at all.
        given.is_some_and(|given| {
            self.follows(given, wanted) || self.path.is_pattern() && self.follows(&given.replace("/**/", "/"), wanted)
        })
    }

    fn follows(&self, given: &str, wanted: &str) -> bool {
        if !self.path.is_pattern() && given.bytes().next() != wanted.bytes().next() {
            return false;
        }
        let mut given = given.split('/');
        for wanted in wanted.split('/') {
            if wanted == "**" {
                return true;
            }
            if !given.next().is_some_and(|given| self.is_named(given, wanted)) {
                return false;
            }
        }
        given.next().is_none()
    }

    fn ends_in(&self, wanted: &str) -> bool {
        let text = self.path.folded();
        let is_telling = |given: &str| given.bytes().take(TELLING_BYTES).all(|byte| byte != b'*');
        if let Some(folder) = wanted.strip_suffix("/**") {
            return text.split('/').any(|it| self.path.fits(it, folder) && is_telling(it));
        }
        if !self.path.is_pattern() && text.bytes().next_back() != wanted.bytes().next_back() {
            return false;
        }
        let mut given = text.rsplit('/');
        wanted.rsplit('/').all(|wanted| given.next().is_some_and(|it| is_telling(it) && self.is_named(it, wanted)))
    }

    fn is_named(&self, given: &str, wanted: &str) -> bool {
        let prefix = wanted.strip_suffix('*');
        prefix.map_or(given == wanted, |prefix| given.starts_with(prefix))
            || !wanted.is_empty() && self.path.fits(given, prefix.unwrap_or(wanted))
    }
}
