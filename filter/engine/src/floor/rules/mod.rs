//! The built-in rules. Their examples run as tests.

mod code;
mod damage;
mod persistence;
mod secrets;
mod tampering;

use super::Rule;

pub(super) const GROUPS: &[&[Rule]] =
    &[damage::RULES, secrets::RULES, persistence::RULES, code::RULES, tampering::RULES];
