"""The steps of docs/operations.md, from observe to enforce."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

from proxies import NODE, as_istio_sends, envoy, listener, tuned, wasm
from rig import READ, ROOT, WRITE, module, only, render, run, turn


def test_an_observed_agent_ends_up_held_to_what_it_did(provider, tmp_path):
    config = tmp_path / "remit.json"
    config.write_text(re.search("```json\n(.*)", (ROOT / "docs/operations.md").read_text())[1])
    options = {"cwd": tmp_path, "env": os.environ | {"REMIT_PASSPHRASE": "only for this test"}}

    @contextmanager
    def sidecar():
        documents = render(config, "istio", "--namespace", "agents")
        remit = wasm(
            module(), as_istio_sends(only(documents, "WasmPlugin")["spec"]["pluginConfig"])
        )
        outbound = tuned(listener([remit]), only(documents, "EnvoyFilter"))
        with envoy(tmp_path, [outbound], [provider], node=NODE) as proxy:
            yield proxy, f"http://127.0.0.1:{proxy.ports[0]}"

    with sidecar() as (proxy, url):
        assert turn(url, READ)["type"] == "tool_use"
        assert len(proxy.records(1)) == 1
        assert subprocess.run(["remit", "doctor", url], check=False).returncode == 1

    key = run("remit", "keygen", "--out", "issuer.key", **options)
    run("remit", "enable", "--pubkey", key.strip(), **options)
    run(
        "sh",
        "-c",
        run("remit", "suggest", proxy.output, "--purpose", "Audit", **options),
        **options,
    )
    run("remit", "replay", proxy.output, **options)
    members = json.loads(config.read_text())
    del members["mode"], members["records"]
    config.write_text(json.dumps(members))

    with sidecar() as (_, url):
        run("remit", "doctor", url)
        assert turn(url, READ)["type"] == "tool_use"
        assert turn(url, WRITE)["text"].startswith("[remit]")
