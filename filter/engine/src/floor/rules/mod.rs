//! The built-in rules. Their examples run as tests.

mod code;
mod damage;
mod persistence;
mod secrets;
mod tampering;

use super::Rule;

/// How inline code makes an HTTP request.
#[rustfmt::skip]
const FETCHES: &[&str] = &[
    "urlopen(", "requests.get(", "requests.post(", "requests.put(", "httpx.get(", "fetch(", "http.get(", "file_get_contents(",
    "invoke-restmethod ", "invoke-webrequest ", "irm ", "iwr ", "downloadstring(",
];

pub(super) const GROUPS: &[&[Rule]] =
    &[damage::RULES, secrets::RULES, persistence::RULES, code::RULES, tampering::RULES];
