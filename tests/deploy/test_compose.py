"""The compose demo's own commands, without containers."""

import json
import os
import random
import subprocess
from contextlib import ExitStack
from pathlib import Path

from consoles import Console

from rig import ROOT, approve_next, fetch, run, serving, until

FOLDER = ROOT / "envoy/compose"


def services(**variables):
    text = run(
        "docker-compose", "config", "--format", "json", cwd=FOLDER, env=os.environ | variables
    )
    # The resolved file keeps its escapes.
    return json.loads(text.replace("$$", "$"))["services"]


def test_the_agent_has_only_envoy_and_the_host_only_the_console():
    resolved = services()
    assert {name for name, it in resolved.items() if "agent" in it["networks"]} == {
        "agent",
        "envoy",
    }
    assert list(resolved["agent"]["networks"]) == ["agent"]
    published = [
        (name, port["host_ip"]) for name, it in resolved.items() for port in it.get("ports", [])
    ]
    assert published == [("console", "127.0.0.1")]


def test_the_demo_passes_refuses_and_asks(tmp_path):
    # The demo's ports are fixed, so each run takes a loopback address of its own.
    address = ".".join(["127", *(str(random.randrange(2, 255)) for _ in range(3))])
    resolved = services(REMIT_DEMO_ADDRESS=address)
    path = os.pathsep.join([str(FOLDER), str(Path(os.environ["ENVOY"]).parent), os.environ["PATH"]])

    with ExitStack() as running:

        def start(name, **options):
            service = resolved[name]
            command = (service["entrypoint"] or []) + service["command"]
            env = {"PATH": path, "REMIT_WASM": os.environ["REMIT_WASM"]} | service.get(
                "environment", {}
            )
            return running.enter_context(serving(*command, cwd=tmp_path, env=env, **options))

        assert start("setup").wait() == 0
        for name in ("provider", "console", "envoy"):
            start(name)
        until(lambda: fetch(f"http://{address}:8790/healthz"), "the console")
        agent = start("agent", stdout=subprocess.PIPE, text=True)
        assert approve_next(tmp_path) == "acme_ledger"
        lines = agent.communicate()[0].splitlines()
        Console(tmp_path, 8790, address).awaits(3)

    assert agent.returncode == 0
    read, write, asked = (
        it.removeprefix("agent gets: ") for it in lines if it.startswith("agent gets")
    )
    assert read == 'the call read_file {"path":"package-lock.json"}'
    assert write.startswith("[remit]")
    assert asked == 'the call acme_ledger {"quarter":"Q1"}'
