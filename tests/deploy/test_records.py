"""Under each rendered config, records reach a console from real Envoy and change no verdict."""

import json
import os
import re
import signal
import socket
import sqlite3
import tomllib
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
    BOT,
    READ,
    ROOT,
    WRITE,
    approve_next,
    edited,
    fetch,
    free_port,
    module,
    only,
    render,
    run,
    turn,
    until,
)

ISTIO_CLUSTER = "outbound|8790||remit-console.remit.svc.cluster.local"
ELSEWHERE = {"name": "http_get", "arguments": {"url": "https://elsewhere.example/"}}
UNKNOWN = {"name": "acme_ledger", "arguments": {"quarter": "Q1"}}
VERBS = {"allow": READ, "deny": ELSEWHERE, "kill": WRITE}


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture
def console(config, port, tmp_path):
    return Console.copy(config, tmp_path, port)


@pytest.fixture(scope="module")
def env(config):
    # As from a Secret that was made of the file, with its line feed.
    return {"REMIT_FILTER_TOKEN": (config.parent / ".remit/filter-token").read_text()}


@pytest.fixture(scope="module")
def rendered(config, provider, port, env, tmp_path_factory):
    """The Envoy of `remit render envoy`, whose console is at `port`."""
    folder = tmp_path_factory.mktemp("rendered")
    intent = json.loads(config.read_text())["intent_descriptor"]
    intent["on_intent_drift"] = {"deny": 0.8, "kill": 0.85}
    identity = {"source": "static", "agent_type": "workload", "subject": BOT}
    [endpoint] = provider["load_assignment"]["endpoints"][0]["lb_endpoints"]
    upstream = "http://127.0.0.1:{port_value}".format_map(
        endpoint["endpoint"]["address"]["socket_address"]
    )
    [bootstrap] = render(
        edited(config, folder, intent_descriptor=intent, identity=identity),
        *("envoy", "--listen", f"127.0.0.1:{free_port()}", "--module", module()),
        *("--no-default-upstreams", "--upstream", f"anthropic={upstream}"),
        *("--console", f"http://127.0.0.1:{port}"),
    )
    assert env["REMIT_FILTER_TOKEN"].strip() not in json.dumps(bootstrap)
    with envoy(folder, **bootstrap.pop("static_resources"), env=env, **bootstrap) as proxy:
        yield proxy


def url(proxy):
    return f"http://127.0.0.1:{proxy.ports[0]}/anthropic"


def exported(proxy, outcome):
    return proxy.stat(f"access_logs.open_telemetry_access_log.logs_{outcome}")


def test_records_arrive_and_are_kept_once(rendered, console):
    with console.running():
        written, offset = exported(rendered, "written"), rendered.output.stat().st_size
        assert fetch(f"{url(rendered)}/v1/models")[0] == 404
        turn(url(rendered), READ)
        turn(url(rendered), ELSEWHERE)
        assert console.awaits(2)["malformed"] == 0
        assert console.sources()["http_get"] == socket.gethostname()
        # The exchange without records was not sent.
        until(lambda: exported(rendered, "written") >= written + 2, "Envoy's count")
        assert exported(rendered, "written") == written + 2

        log = rendered.output.read_text()[offset:]
        again = run("remit", "ingest", "--source", "other", input=log, cwd=console.folder)
        assert again == "0 kept, 2 repeated, 0 expired, 0 malformed\n"
        assert console.awaits(2)["repeated"] == 2


def test_records_wait_for_a_console_that_restarts(rendered, console):
    written = exported(rendered, "written")
    retries = rendered.stat("cluster.remit-records.upstream_rq_retry")
    turn(url(rendered), READ)
    until(lambda: rendered.stat("cluster.remit-records.upstream_rq_retry") > retries, "a retry")
    with console.running():
        until(lambda: exported(rendered, "written") > written, "Envoy's count")
        console.awaits(1)


def test_a_wrong_credential_is_refused(rendered, console):
    with console.running(REMIT_FILTER_TOKEN="another" * 6):
        dropped = exported(rendered, "dropped")
        turn(url(rendered), READ)
        until(lambda: exported(rendered, "dropped") > dropped, "the refusal")
        console.awaits(0)


def traffic(proxy, console=None):
    """Each reply as the agent gets it, and each verdict. With a console, an ask is approved too."""
    count = len(proxy.records(0))

    def stream(call):
        messages = [{"role": "user", "content": "Audit the dependencies."}]
        body = {"model": "m", "stream": True, "messages": messages, "script": {"calls": [call]}}
        status, text = fetch(f"{url(proxy)}/v1/messages", body)
        # The provider numbers its replies.
        return status, re.sub(r'"msg_\w+"', '"msg"', text)

    replies = [stream(call) for call in VERBS.values()]
    if console:
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(stream, UNKNOWN)
            approve_next(console.folder)
            replies.append(reply.result())
    records = proxy.records(count + len(replies))[count:]
    verdicts = [[it[key] for key in ("verb", "stage", "reasons", "score")] for it in records]
    return list(zip(verdicts, replies, strict=True))


def test_verdicts_are_the_same_whatever_becomes_of_triage(rendered, console):
    with console.running() as process:
        on = traffic(rendered, console)
        assert [verdict[0] for verdict, _ in on] == [*VERBS, "allow"]
        console.awaits(len(on))

        # It accepts connections, and never answers.
        process.send_signal(signal.SIGSTOP)
        assert traffic(rendered) == on[:3], "hung"
        until(lambda: rendered.stat("cluster.remit-records.upstream_rq_active"), "a stuck export")
        process.send_signal(signal.SIGCONT)

        with ThreadPoolExecutor() as pool:
            logged = len(rendered.records(0))
            rounds = pool.submit(lambda: [traffic(rendered) for _ in range(4)])
            rendered.records(logged + 1)
            process.kill()
            assert rounds.result() == [on[:3]] * 4, "crashing"
        assert traffic(rendered) == on[:3], "crashed"

    with console.running("--no-triage"):
        assert console.fetch("/triage")[0] == 503
        assert traffic(rendered, console) == on, "off"

    for file in (console.folder / ".remit").glob("triage.db*"):
        file.write_bytes(os.urandom(8192))
    with console.running():
        assert console.fetch("/triage")[0] == 503
        assert traffic(rendered, console) == on, "broken"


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


@pytest.fixture
def own_console(console):
    """On a port of its own, out of reach of the other Envoy's retries."""
    console.port = free_port()
    with console.running():
        yield console


def test_each_mesh_sends_records_and_stuck_ones_hold_no_ask_up(own_console, mesh):
    for count, port in enumerate(mesh.ports, 1):
        turn(f"http://127.0.0.1:{port}", WRITE)
        own_console.awaits(count)
    assert own_console.sources() == {"write_file": socket.gethostname()}

    # Under Istio, asks and records share a connection.
    sidecar = f"http://127.0.0.1:{mesh.ports[0]}"
    lock = sqlite3.connect(own_console.folder / ".remit/triage.db", isolation_level=None)
    lock.execute("BEGIN IMMEDIATE")
    turn(sidecar, READ)
    until(lambda: mesh.stat(f"cluster.{ISTIO_CLUSTER}.upstream_rq_active") > 0, "a stuck export")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(turn, sidecar, UNKNOWN)
        approve_next(own_console.folder)
        assert reply.result()["input"] == UNKNOWN["arguments"]
    lock.close()
    own_console.awaits(len(mesh.ports) + 2)


@pytest.mark.parametrize(
    "shape", ["istio --proxy sidecar", "istio --proxy waypoint", "envoy-gateway"]
)
@pytest.mark.parametrize("change", [{"console": None}, {"records": {"triage": False}}], ids=str)
def test_nothing_is_sent_without_a_console_or_triage(config, tmp_path, shape, change):
    credential = "%ENVIRONMENT(REMIT_FILTER_TOKEN)%"
    assert credential in run("remit", "render", "--config", config, *shape.split())
    config = edited(config, tmp_path, **change)
    assert credential not in run("remit", "render", "--config", config, *shape.split())


def test_no_crate_of_the_filter_depends_on_triage():
    needs = {}
    for package in tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]:
        names = (it.split()[0] for it in package.get("dependencies", []))
        needs.setdefault(package["name"], set()).update(names)

    def reached(folder):
        manifests = (ROOT / folder).rglob("Cargo.toml")
        found = {tomllib.loads(it.read_text())["package"]["name"] for it in manifests}
        while more := set().union(*(needs[it] for it in found)) - found:
            found |= more
        return found

    assert "remit-triage" in reached("cli")
    assert "remit-engine" in reached("filter")
    assert not reached("filter") & {"remit-triage", "remit-console"}
