//! The functions that a module may import. Each is one that Envoy provides, under the same name and type.

mod http;
mod memory;
mod runtime;

use wasmtime::{Caller, FuncType, Linker, ValType};

use crate::Fault;
use crate::vm::Host;

/// Functions that Envoy provides and an SDK may link in, but the harness does not model: calling one is a fault.
/// Each has this many `i32` parameters.
const UNMODELLED: [(&str, usize); 12] = [
    ("proxy_call_foreign_function", 6),
    ("proxy_dequeue_shared_queue", 3),
    ("proxy_done", 0),
    ("proxy_enqueue_shared_queue", 3),
    ("proxy_get_status", 3),
    ("proxy_grpc_call", 12),
    ("proxy_grpc_cancel", 1),
    ("proxy_grpc_close", 1),
    ("proxy_grpc_send", 4),
    ("proxy_grpc_stream", 9),
    ("proxy_register_shared_queue", 3),
    ("proxy_resolve_shared_queue", 5),
];

/// A host call in progress.
struct Call<'a>(Caller<'a, Host>);

/// How a host call fails: with a status for the module, or by stopping it.
enum Failure {
    Status(u32),
    Fatal(wasmtime::Error),
}

type Outcome<T = ()> = Result<T, Failure>;

const NOT_FOUND: Failure = Failure::Status(1);
const BAD_ARGUMENT: Failure = Failure::Status(2);
const INVALID_MEMORY_ACCESS: Failure = Failure::Status(6);
const CAS_MISMATCH: Failure = Failure::Status(8);

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fatal(fault.into())
    }
}

/// Links each function to the method of [`Call`] that has its name. Parameters are `u32` unless marked.
macro_rules! link {
    (@type) => { u32 };
    (@type $type:ty) => { $type };
    ($linker:ident, $module:literal, $($name:ident($($param:ident $(: $type:ty)?),*);)*) => {$(
        $linker.func_wrap(
            $module,
            stringify!($name),
            |caller: Caller<'_, Host>, $($param: link!(@type $($type)?)),*| match Call(caller).$name($($param),*) {
                Ok(()) => Ok(0),
                Err(Failure::Status(status)) => Ok(status),
                Err(Failure::Fatal(error)) => Err(error),
            },
        )?;
    )*};
}

pub(crate) fn define(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    link! { linker, "env",
        proxy_add_header_map_value(map, name, name_size, value, value_size);
        proxy_close_stream(kind);
        proxy_continue_stream(kind);
        proxy_define_metric(kind, name, name_size, out);
        proxy_get_buffer_bytes(buffer, start, size, out, out_size);
        proxy_get_current_time_nanoseconds(out);
        proxy_get_header_map_pairs(map, out, out_size);
        proxy_get_header_map_value(map, name, name_size, out, out_size);
        proxy_get_log_level(out);
        proxy_get_metric(id, out);
        proxy_get_property(path, path_size, out, out_size);
        proxy_get_shared_data(key, key_size, out, out_size, out_cas);
        proxy_http_call(cluster, cluster_size, headers, headers_size, body, body_size, trailers, trailers_size, timeout, out);
        proxy_increment_metric(id, offset: i64);
        proxy_log(level, text, text_size);
        proxy_record_metric(id, value: u64);
        proxy_remove_header_map_value(map, name, name_size);
        proxy_replace_header_map_value(map, name, name_size, value, value_size);
        proxy_send_local_response(status, details, details_size, body, body_size, headers, headers_size, grpc_status);
        proxy_set_buffer_bytes(buffer, start, size, data, data_size);
        proxy_set_effective_context(context);
        proxy_set_header_map_pairs(map, pairs, pairs_size);
        proxy_set_property(path, path_size, value, value_size);
        proxy_set_shared_data(key, key_size, value, value_size, cas);
        proxy_set_tick_period_milliseconds(period);
    }
    link! { linker, "wasi_snapshot_preview1",
        clock_time_get(clock, precision: u64, out);
        environ_get(starts, text);
        environ_sizes_get(count, size);
        random_get(out, size);
    }
    for (name, count) in UNMODELLED {
        let signature = FuncType::new(linker.engine(), vec![ValType::I32; count], [ValType::I32]);
        linker.func_new("env", name, signature, move |_, _, _| Err(Fault::Unmodelled(name).into()))?;
    }
    Ok(())
}

impl Call<'_> {
    fn host(&mut self) -> &mut Host {
        self.0.data_mut()
    }
}
