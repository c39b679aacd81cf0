//! Scenarios, conformance and benchmarks across crates.
