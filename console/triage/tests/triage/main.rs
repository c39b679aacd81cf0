//! Records in, signals and severities out.
#![cfg(test)]

mod habits;
mod lines;
mod properties;
mod spread;
mod support;
