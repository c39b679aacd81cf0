//! Each row measures a few figures.

pub mod cost;
pub mod held;
pub mod limits;
pub mod litellm;
pub mod memory;
pub mod scale;
pub mod triage;
