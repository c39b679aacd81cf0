"""Real Envoy, shaped as a mesh's control plane would shape it."""

import json
import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from google.protobuf import json_format, struct_pb2

from rig import fetch, free_port, serving, until

NODE = {"metadata": {"NAMESPACE": "agents", "SERVICE_ACCOUNT": "audit-bot"}}
MANAGER = "filters.network.http_connection_manager.v3.HttpConnectionManager"
HTTP2 = {
    "typed_extension_protocol_options": {
        "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": {
            "@type": "type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions",
            "explicit_http_config": {"http2_protocol_options": {}},
        }
    }
}


def as_istio_sends(plugin_config):
    """Through a protobuf Struct, which keeps no order of keys and has only doubles for numbers."""
    wire = json_format.ParseDict(plugin_config, struct_pb2.Struct()).SerializeToString()
    text = json_format.MessageToJson(struct_pb2.Struct.FromString(wire))
    return json.dumps(json.loads(text, parse_int=float))


def extension(kind, **fields):
    url = f"type.googleapis.com/envoy.extensions.{kind}"
    return {"name": kind, "typed_config": {"@type": url, **fields}}


def wasm(code, config, variables=(), name="agents.remit"):
    vm = {
        "runtime": "envoy.wasm.runtime.v8",
        "code": {"local": {"filename": str(code)}},
        "environment_variables": {"host_env_keys": list(variables)},
    }
    text = {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": config}
    plugin = {"name": name, "failure_policy": "FAIL_RELOAD", "configuration": text, "vm_config": vm}
    return extension("filters.http.wasm.v3.Wasm", config=plugin)


def otel_logger(cluster, attributes, expression):
    """The access logger that Istio makes of a provider, and Envoy Gateway of a sink."""
    service = {"envoy_grpc": {"cluster_name": cluster, "authority": "console"}}
    values = [{"key": key, "value": {"string_value": it}} for key, it in attributes.items()]
    logger = extension(
        "access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig",
        common_config={"log_name": "mesh", "grpc_service": service},
        attributes={"values": values},
    )
    only_if = extension("access_loggers.filters.cel.v3.ExpressionFilter", expression=expression)
    return logger | {"filter": {"extension_filter": only_if}}


def listener(filters, cluster="provider", **more):
    route = {"match": {"prefix": "/"}, "route": {"cluster": cluster, "timeout": "0s"}}
    manager = extension(
        MANAGER,
        stat_prefix=cluster,
        route_config={"virtual_hosts": [{"name": "all", "domains": ["*"], "routes": [route]}]},
        http_filters=[*filters, extension("filters.http.router.v3.Router")],
        **more,
    )
    return {
        "name": cluster,
        "address": address(free_port()),
        "filter_chains": [{"filters": [manager]}],
    }


def tuned(listener, envoy_filter):
    """Applies an EnvoyFilter's two kinds of merge."""
    manager = listener["filter_chains"][0]["filters"][0]["typed_config"]
    for patch in envoy_filter["spec"]["configPatches"]:
        value = patch["patch"]["value"]
        if patch["applyTo"] == "LISTENER":
            listener |= value
        else:
            manager |= value["typed_config"]
    return listener


def with_mutual_tls(listener, authority):
    certificate, key = authority.issue("server", "IP:127.0.0.1")
    files = {"certificate_chain": {"filename": certificate}, "private_key": {"filename": key}}
    listener["filter_chains"][0]["transport_socket"] = extension(
        "transport_sockets.tls.v3.DownstreamTlsContext",
        require_client_certificate=True,
        common_tls_context={
            "tls_certificates": [files],
            "validation_context": {"trusted_ca": {"filename": authority.certificate}},
        },
    )
    return listener


def waypoint(inner, authority):
    """The listeners and clusters that end mTLS outside `inner`, and hand the caller's name in."""
    principal = {
        "object_key": "io.istio.peer_principal",
        "factory_key": "envoy.string",
        "format_string": {"text_format_source": {"inline_string": "%DOWNSTREAM_PEER_URI_SAN%"}},
        "shared_with_upstream": "ONCE",
    }
    hand_in = extension("filters.http.set_filter_state.v3.Config", on_request_headers=[principal])
    outer = with_mutual_tls(listener([hand_in], "inside"), authority)
    inner = {"name": "inner", "internal_listener": {}, "filter_chains": inner["filter_chains"]}
    inside = cluster("inside", {"envoy_internal_address": {"server_listener_name": "inner"}})
    # A connection keeps the first caller's name. Istio's tunnels also have one caller each.
    inside["max_requests_per_connection"] = 1
    inside["transport_socket"] = extension(
        "transport_sockets.internal_upstream.v3.InternalUpstreamTransport",
        transport_socket=extension("transport_sockets.raw_buffer.v3.RawBuffer"),
    )
    return [outer, inner], [inside]


def address(port):
    return {"socket_address": {"address": "127.0.0.1", "port_value": port}}


def cluster(name, at):
    endpoints = [{"lb_endpoints": [{"endpoint": {"address": at}}]}]
    return {"name": name, "load_assignment": {"cluster_name": name, "endpoints": endpoints}}


@dataclass
class Envoy:
    ports: list
    admin: int
    output: Path

    def records(self, count):
        def logged():
            lines = [json.loads(line) for line in self.output.read_text().split("\n")[:-1]]
            records = [it for line in lines for it in json.loads(line["decisions"] or "[]")]
            return len(records) >= count and [records]

        return until(logged, "the log")[0]

    def stat(self, name):
        lines = fetch(f"http://127.0.0.1:{self.admin}/stats")[1].splitlines()
        return int(dict(line.split(": ", 1) for line in lines).get(name, 0))


@contextmanager
def envoy(folder, listeners, clusters, env=None, **bootstrap):
    admin, config, output = free_port(), folder / "envoy.json", folder / "envoy.out"
    bootstrap |= {
        "admin": {"address": address(admin)},
        "bootstrap_extensions": [extension("bootstrap.internal_listener.v3.InternalListener")],
        "static_resources": {"listeners": listeners, "clusters": clusters},
    }
    config.write_text(json.dumps(bootstrap))
    command = [os.environ["ENVOY"], "-c", config, "--concurrency", 1, "--disable-hot-restart"]
    command += ["--log-level", "warn", "--file-flush-interval-msec", 10]
    with output.open("w") as out, serving(*command, stdout=out, env=env) as process:

        def is_serving():
            return "workers_started: 1" in fetch(f"http://127.0.0.1:{admin}/stats")[1]

        until(is_serving, "Envoy", process)
        sockets = [it["address"]["socket_address"] for it in listeners if "address" in it]
        yield Envoy([it["port_value"] for it in sockets], admin, output)
