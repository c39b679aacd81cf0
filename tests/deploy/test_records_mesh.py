"""Records reach a real console from real Envoy, set up as each mesh would set it up."""

import json
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from consoles import Console

from proxies import (
    HTTP2,
    NODE,
    address,
    as_istio_sends,
    cluster,
    envoy,
    listener,
    otel_logger,
    tuned,
    wasm,
)
from rig import (
    READ,
    WRITE,
    approve_next,
    edited,
    free_port,
    module,
    only,
    render,
    run,
    turn,
    until,
)

ISTIO_CLUSTER = "outbound|8790||remit-console.remit.svc.cluster.local"
UNKNOWN = {"name": "acme_ledger", "arguments": {"quarter": "Q1"}}


@pytest.fixture
def console(config, tmp_path):
    console = Console.copy(config, tmp_path, free_port())
    with console.running():
        yield console


def waypoint_logger(config):
    """What istiod makes of the provider that a comment gives, and of the Telemetry."""
    text = run("remit", "render", "--config", config, "istio", "--proxy", "waypoint")
    provider = json.loads(re.search(r'^#   - (.*"envoyOtelAls".*)$', text, re.MULTILINE)[1])
    logs = only(list(yaml.safe_load_all(text)), "Telemetry")["spec"]["accessLogging"]
    [log] = [it for it in logs if it["providers"] == [{"name": provider["name"]}]]
    service = provider["envoyOtelAls"]
    name = "outbound|{port}||{service}".format_map(service)
    return otel_logger(name, service["logFormat"]["labels"], log["filter"]["expression"])


def envoy_gateway_logger(config):
    proxy = only(render(config, "envoy-gateway", "--gateway-namespace", "remit"), "EnvoyProxy")
    _, log = proxy["spec"]["telemetry"]["accessLog"]["settings"]
    [sink], [expression] = log["sinks"], log["matches"]
    name = "outbound|{port}||{host}".format_map(sink["openTelemetry"])
    return otel_logger(name, log["format"]["json"], expression)


@pytest.fixture
def mesh(config, provider, console, env, tmp_path):
    """An Envoy with a listener for each shape of mesh, the sidecar first."""
    documents = [render(config, "istio", "--proxy", it) for it in ("sidecar", "gateway")]
    plugin_config = only(documents[0], "WasmPlugin")["spec"]["pluginConfig"]
    remit = wasm(module(), as_istio_sends(plugin_config), list(env))
    listeners = [tuned(listener([remit]), only(it, "EnvoyFilter")) for it in documents]
    for logger in (waypoint_logger(config), envoy_gateway_logger(config)):
        listeners.append(listener([remit], access_log=[logger]))
    for number, it in enumerate(listeners):
        it["name"] = f"shape-{number}"
    # Istio speaks HTTP/2 to a port of this name.
    assert only(documents[0], "Service", "remit-console")["spec"]["ports"][0]["name"] == "http2"
    clusters = [provider, cluster(ISTIO_CLUSTER, address(console.port)) | HTTP2]
    with envoy(tmp_path, listeners, clusters, env, node=NODE) as proxy:
        yield proxy


def test_each_mesh_sends_records_and_stuck_ones_hold_no_ask_up(console, mesh):
    for count, port in enumerate(mesh.ports, 1):
        turn(f"http://127.0.0.1:{port}", WRITE)
        console.awaits(count)
    assert console.sources() == {"write_file": socket.gethostname()}

    # Under Istio, asks and records share a connection.
    sidecar = f"http://127.0.0.1:{mesh.ports[0]}"
    lock = sqlite3.connect(console.folder / ".remit/triage.db", isolation_level=None)
    lock.execute("BEGIN IMMEDIATE")
    turn(sidecar, READ)
    until(lambda: mesh.stat(f"cluster.{ISTIO_CLUSTER}.upstream_rq_active") > 0, "a stuck export")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(turn, sidecar, UNKNOWN)
        approve_next(console.folder)
        assert reply.result()["input"] == UNKNOWN["arguments"]
    lock.close()
    console.awaits(len(mesh.ports) + 2)


@pytest.mark.parametrize(
    "shape", ["istio --proxy sidecar", "istio --proxy waypoint", "envoy-gateway"]
)
@pytest.mark.parametrize("change", [{"console": None}, {"records": {"triage": False}}], ids=str)
def test_nothing_is_sent_without_a_console_or_triage(config, tmp_path, shape, change):
    credential = "%ENVIRONMENT(REMIT_FILTER_TOKEN)%"
    assert credential in run("remit", "render", "--config", config, *shape.split())
    config = edited(config, tmp_path, **change)
    assert credential not in run("remit", "render", "--config", config, *shape.split())
