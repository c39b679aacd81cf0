//! The engine through its public interface.
#![cfg(test)]

mod actions;
mod approvals;
mod binding;
mod catalog;
mod drift;
mod dynamic;
mod floor;
mod permits;
mod records;
mod sessions;
mod shell;
mod shell_hiding;
mod shell_limits;
mod shell_programs;
mod support;
mod traces;
