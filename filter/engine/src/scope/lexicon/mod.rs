//! What English words mean to a scope. Every word here is a base form in lower case.

mod effects;
mod goals;
mod prose;
mod tools;

pub(super) use effects::*;
pub(super) use goals::*;
pub(super) use prose::*;
pub(crate) use tools::*;
