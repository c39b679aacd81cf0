//! One listener for one agent, with Remit in front of every provider and MCP server that the agent uses.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    net::SocketAddr,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    Url, export,
    resource::{self, Wasm, extension, with},
};

/// An agent reaches each route at `http://LISTEN/NAME/…`. Nothing else is forwarded.
pub struct Gateway {
    pub listen: SocketAddr,
    /// Routes with the same authority have the same scheme.
    pub routes: Vec<Route>,
    pub callouts: Vec<Callout>,
    /// The PEM file of the authorities that upstreams' certificates must lead to.
    pub trusted_ca: PathBuf,
    /// How much of a paused body Envoy keeps.
    pub buffer_bytes: u32,
    /// Standard output if `None`.
    pub access_log: Option<PathBuf>,
    /// The console to which Envoy sends the records.
    pub export: Option<Url>,
    /// An `Address`.
    pub admin: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Route {
    /// Lower-case ASCII letters, digits and hyphens.
    pub name: String,
    pub url: Url,
}

/// A cluster that Envoy or the module itself calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Callout {
    pub cluster: String,
    pub url: Url,
}

impl Gateway {
    pub const LISTENER: &str = "agent";

    /// The bootstrap with `filter` written into it.
    pub fn fixed(&self, filter: Value) -> Value {
        let listener = self.listener(filter);
        let forwards = [true, false].into_iter().filter(|&tls| self.routes.iter().any(|route| route.url.tls == tls));
        let clusters = forwards
            .map(|tls| self.forward(tls))
            .chain(self.callouts.iter().map(|it| it.resource(&self.trusted_ca)))
            .chain(self.export.iter().map(|console| export::cluster(console, &self.trusted_ca)));
        json!({
            "node": {"id": "remit", "cluster": "remit"},
            "admin": self.admin.as_ref().map(|address| json!({"address": address})),
            "stats_config": resource::stats_config(),
            "static_resources": {"listeners": [listener], "clusters": Value::from_iter(clusters)},
        })
    }

    /// The bootstrap that takes its filter from the file that [`write_live`] writes, and follows its changes.
    pub fn live(&self, file: &Path) -> Value {
        let source = json!({"path_config_source": {"path": file.to_string_lossy()}});
        let discovery = json!({"config_source": source, "type_urls": [resource::type_url(Wasm::TYPE)]});
        self.fixed(json!({"name": Wasm::NAME, "config_discovery": discovery}))
    }

    fn listener(&self, remit: Value) -> Value {
        let resolver = extension(
            "envoy.filters.http.dynamic_forward_proxy",
            "filters.http.dynamic_forward_proxy.v3.FilterConfig",
            dns_cache(),
        );
        let fields = json!({
            "time": "%START_TIME%",
            "route": "%DYNAMIC_METADATA(remit:route)%",
            "method": "%REQ(:METHOD)%",
            "status": "%RESPONSE_CODE%",
            "details": "%RESPONSE_CODE_DETAILS%",
            "failure": "%UPSTREAM_TRANSPORT_FAILURE_REASON%",
            "proxy": export::HOST_NAME,
            "decisions": resource::RECORDS,
        });
        let log = resource::access_log(self.access_log.as_deref(), fields);
        let export = self.export.iter().map(|console| export::logger(export::CLUSTER, console, export::HOST_NAME));
        let manager = json!({
            // A model may think for a long time in silence, and the longest wait for a human is an hour.
            "stream_idle_timeout": "3660s",
            "generate_request_id": false,
            "http2_protocol_options": {"initial_stream_window_size": self.buffer_bytes},
            "access_log": Value::from_iter([log].into_iter().chain(export)),
            "route_config": {"virtual_hosts": self.virtual_hosts()},
        });
        let listener =
            resource::listener(Self::LISTENER, self.listen, &[self.addresser(), remit, resolver], manager, None);
        with(listener, json!({"per_connection_buffer_limit_bytes": self.buffer_bytes}))
    }

    /// The router goes by the same `Host` as the module, so the two cannot disagree on where a request goes.
    fn virtual_hosts(&self) -> Vec<Value> {
        let hosts = BTreeMap::from_iter(self.routes.iter().rev().map(|route| (route.url.authority(), route)));
        let names = Vec::from_iter(self.routes.iter().map(|route| format!("/{}", route.name))).join(", ");
        let message = json!({"error": {"message": format!("[remit] No such route. Paths here start with {names}.")}});
        let refusal = json!({"status": 404, "body": {"inline_string": message.to_string()}});
        let unrouted = json!({
            "name": "unrouted", "domains": ["*"], "routes": [{"match": {"prefix": "/"}, "direct_response": refusal}],
        });
        let hosts = hosts.iter().map(|(host, route)| resource::virtual_host(&route.name, host, route.url.scheme()));
        hosts.chain([unrouted]).collect()
    }

    fn addresser(&self) -> Value {
        let row = |route: &Route| format!("  [{:?}] = {{authority = {:?}}},\n", route.name, route.url.authority());
        let script = format!(
            "local loopback = {}\nlocal routes = {{\n{}}}\n\n{}",
            self.listen.ip().is_loopback(),
            String::from_iter(self.routes.iter().map(row)),
            include_str!("address.lua"),
        );
        let code = json!({"default_source_code": {"inline_string": script}});
        extension("envoy.filters.http.lua", "filters.http.lua.v3.Lua", code)
    }

    /// Looks a route's host up when it is first used, so an unused provider costs no query and no wait at the start.
    /// This kind of cluster takes the SNI from the host, and checks the certificate's names against it.
    fn forward(&self, tls: bool) -> Value {
        let kind = "clusters.dynamic_forward_proxy.v3.ClusterConfig";
        json!({
            "name": if tls { "https" } else { "http" },
            "lb_policy": "CLUSTER_PROVIDED",
            "cluster_type": extension("envoy.clusters.dynamic_forward_proxy", kind, dns_cache()),
            "connect_timeout": "10s",
            "circuit_breakers": resource::roomy(),
            "upstream_connection_options": {"tcp_keepalive": {"keepalive_time": 60}},
            "transport_socket": tls.then(|| upstream_tls(&self.trusted_ca, None)),
        })
    }
}

impl Callout {
    /// The cluster, which trusts the authorities in the PEM file `trusted_ca`.
    pub fn resource(&self, trusted_ca: &Path) -> Value {
        let Self { cluster, url } = self;
        let tls = url.tls.then(|| upstream_tls(trusted_ca, Some(&url.host)));
        with(
            resource::cluster(cluster, &url.host, url.port),
            json!({"circuit_breakers": resource::roomy(), "transport_socket": tls}),
        )
    }
}

fn upstream_tls(trusted_ca: &Path, host: Option<&str>) -> Value {
    let is_name = |host: &&str| host.parse::<std::net::IpAddr>().is_err();
    let names = host.map(
        |host| json!([{"san_type": if is_name(&host) { "DNS" } else { "IP_ADDRESS" }, "matcher": {"exact": host}}]),
    );
    let context = json!({
        "sni": host.filter(is_name),
        "common_tls_context": {
            // Towards upstreams, Envoy stops at 1.2 unless told otherwise.
            "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
            "validation_context": {
                "trusted_ca": resource::file(trusted_ca),
                "match_typed_subject_alt_names": names,
            },
        },
    });
    extension("envoy.transport_sockets.tls", "transport_sockets.tls.v3.UpstreamTlsContext", context)
}

/// Hands `filter` to the Envoys that follow `file`. They notice a file that is renamed into place.
pub fn write_live(file: &Path, filter: Value) -> io::Result<()> {
    let resource = with(filter, json!({"@type": "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig"}));
    let folder = std::path::absolute(file)?.with_file_name("");
    let mut staged = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o644)).tempfile_in(folder)?;
    writeln!(staged, "{:#}", json!({"resources": [resource]}))?;
    staged.persist(file)?;
    Ok(())
}

fn dns_cache() -> Value {
    json!({"dns_cache_config": {"name": "routes", "dns_lookup_family": "V4_PREFERRED"}})
}
