//! What a path's name gives away.

use super::{Path, tables, wildcard};
use crate::text;

/// What a path's name says about its content, from least to most sensitive.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Sensitivity {
    /// Nothing.
    #[default]
    Ordinary,
    /// It has a word such as `token`, and is neither source code nor prose.
    SecretName,
    /// It is a kind of file that often holds secrets, such as `.env`.
    Secret,
    /// It is a private key or a known credentials file.
    CredentialStore,
}

impl Path {
    /// How likely the file is to hold a secret. A glob counts as the secrets that it is aimed at.
    pub fn sensitivity(&self) -> Sensitivity {
        let (name, extension) = self.name_parts();
        let is_public = tables::HARMLESS_EXTENSIONS.contains(&extension) || tables::CERTIFICATES.contains(&name);
        let is_text = tables::SOURCE_EXTENSIONS.contains(&extension) || tables::PROSE_EXTENSIONS.contains(&extension);
        if is_public {
            Sensitivity::Ordinary
        } else if self.is_in_credential_folder() || !is_text && self.is_credential_file() {
            Sensitivity::CredentialStore
        } else if self.is_secret_file() {
            Sensitivity::Secret
        } else if !is_text && self.has_secret_name() {
            Sensitivity::SecretName
        } else {
            Sensitivity::Ordinary
        }
    }

    /// `dependency-manifest` or `source-code`, if the file's name says so.
    pub fn built_in_class(&self) -> Option<&'static str> {
        let (name, extension) = self.name_parts();
        if tables::MANIFESTS.contains(&name) {
            Some(tables::DEPENDENCY_MANIFEST)
        } else {
            (tables::SOURCE_EXTENSIONS.contains(&extension)).then_some(tables::SOURCE_CODE)
        }
    }

    fn is_in_credential_folder(&self) -> bool {
        !tables::PUBLIC_IN_CREDENTIAL_FOLDERS.contains(&self.name_parts().0)
            && self.folded().split('/').any(|segment| self.names_any(segment, tables::CREDENTIAL_FOLDERS))
    }

    fn is_credential_file(&self) -> bool {
        let (name, extension) = self.name_parts();
        let ends_in = |tail: &&str| match tail.split_once('/') {
            None => self.names_any(name, &[tail]),
            Some((folder, file)) => {
                let parent = self.folded().rsplit('/').nth(1).unwrap_or_default();
                self.fits(name, file)
                    && self.fits(parent, folder)
                    && (self.is_aimed(parent) || self.is_aimed(name) || self.could_be(&format!("/{tail}")))
            }
        };
        let may_fit = |tail: &&&str| self.is_pattern() || tail.bytes().next_back() == name.bytes().next_back();
        tables::CREDENTIAL_FILES.iter().filter(may_fit).any(ends_in)
            || self.names_any(extension, tables::KEY_EXTENSIONS)
            || tables::KEY_PREFIXES.iter().any(|it| name.starts_with(it))
            || self.names_any(name, tables::KEY_PREFIXES)
            || extension == "pem" && (name.contains("key") || name.contains("priv"))
    }

    fn is_secret_file(&self) -> bool {
        let (name, extension) = self.name_parts();
        let bare = name.trim_end_matches(['*', '?', '~']);
        let parts = || bare.split(['.', '-', '_']);
        let is_env = extension == "env" || parts().take(2).eq(["", "env"]);
        is_env && !parts().any(|it| tables::HARMLESS_EXTENSIONS.contains(&it))
            || tables::SECRET_FILES.contains(&bare)
            || self.names_any(name, tables::SECRET_FILES)
            || self.names_any(extension, tables::SECRET_EXTENSIONS)
            || self.could_be_under("/proc") && self.names_any(name, &["environ"])
    }

    fn has_secret_name(&self) -> bool {
        let words = text::words(self.as_str().rsplit('/').next().unwrap_or_default());
        let is_secret = |word: &str| {
            let word = word.strip_suffix('s').unwrap_or(word);
            tables::SECRET_WORDS.iter().any(|it| word.ends_with(it))
        };
        self.folded().split('/').any(|it| tables::SECRET_FOLDERS.contains(&it))
            || (words.contains("api key") || words.split(' ').any(is_secret))
                && !words.split(' ').any(|it| tables::TOPIC_WORDS.contains(&it))
    }

    fn names_any(&self, segment: &str, names: &[&str]) -> bool {
        names.contains(&segment)
            || self.is_pattern() && names.iter().any(|it| self.fits(segment, it)) && self.is_aimed(segment)
    }

    /// `*` and `*.json` could match a secret, but only as they match everything else.
    fn is_aimed(&self, segment: &str) -> bool {
        let is_narrow = segment.starts_with('.') || segment.chars().filter(|c| c.is_alphanumeric()).count() > 1;
        !self.is_pattern()
            || !segment.contains(wildcard::SIGNS)
            || is_narrow && !tables::EVERYDAY_NAMES.iter().any(|it| self.fits(segment, it))
    }

    /// The last segment and its extension. Windows ignores trailing dots, spaces and `::$data`.
    fn name_parts(&self) -> (&str, &str) {
        let name = self.folded().rsplit('/').next().unwrap_or_default();
        let name = if name.ends_with("::$data") { name.trim_end_matches("::$data") } else { name };
        let name = name.trim_end_matches(['.', ' ']);
        (name, name.rsplit_once('.').map_or("", |(_, it)| it))
    }
}
