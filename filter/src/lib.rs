//! The proxy-wasm module. It connects Envoy to the wire reader and the engine, and decides nothing.

mod asking;
mod caller;
mod canary;
mod docket;
mod heap;
mod http;
mod metrics;
mod root;
mod shared;
mod surroundings;
mod wasi;

use std::time::UNIX_EPOCH;

use proxy_wasm::{
    hostcalls,
    traits::RootContext,
    types::{BufferType, LogLevel},
};

proxy_wasm::main! {{
    // This also installs the hook that logs a panic's message.
    proxy_wasm::set_log_level(LogLevel::Info);
    proxy_wasm::set_root_context(|id| -> Box<dyn RootContext> { Box::new(root::Root::new(id)) });
}}

fn now_ms() -> u64 {
    let elapsed = hostcalls::get_current_time().ok().and_then(|now| now.duration_since(UNIX_EPOCH).ok());
    elapsed.map_or(0, |elapsed| elapsed.as_secs() * 1000 + u64::from(elapsed.subsec_millis()))
}

fn read(buffer: BufferType, size: usize) -> Vec<u8> {
    (size > 0).then(|| hostcalls::get_buffer(buffer, 0, size).ok()?).flatten().unwrap_or_default()
}

fn log(level: LogLevel, message: &str) {
    // A log that fails has nowhere to say so.
    let _ = hostcalls::log(level, message);
}
