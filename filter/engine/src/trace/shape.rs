//! A resource in words from a fixed list, which give nothing of its name away.

use std::borrow::Cow;
use std::net::IpAddr;

use crate::action::{Action, Host, Path, Resource, Sensitivity};
use crate::scope::SYSTEM_FOLDERS;

const TEMPORARY_FOLDERS: &[&str] = &["/tmp", "/var/tmp", "/var/folders", "/dev/shm"];

/// Its kind, and then what sort of that kind it is.
pub(super) fn words(action: &Action, resource: &Resource) -> String {
    match resource {
        Resource::Path(path) => {
            let content = match action.sensitivity_of(path) {
                Sensitivity::Ordinary => path.built_in_class(),
                Sensitivity::SecretName => Some("secret_name"),
                Sensitivity::Secret => Some("secret"),
                Sensitivity::CredentialStore => Some("credential_store"),
            };
            let words = [Some("path"), Some(place(path)), content, path.is_pattern().then_some("pattern")];
            words.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        Resource::Host(host) | Resource::Endpoint(host, _) => ["host ", network(host)].concat(),
        Resource::Recipient(name) if name.contains('@') => "recipient email".into(),
        Resource::Recipient(name) if name.bytes().filter(u8::is_ascii_digit).count() > 5 => "recipient account".into(),
        Resource::Recipient(_) => "recipient name".into(),
    }
}

/// What is hashed. A file in a home folder has one name for all users, so that machines can be compared.
pub(super) fn name(resource: &Resource) -> [Cow<'_, str>; 2] {
    match resource {
        Resource::Path(path) => match path.in_home() {
            Some(rest) => ["path ~/".into(), rest.into()],
            None => ["path ".into(), path.folded().into()],
        },
        Resource::Host(host) | Resource::Endpoint(host, _) => ["host ".into(), host.to_string().into()],
        Resource::Recipient(name) => ["recipient ".into(), name.into()],
    }
}

/// The lower, the more a reviewer wants to know of it.
pub(super) fn rank(action: &Action, resource: &Resource) -> u8 {
    match resource {
        Resource::Path(path) if action.sensitivity_of(path) > Sensitivity::Ordinary => 0,
        Resource::Path(_) => 2,
        _ => 1,
    }
}

fn place(path: &Path) -> &'static str {
    let is_under = |folders: &[&str]| folders.iter().any(|folder| path.could_be_under(folder));
    match path.folded().as_bytes() {
        _ if !path.is_resolved() => "unresolved",
        _ if path.in_home().is_some() => "home",
        [b'/', ..] if is_under(TEMPORARY_FOLDERS) => "temporary",
        [b'/', ..] if is_under(SYSTEM_FOLDERS) => "system",
        [b'/', ..] | [_, b':', ..] => "absolute",
        _ => "relative",
    }
}

fn network(host: &Host) -> &'static str {
    match host {
        _ if host.is_metadata() => "metadata",
        Host::Unresolved => "unresolved",
        Host::Name(name) if name == "localhost" => "loopback",
        Host::Name(_) => "name",
        Host::Address(address) if address.is_loopback() || address.is_unspecified() => "loopback",
        Host::Address(IpAddr::V4(address)) if address.is_private() => "private",
        Host::Address(_) => "address",
    }
}
