//! Drives the built `remit` binary.
#![cfg(test)]

mod check;
mod console;
mod enable;
mod held;
mod ingest;
mod inspect;
mod issue;
mod keys;
mod output;
mod replay;
mod review;
mod revoke;
mod run;
mod scope;
mod scoring;
mod suggest;
mod support;
mod train;
