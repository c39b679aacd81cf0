//! What a path's name gives away.

use super::{Path, tables};
use crate::text;

/// What a path's name says about its content, from least to most sensitive.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Sensitivity {
    /// Nothing.
    #[default]
    Ordinary,
    /// It has a word such as `token`, as source files about tokens also do.
    SecretName,
    /// It is a kind of file that often holds secrets, such as `.env`.
    Secret,
    /// It is a private key or a known credentials file.
    CredentialStore,
}

impl Path {
    /// How likely the file is to hold a secret.
    pub fn sensitivity(&self) -> Sensitivity {
        let (name, extension) = self.name_parts();
        if tables::HARMLESS_EXTENSIONS.contains(&extension) {
            return Sensitivity::Ordinary;
        }
        if self.is_credential_store() {
            return Sensitivity::CredentialStore;
        }
        let bare = name.trim_end_matches(['*', '?', '~']);
        if extension == "env"
            || bare.split(['.', '-', '_']).take(2).eq(["", "env"])
            || tables::SECRET_FILES.contains(&bare)
            || tables::SECRET_EXTENSIONS.contains(&extension)
            || self.folded().starts_with("/proc/") && name == "environ"
        {
            return Sensitivity::Secret;
        }
        let in_secret_folder = (self.folded().split('/')).any(|it| tables::SECRET_FOLDERS.contains(&it));
        let words = text::words(self.as_str().rsplit('/').next().unwrap_or_default());
        let named_secret = words.contains("api key")
            || words.split(' ').any(|word| {
                let word = word.strip_suffix('s').unwrap_or(word);
                tables::SECRET_WORDS.iter().any(|it| word.ends_with(it))
            });
        match in_secret_folder || named_secret {
            true => Sensitivity::SecretName,
            false => Sensitivity::Ordinary,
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

    fn is_credential_store(&self) -> bool {
        let (name, extension) = self.name_parts();
        let ends_in =
            |tail: &&str| (self.folded().strip_suffix(tail)).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        tables::CREDENTIAL_FILES.iter().any(ends_in)
            || tables::KEY_EXTENSIONS.contains(&extension)
            || tables::KEY_PREFIXES.iter().any(|it| name.starts_with(it))
            || extension == "pem" && (name.contains("key") || name.contains("priv"))
            || !tables::PUBLIC_IN_CREDENTIAL_FOLDERS.contains(&name)
                && (self.folded().split('/')).any(|it| tables::CREDENTIAL_FOLDERS.contains(&it))
    }

    /// The last segment and its extension. Windows ignores trailing dots, spaces and `::$data`.
    fn name_parts(&self) -> (&str, &str) {
        let name = self.folded().rsplit('/').next().unwrap_or_default();
        let name = name.trim_end_matches("::$data").trim_end_matches(['.', ' ']);
        (name, name.rsplit_once('.').map_or("", |(_, it)| it))
    }
}
