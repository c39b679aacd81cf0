//! The engine through its public interface.
#![cfg(test)]

mod actions;
mod binding;
mod catalog;
mod drift;
mod floor;
mod permits;
mod records;
mod sessions;
mod support;
