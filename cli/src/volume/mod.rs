//! Decides whether a folder may hold a key that has no passphrase.

mod linux;
mod macos;

use std::path::{Path, PathBuf};

use nix::unistd::{Uid, User};

/// What the decision reads. Only tests describe a machine other than this one.
pub struct Machine {
    /// The folder that holds `proc`, `sys` and `dev`.
    root: PathBuf,
    homes: Vec<PathBuf>,
    temps: Vec<PathBuf>,
}

impl Machine {
    /// The environment only adds to the refused folders, so changing it opens none of them.
    pub fn this() -> Self {
        let account = User::from_uid(Uid::effective()).ok().flatten();
        let homes = HOMES.iter().map(PathBuf::from);
        let homes = homes.chain(account.map(|user| user.dir));
        let temps = TEMPS.iter().map(PathBuf::from);
        Self {
            root: PathBuf::from("/"),
            homes: resolved(homes.chain(std::env::home_dir())),
            temps: resolved(temps.chain([std::env::temp_dir()])),
        }
    }

    /// `folder` must be canonical.
    pub fn admit_plain_key(&self, folder: &Path) -> Result<(), Unfit> {
        let inside = |places: &[PathBuf]| places.iter().any(|place| folder.starts_with(place));
        if inside(&self.temps) {
            Err(Unfit::Temp)
        } else if inside(&self.homes) {
            Err(Unfit::Home)
        } else if cfg!(target_os = "macos") {
            macos::admit(folder)
        } else {
            linux::admit(&self.root, folder)
        }
    }
}

/// Why a folder may not hold a plain key.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unfit {
    #[error("it is in a temp folder")]
    Temp,
    #[error("it is in a home folder")]
    Home,
    #[error("it is on the boot volume")]
    Boot,
    #[error("its volume is not confirmed to be encrypted ({0})")]
    Unconfirmed(String),
}

const HOMES: &[&str] = &["/home", "/Users", "/root"];
const TEMPS: &[&str] = &["/tmp", "/var/tmp", "/var/folders", "/dev/shm", "/run/user"];

/// Service accounts have `/` for a home, which the boot volume rule already covers.
fn resolved(places: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    places.filter_map(|place| place.canonicalize().ok()).filter(|place| place.parent().is_some()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_home_and_temp_before_looking_at_the_volume() {
        let machine =
            Machine { root: "/nonexistent".into(), homes: vec!["/srv/ada".into()], temps: vec!["/scratch".into()] };
        let admit = |folder| machine.admit_plain_key(Path::new(folder));
        assert_eq!(admit("/srv/ada/keys"), Err(Unfit::Home));
        assert_eq!(admit("/scratch"), Err(Unfit::Temp));
        assert!(matches!(admit("/srv/adam"), Err(Unfit::Unconfirmed(_))));
    }
}
