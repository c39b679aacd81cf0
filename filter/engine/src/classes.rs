//! The egress and data classes that descriptors can name: built in, and the operator's.

use std::collections::BTreeMap;

use crate::action::{Host, Path, tables};
use crate::glob::Glob;
use crate::text;

/// The class that allows nothing.
pub(crate) const NONE: &str = "none";
/// The data class of every file that looks secret.
pub(crate) const SECRETS: &str = "secrets";

/// Class names and what they hold. The default has the built-in classes.
#[derive(Debug)]
pub struct Classes {
    egress: BTreeMap<String, Vec<Domain>>,
    /// Only the operator's patterns; the built-in ones are known to [`Path`].
    data: BTreeMap<String, Vec<Pattern>>,
}

impl Classes {
    /// Defines an egress class, or adds domains to one.
    pub fn add_egress(&mut self, class: &str, domains: &[String]) -> Result<(), Error> {
        let domains =
            domains.iter().map(|domain| Domain::new(domain).ok_or_else(|| Error::Domain(text::printable(domain, 100))));
        let domains = domains.collect::<Result<Vec<_>, _>>()?;
        (self.egress.entry(new_name(class)?).or_default()).extend(domains);
        Ok(())
    }

    /// Defines a data class, or adds path globs to one.
    pub fn add_data(&mut self, class: &str, globs: &[String]) -> Result<(), Error> {
        let patterns = globs.iter().map(|it| Pattern::new(it).ok_or(Error::Glob));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        (self.data.entry(new_name(class)?).or_default()).extend(patterns);
        Ok(())
    }

    /// The names of the egress classes.
    pub fn egress_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.egress.keys().map(String::as_str)
    }

    pub(crate) fn data_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.data.keys().map(String::as_str)
    }

    /// Whether the egress class covers the host.
    pub fn holds_host(&self, class: &str, host: &Host) -> bool {
        (self.egress.get(class)).is_some_and(|all| all.iter().any(|domain| domain.holds(host)))
    }

    /// The operator's classes for a path. Where they overlap the most specific glob decides, so
    /// `docs/hr/**` carves a class out of `docs/**`.
    pub fn labels(&self, path: &Path) -> Vec<&str> {
        let matching: Vec<(usize, &str)> = (self.data.iter())
            .filter_map(|(class, patterns)| {
                let matching = patterns.iter().filter(|pattern| pattern.holds(path));
                Some((matching.map(|it| it.literals).max()?, class.as_str()))
            })
            .collect();
        let most = matching.iter().map(|&(literals, _)| literals).max();
        (matching.into_iter()).filter_map(|(literals, class)| (Some(literals) == most).then_some(class)).collect()
    }
}

impl Default for Classes {
    fn default() -> Self {
        let egress = tables::EGRESS_CLASSES.iter().map(|(class, domains)| {
            let domains = domains.iter().filter_map(|domain| Domain::new(domain));
            ((*class).to_owned(), domains.collect())
        });
        let data = [tables::DEPENDENCY_MANIFEST, tables::SOURCE_CODE, SECRETS];
        Self { egress: egress.collect(), data: data.map(|class| (class.to_owned(), Vec::new())).into() }
    }
}

/// What is wrong with an operator's class.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// The name is empty or reserved.
    #[error("a class needs a name, and `none` is reserved")]
    Name,
    /// An entry of an egress class is not a host.
    #[error(
        "`{0}` is not a domain or an IP address; give the host alone, in ASCII, with no scheme, \
         port or path"
    )]
    Domain(String),
    /// An entry of a data class is empty.
    #[error("a path glob must not be empty")]
    Glob,
}

/// A class name as it is compared.
pub(crate) fn name(typed: &str) -> String {
    typed.trim().to_lowercase()
}

fn new_name(typed: &str) -> Result<String, Error> {
    Some(name(typed)).filter(|name| !name.is_empty() && name != NONE).ok_or(Error::Name)
}

#[derive(Debug)]
pub(crate) struct Domain {
    host: Host,
    /// It was written `*.example.com`.
    only_subdomains: bool,
}

impl Domain {
    pub(crate) fn new(typed: &str) -> Option<Self> {
        let typed = typed.trim();
        let parent = typed.strip_prefix("*.").or(typed.strip_prefix('.'));
        let host = Host::new(parent.unwrap_or(typed));
        (host != Host::Unresolved).then_some(Self { host, only_subdomains: parent.is_some() })
    }

    pub(crate) fn holds(&self, host: &Host) -> bool {
        match (&self.host, host) {
            (Host::Name(domain), Host::Name(name)) => match name.strip_suffix(domain) {
                Some("") => !self.only_subdomains,
                Some(labels) => labels.ends_with('.'),
                None => false,
            },
            (Host::Address(ours), Host::Address(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

/// A glob that holds what it matches and everything below. A relative one matches at any depth.
#[derive(Debug)]
pub(crate) struct Pattern {
    itself: Glob,
    below: Glob,
    literals: usize,
}

impl Pattern {
    pub(crate) fn new(typed: &str) -> Option<Self> {
        let path = Path::new(typed);
        let text = Some(path.folded()).filter(|_| !typed.trim().is_empty())?;
        let anywhere = if text.starts_with('/') { "" } else { "**/" };
        // `~` stands for any home folder, however a call spells it.
        let text = text.strip_prefix("~/").unwrap_or(text);
        let base = text.strip_suffix("/**").unwrap_or(text);
        let base = base.trim_end_matches('/');
        Some(Self {
            itself: Glob::new(&format!("{anywhere}{base}")),
            below: Glob::new(&format!("{anywhere}{base}/**")),
            literals: base.chars().filter(|c| !"*?".contains(*c)).count(),
        })
    }

    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.itself.matches(path.folded()) || self.below.matches(path.folded())
    }
}
