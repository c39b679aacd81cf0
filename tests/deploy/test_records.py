"""Under `remit render envoy`, records reach a real console, and triage changes no verdict."""

import json
import os
import re
import signal
import socket
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from consoles import Console

from proxies import (
    envoy,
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
    render,
    run,
    turn,
    until,
)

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
