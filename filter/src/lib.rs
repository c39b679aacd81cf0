//! The proxy-wasm module: connects Envoy to the wire reader and the engine.
