//! Readers for the programs whose words the tables' roles cannot describe.

pub(super) mod awk;
pub(super) mod builtin;
pub(super) mod code;
pub(super) mod copy;
pub(super) mod database;
pub(super) mod find;
pub(super) mod git;
pub(super) mod interpreter;
pub(super) mod network;
pub(super) mod output;
pub(super) mod sed;
pub(super) mod system;
pub mod windows;
pub(super) mod wrapper;
