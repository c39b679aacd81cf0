"""What `remit render` writes for a mesh, and what it refuses."""

import json
import subprocess

import pytest

from rig import ROOT, edited, only, render, run

SHAPES = [["istio", "--proxy", it] for it in ("sidecar", "gateway", "waypoint")] + [
    ["envoy-gateway"]
]
COHERENCE = {"cluster": "judge", "authority": "judge.example", "model": "m", "key_variable": "KEY"}


def plugin_config(documents):
    [spec] = [
        it["spec"] for it in documents if it["kind"] in ("WasmPlugin", "EnvoyExtensionPolicy")
    ]
    return spec.get("pluginConfig") or spec["wasm"][0]["config"]


def test_the_examples_are_what_render_writes(tmp_path):
    run(ROOT / "scripts/examples", tmp_path)
    written = {it.name: it.read_text() for it in tmp_path.iterdir()}
    kept = {it.name: it.read_text() for it in (ROOT / "envoy").glob("*.yaml")}
    assert kept == written, "run `make examples`"


def test_the_identity_chooses_the_proxy_and_the_namespace(config, tmp_path):
    assert only(render(config, "istio"), "WasmPlugin")["metadata"]["namespace"] == "remit"
    workload = edited(config, tmp_path, identity={"source": "workload"})
    assert only(render(workload, "istio"), "WasmPlugin")["metadata"]["namespace"] == "agents"


@pytest.mark.parametrize("shape", SHAPES, ids=" ".join)
def test_a_held_call_fits_the_buffer_and_no_secret_is_written(config, tmp_path, shape):
    console = json.loads(config.read_text())["console"] | {"hold_bytes": 8 << 20}
    documents = render(edited(config, tmp_path, console=console), *shape)
    assert plugin_config(documents)["console"]["hold_bytes"] == 1 << 19
    text = json.dumps(documents)
    assert "REMIT_FILTER_TOKEN" in text
    secrets = [it.read_text().strip() for it in (config.parent / ".remit").glob("*token*")]
    assert secrets
    assert not any(secret in text for secret in secrets)


@pytest.mark.parametrize(
    ("proxy", "cluster"),
    [("sidecar", "outbound|80||judge.example"), ("waypoint", "inbound-vip|80|http|judge.example")],
)
def test_clusters_get_istios_names(config, tmp_path, proxy, cluster):
    config = edited(config, tmp_path, dynamic={"coherence": COHERENCE})
    documents = render(config, "istio", "--proxy", proxy)
    rendered = plugin_config(documents)
    assert rendered["console"]["cluster"] == "outbound|8790||remit-console.remit.svc.cluster.local"
    assert rendered["dynamic"]["coherence"]["cluster"] == cluster
    assert only(documents, "DestinationRule", "remit-judge.example")
    assert only(documents, "WasmPlugin")["spec"]["vmConfig"]["env"] == [
        {"name": name, "valueFrom": "HOST"} for name in ("REMIT_FILTER_TOKEN", "KEY")
    ]


def test_envoy_gateway_repeats_a_hosts_routes_for_its_alias(config, tmp_path):
    route = {"host": "API.openai.com", "path_suffix": "/talk", "dialect": "openai-chat"}
    documents = render(edited(config, tmp_path, routes=[route]), "envoy-gateway")
    alias = "remit-to-openai.envoy-gateway-system.svc.cluster.local"
    assert plugin_config(documents)["routes"] == [route, route | {"host": alias}]
    assert only(documents, "ConfigMap")["data"]["OPENAI_BASE_URL"] == f"https://{alias}/v1"


def test_text_keeps_its_value(config, tmp_path):
    classes = {
        "data": {"odd": ["no", "1e3", "a: b #c", "caf\u00e9\u200b/*", "- x", "0o7", "\U0001f600"]}
    }
    assert (
        plugin_config(render(edited(config, tmp_path, classes=classes), "istio"))["classes"]
        == classes
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--module file:///remit.wasm", "checks the digest of no other kind"),
        ("--module oci://r.example/a@sha256:12", "expected oci://REGISTRY"),
        ("--namespace a_b", "inner hyphens"),
        ("--selector app=*", "expected one label"),
        ("--upstream A=http://10.0.0.1", "full DNS name"),
        ("--upstream A=https://a.example --upstream B=https://a.example:8443", "share a host"),
        ("--proxy waypoint --mcp A=http://a.b.svc.cluster.local/mcp", "istio.io/use-waypoint"),
        ("--no-default-upstreams", "nothing to guard"),
    ],
)
def test_a_wrong_flag_writes_nothing(config, arguments, message):
    command = ["remit", "render", "istio", "--config", config, *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("target", ["istio", "envoy-gateway"])
def test_a_config_that_verify_refuses_writes_nothing(config, tmp_path, target):
    intent = json.loads(config.read_text())["intent_descriptor"] | {"descriptors": ["a.b.c"]}
    command = [
        "remit",
        "render",
        target,
        "--config",
        edited(config, tmp_path, intent_descriptor=intent),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "descriptor 0 does not bind" in done.stderr
