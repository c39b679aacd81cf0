"""What `remit render` hands to a mesh binds in real Envoy, however that mesh names the caller."""

import json

import pytest

import proxies
from proxies import NODE, as_istio_sends, envoy, listener, tuned, wasm, with_mutual_tls
from rig import BOT, READ, WRITE, edited, fetch, module, only, render, run, turn

OTHER = "spiffe://cluster.local/ns/agents/sa/other"


@pytest.fixture
def config(config, tmp_path):
    """Without a console, and with the kinds of number that a Struct respells."""
    intent = json.loads(config.read_text())["intent_descriptor"]
    intent["on_intent_drift"] = {"ask": 0.7, "deny": 0.85, "kill": 1}
    limits = {"request_bytes": 1 << 25}
    return edited(config, tmp_path, console=None, intent_descriptor=intent, limits=limits)


def istio_listener(documents):
    plugin_config = only(documents, "WasmPlugin")["spec"]["pluginConfig"]
    return listener([wasm(module(), as_istio_sends(plugin_config))])


def assert_binds(url, **options):
    assert turn(url, READ, **options)["type"] == "tool_use"
    assert "read-only" in turn(url, WRITE, **options)["text"]


def assert_binds_by_certificate(proxy, authority, **options):
    url = f"https://127.0.0.1:{proxy.ports[0]}"
    assert_binds(url, tls=authority.client(BOT), **options)
    refusal = turn(url, READ, tls=authority.client(OTHER), **options)["text"]
    assert "no signed descriptor" in refusal


def test_a_sidecar_is_its_node(config, provider, tmp_path):
    documents = render(config, "istio", "--proxy", "sidecar")
    outbound = tuned(istio_listener(documents), only(documents, "EnvoyFilter"))
    with envoy(tmp_path, [outbound], [provider], node=NODE) as proxy:
        url = f"http://127.0.0.1:{proxy.ports[0]}"
        # The decision log has no line for this.
        assert fetch(f"{url}/received-calls")[0] == 200
        assert_binds(url)
        records = [(it["identity"]["subject"], it["verb"]) for it in proxy.records(2)]
        assert records == [(BOT, "allow"), (BOT, "deny")]
        run("remit", "status", "--config", config, url)


def test_a_gateway_reads_the_certificate(config, provider, authority, tmp_path):
    documents = render(config, "istio", "--proxy", "gateway")
    inbound = tuned(istio_listener(documents), only(documents, "EnvoyFilter"))
    with envoy(tmp_path, [with_mutual_tls(inbound, authority)], [provider]) as proxy:
        assert_binds_by_certificate(proxy, authority)
        assert [it["identity"]["subject"] for it in proxy.records(3)] == [BOT, BOT, OTHER]


def test_a_waypoint_reads_the_peer_principal(config, provider, authority, tmp_path):
    inner = istio_listener(render(config, "istio", "--proxy", "waypoint"))
    listeners, clusters = proxies.waypoint(inner, authority)
    with envoy(tmp_path, listeners, [provider, *clusters]) as proxy:
        assert_binds_by_certificate(proxy, authority)


def test_envoy_gateway_guards_its_own_host_names(config, provider, authority, tmp_path):
    documents = render(config, "envoy-gateway")
    [plugin] = only(documents, "EnvoyExtensionPolicy")["spec"]["wasm"]
    inbound = with_mutual_tls(listener([wasm(module(), json.dumps(plugin["config"]))]), authority)
    [host] = only(documents, "HTTPRoute", "remit-to-anthropic")["spec"]["hostnames"]
    with envoy(tmp_path, [inbound], [provider]) as proxy:
        assert_binds_by_certificate(proxy, authority, headers={"host": host})
        url = f"https://127.0.0.1:{proxy.ports[0]}/v1/unheard-of"
        _, text = fetch(url, {"a": 1}, authority.client(BOT), {"host": host})
        assert "an unknown endpoint" in text
