"""A call that is asked about under a mesh's config reaches a real console."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from proxies import (
    NODE,
    address,
    as_istio_sends,
    cluster,
    envoy,
    listener,
    tuned,
    wasm,
    with_mutual_tls,
)
from rig import BOT, approve_next, fetch, free_port, module, only, render, serving, turn, until

# Close to the largest that the rendered config holds in place.
UNKNOWN = {"name": "acme_ledger", "arguments": {"memo": "x" * 400_000}}


@pytest.fixture
def console(config):
    port = free_port()
    with serving("remit", "serve", "--listen", f"127.0.0.1:{port}", cwd=config.parent):
        until(lambda: fetch(f"http://127.0.0.1:{port}/healthz"), "the console")
        yield port


def assert_passes_once_approved(config, url, **options):
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(turn, url, UNKNOWN, **options)
        assert approve_next(config.parent) == UNKNOWN["name"]
        assert reply.result()["input"] == UNKNOWN["arguments"]


def test_under_istio(config, provider, console, env, tmp_path):
    documents = render(config, "istio", "--proxy", "sidecar")
    spec = only(documents, "WasmPlugin")["spec"]
    variables = [it["name"] for it in spec["vmConfig"]["env"]]
    remit = wasm(module(), as_istio_sends(spec["pluginConfig"]), variables)
    outbound = tuned(listener([remit]), only(documents, "EnvoyFilter"))
    named = cluster("outbound|8790||remit-console.remit.svc.cluster.local", address(console))
    with envoy(tmp_path, [outbound], [provider, named], env, node=NODE) as proxy:
        assert_passes_once_approved(config, f"http://127.0.0.1:{proxy.ports[0]}")


def test_under_envoy_gateway(config, provider, console, env, authority, tmp_path):
    documents = render(config, "envoy-gateway")
    [plugin] = only(documents, "EnvoyExtensionPolicy")["spec"]["wasm"]
    remit = wasm(module(), json.dumps(plugin["config"]), plugin["env"]["hostKeys"])
    inbound = with_mutual_tls(listener([remit]), authority)
    limit = only(documents, "ClientTrafficPolicy")["spec"]["connection"]["bufferLimit"]
    inbound["per_connection_buffer_limit_bytes"] = int(limit)
    bootstrap = only(documents, "EnvoyProxy")["spec"]["bootstrap"]["value"]
    bootstrap = bootstrap.replace(
        "remit-console.envoy-gateway-system.svc.cluster.local", "127.0.0.1"
    )
    clusters = yaml.safe_load(bootstrap.replace("8790", str(console)))["static_resources"][
        "clusters"
    ]
    with envoy(tmp_path, [inbound], [provider, *clusters], env) as proxy:
        url = f"https://127.0.0.1:{proxy.ports[0]}"
        assert_passes_once_approved(config, url, tls=authority.client(BOT))
