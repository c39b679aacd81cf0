//! One listener, its HTTP filters and its upstream.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use remit_proxy::resource::{self, file, with};
use serde_json::{Value, json};

use super::wasm_filter;

/// A loopback listener that speaks HTTP/1.1 and HTTP/2 and sends everything to one upstream.
#[derive(Clone, Debug)]
pub struct Listener {
    name: String,
    upstream: SocketAddr,
    protocol: Protocol,
    filters: Vec<Value>,
    buffer_limit: Option<u32>,
    http2_window: Option<u32>,
    trailers: bool,
    mutual_tls: Option<MutualTls>,
    console: Option<SocketAddr>,
    environment: Vec<(String, String)>,
}

/// What Envoy speaks to the upstream, in clear text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Http1,
    Http2,
}

/// PEM files for a listener that takes only clients whose certificate `authority` signed.
#[derive(Clone, Debug)]
pub struct MutualTls {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub authority: PathBuf,
}

impl Listener {
    /// A plain proxy to an HTTP/1.1 upstream, with Envoy's default limits and no route timeout.
    pub fn new(name: &str, upstream: SocketAddr) -> Self {
        Self {
            name: name.to_owned(),
            upstream,
            protocol: Protocol::Http1,
            filters: Vec::new(),
            buffer_limit: None,
            http2_window: None,
            trailers: false,
            mutual_tls: None,
            console: None,
            environment: Vec::new(),
        }
    }

    /// Appends a [`wasm_filter`] whose VM is named after the listener, so listeners share no sessions.
    pub fn module(self, module: &Path, config: &str) -> Self {
        let filter = wasm_filter(&self.name, module, config);
        self.filter(filter)
    }

    /// Adds the cluster `remit-console`, and gives the module the filter's credential.
    pub fn console(self, address: SocketAddr, credential: &str) -> Self {
        self.callouts(address, vec![("REMIT_FILTER_TOKEN".to_owned(), credential.to_owned())])
    }

    /// As [`Self::console`], with any variables for the module's environment.
    pub fn callouts(self, address: SocketAddr, environment: Vec<(String, String)>) -> Self {
        Self { console: Some(address), environment, ..self }
    }

    /// Appends any HTTP filter. The router always comes last.
    pub fn filter(mut self, filter: Value) -> Self {
        self.filters.push(filter);
        self
    }

    pub fn upstream_protocol(mut self, protocol: Protocol) -> Self {
        self.protocol = protocol;
        self
    }

    /// The buffer limit of each connection, on both sides.
    pub fn buffer_limit(mut self, bytes: u32) -> Self {
        self.buffer_limit = Some(bytes);
        self
    }

    /// The HTTP/2 stream window on both sides, which is also that stream's buffer limit.
    /// Envoy takes no less than 65,535.
    pub fn http2_window(mut self, bytes: u32) -> Self {
        self.http2_window = Some(bytes);
        self
    }

    /// Passes HTTP/1.1 trailers, which Envoy otherwise drops. HTTP/2 trailers always pass.
    pub fn trailers(mut self) -> Self {
        self.trailers = true;
        self
    }

    pub fn mutual_tls(mut self, files: MutualTls) -> Self {
        self.mutual_tls = Some(files);
        self
    }

    /// The listener resource. Envoy reads a null as a field left unset.
    pub(super) fn resource(&self, access_log: &[Value]) -> Value {
        let mut filters = self.filters.clone();
        for vm in filters
            .iter_mut()
            .filter_map(|filter| filter.pointer_mut("/typed_config/config/vm_config")?.as_object_mut())
        {
            vm.insert(
                "environment_variables".into(),
                json!({"key_values": Value::from_iter(self.environment.clone())}),
            );
        }
        let manager = json!({
            "preserve_external_request_id": true,
            "http_protocol_options": self.http1_options(),
            "http2_protocol_options": self.http2_options(),
            "access_log": access_log,
            "route_config": {"virtual_hosts": [resource::virtual_host(&self.name, "*", &self.name)]},
        });
        let tls = self.mutual_tls.as_ref().map(MutualTls::transport_socket);
        let more = json!({
            // Connections that are open together land on different workers.
            "connection_balance_config": {"exact_balance": {}},
            "per_connection_buffer_limit_bytes": self.buffer_limit,
        });
        with(resource::listener(&self.name, crate::http::ANY_PORT, &filters, manager, tls), more)
    }

    pub(super) fn console_cluster(&self) -> Option<Value> {
        Some(Self::new("remit-console", self.console?).upstream_protocol(Protocol::Http2).cluster())
    }

    pub(super) fn cluster(&self) -> Value {
        let protocol = match self.protocol {
            Protocol::Http1 => json!({"http_protocol_options": self.http1_options()}),
            Protocol::Http2 => json!({"http2_protocol_options": self.http2_options()}),
        };
        let more = json!({
            "circuit_breakers": resource::roomy(),
            "per_connection_buffer_limit_bytes": self.buffer_limit,
            "typed_extension_protocol_options": resource::protocol_options(json!({"explicit_http_config": protocol})),
        });
        with(resource::cluster(&self.name, &self.upstream.ip().to_string(), self.upstream.port()), more)
    }

    fn http1_options(&self) -> Value {
        json!({"enable_trailers": self.trailers})
    }

    fn http2_options(&self) -> Value {
        json!({"initial_stream_window_size": self.http2_window})
    }
}

impl MutualTls {
    fn transport_socket(&self) -> Value {
        json!({
            "name": "envoy.transport_sockets.tls",
            "typed_config": {
                "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext",
                "require_client_certificate": true,
                "common_tls_context": {
                    "alpn_protocols": ["h2", "http/1.1"],
                    "tls_certificates": [{
                        "certificate_chain": file(&self.certificate),
                        "private_key": file(&self.key),
                    }],
                    "validation_context": {"trusted_ca": file(&self.authority)},
                },
            },
        })
    }
}
