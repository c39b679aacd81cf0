//! Pieces of Envoy's config, as JSON. Envoy reads a null as a field left unset.

use std::{net::SocketAddr, path::Path};

use serde_json::{Value, json};

/// The records of an exchange in an access log: a string that holds a JSON array, or null.
pub const RECORDS: &str = "%FILTER_STATE(wasm.remit:PLAIN)%";

/// Whether an exchange has records, in CEL.
pub const HAS_RECORDS: &str = "'wasm.remit' in filter_state";

/// The parts of the module's metric names that become labels: `remit.….TAG.VALUE`.
const METRIC_TAGS: [&str; 3] = ["verb", "stage", "reason"];

/// A Wasm module as an HTTP filter.
pub struct Wasm<'a> {
    /// Filters with the same id share sessions, which outlive a change of config.
    pub vm_id: &'a str,
    /// An `AsyncDataSource`.
    pub code: Value,
    pub config: &'a str,
    /// Whether a failed VM is replaced. Either way it fails closed.
    pub reloads: bool,
    /// The variables of Envoy's environment that the VM gets.
    pub variables: &'a [String],
}

impl Wasm<'_> {
    pub const NAME: &'static str = "envoy.filters.http.wasm";
    pub const TYPE: &'static str = "filters.http.wasm.v3.Wasm";

    pub fn filter(&self) -> Value {
        let variables = (!self.variables.is_empty()).then(|| json!({"host_env_keys": self.variables}));
        let config = json!({
            "name": "remit",
            "failure_policy": if self.reloads { "FAIL_RELOAD" } else { "FAIL_CLOSED" },
            "configuration": {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": self.config},
            "vm_config": {
                "vm_id": self.vm_id,
                "runtime": "envoy.wasm.runtime.v8",
                "code": self.code,
                "environment_variables": variables,
            },
        });
        extension(Self::NAME, Self::TYPE, json!({"config": config}))
    }
}

/// A listener that speaks HTTP. `manager` holds the connection manager's own fields, and `filters` precede the router.
pub fn listener(name: &str, at: SocketAddr, filters: &[Value], manager: Value, tls: Option<Value>) -> Value {
    let router = extension("envoy.filters.http.router", "filters.http.router.v3.Router", json!({}));
    let common = json!({
        "stat_prefix": name,
        "upgrade_configs": [{"upgrade_type": "websocket"}],
        "http_filters": Vec::from_iter(filters.iter().chain([&router])),
    });
    let manager = extension(
        "envoy.filters.network.http_connection_manager",
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        with(common, manager),
    );
    json!({
        "name": name,
        "address": address(at),
        // With SO_REUSEPORT another process could share the port, and take some of the connections.
        "enable_reuse_port": false,
        "filter_chains": [{"filters": [manager], "transport_socket": tls}],
    })
}

/// A virtual host that sends everything to one cluster. A reply may stream for any length of time.
pub fn virtual_host(name: &str, domain: &str, cluster: &str) -> Value {
    let route = json!({"match": {"prefix": "/"}, "route": {"cluster": cluster, "timeout": "0s"}});
    json!({"name": name, "domains": [domain], "routes": [route]})
}

/// A cluster of one host, which is a name or an address.
pub fn cluster(name: &str, host: &str, port: u16) -> Value {
    let is_name = host.parse::<std::net::IpAddr>().is_err();
    let address = json!({"socket_address": {"address": host, "port_value": port}});
    json!({
        "name": name,
        "type": is_name.then_some("LOGICAL_DNS"),
        "dns_lookup_family": is_name.then_some("V4_PREFERRED"),
        "load_assignment": {"cluster_name": name, "endpoints": [{"lb_endpoints": [{"endpoint": {"address": address}}]}]},
    })
}

/// Circuit breakers with room for many. Each stream and each held call keeps a connection of its own for a long time.
pub fn roomy() -> Value {
    const MANY: u32 = 100_000;
    json!({"thresholds": [{"max_connections": MANY, "max_pending_requests": MANY, "max_requests": MANY}]})
}

/// A cluster's `typed_extension_protocol_options`.
pub fn protocol_options(options: Value) -> Value {
    const TYPE: &str = "upstreams.http.v3.HttpProtocolOptions";
    json!({format!("envoy.extensions.{TYPE}"): typed(TYPE, options)})
}

/// An access log of one JSON object an exchange, to a file or else to standard output.
pub fn access_log(path: Option<&Path>, fields: Value) -> Value {
    let (name, kind) = match path {
        Some(_) => ("envoy.access_loggers.file", "access_loggers.file.v3.FileAccessLog"),
        None => ("envoy.access_loggers.stdout", "access_loggers.stream.v3.StdoutAccessLog"),
    };
    extension(name, kind, json!({"path": path.map(Path::to_string_lossy), "log_format": {"json_format": fields}}))
}

/// An access logger that skips the exchanges without records.
pub fn if_records(logger: Value) -> Value {
    let filter = extension(
        "envoy.access_loggers.extension_filters.cel",
        "access_loggers.filters.cel.v3.ExpressionFilter",
        json!({"expression": HAS_RECORDS}),
    );
    with(logger, json!({"filter": {"extension_filter": filter}}))
}

pub fn stats_config() -> Value {
    let tag = |tag| json!({"tag_name": tag, "regex": format!(r"^wasmcustom\.remit\..*?(\.{tag}\.([^.]+))")});
    json!({"stats_tags": METRIC_TAGS.map(tag)})
}

/// A named extension. `kind` is its message's name after `envoy.extensions.`.
pub fn extension(name: &str, kind: &str, fields: Value) -> Value {
    json!({"name": name, "typed_config": typed(kind, fields)})
}

pub fn typed(kind: &str, fields: Value) -> Value {
    with(json!({"@type": type_url(kind)}), fields)
}

pub fn type_url(kind: &str) -> String {
    format!("type.googleapis.com/envoy.extensions.{kind}")
}

pub fn address(address: SocketAddr) -> Value {
    json!({"socket_address": {"address": address.ip(), "port_value": address.port()}})
}

pub fn file(path: &Path) -> Value {
    json!({"filename": path.to_string_lossy()})
}

/// An object with the members of another added.
pub fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut object, more) {
        members.extend(more);
    }
    object
}
