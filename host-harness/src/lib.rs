//! A wasmtime host that behaves like Envoy.
