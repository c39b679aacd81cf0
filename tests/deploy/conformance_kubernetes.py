"""A real kube-apiserver, with the meshes' schemas, takes what `remit render` writes."""

import json
import os
import secrets
import subprocess
from pathlib import Path

import pytest
import yaml

from rig import ROOT, Authority, edited, free_port, only, render, run, serving, until

CRDS = Path(os.environ["REMIT_SHARED"]) / "data/crds"
# The kinds whose schemas are not in that folder.
UNCHECKED = {
    "gateway.networking.k8s.io/v1": {"GatewayClass", "Gateway", "HTTPRoute", "BackendTLSPolicy"},
    "gateway.envoyproxy.io/v1alpha1": {"EnvoyProxy", "ClientTrafficPolicy", "Backend"},
}
EVERY_FLAG = [
    *("-n", "default", "-n", "agents", "--selector", "example.com/kind=bot"),
    *("--module", "oci://registry.example/remit:1", "--module-sha256", "1" * 64),
    *("--pull-secret", "pull", "--console-image", "registry.example/console:1"),
    *(
        "--upstream",
        "MY_LLM=https://llm.example:8443/v1",
        "--mcp",
        "TOOLS=http://mcp.example:81/mcp",
    ),
]
SERVICE = ["--mcp", "NEAR=http://tools.mcp.svc.cluster.local:8000/mcp"]
SHAPES = [
    ["istio", "--proxy", proxy, "--api", api, *more]
    for proxy, more in [("sidecar", SERVICE), ("gateway", SERVICE), ("waypoint", [])]
    for api in ("wasm-plugin", "traffic-extension")
] + [["envoy-gateway", *SERVICE]]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    authority, token, port = Authority(folder), secrets.token_hex(), free_port()
    certificate, key = authority.issue("server", "IP:127.0.0.1")
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = [
        *("etcd", "--data-dir=etcd", f"--listen-peer-urls={peers}"),
        *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
    ]
    server = [
        *("kube-apiserver", f"--etcd-servers={store}", "--token-auth-file=tokens"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"),
        *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
        *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"),
        *(f"--service-account-key-file={certificate}", f"--service-account-signing-key-file={key}"),
        "--service-account-issuer=test",
    ]
    client = [
        *("kubectl", "--kubeconfig=/dev/null", f"--server=https://127.0.0.1:{port}"),
        *(f"--token={token}", f"--certificate-authority={authority.certificate}"),
        f"--cache-dir={folder}/cache",
    ]

    def kubectl(*arguments, text=None):
        command = [*client, *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    with serving(*etcd, cwd=folder) as first, serving(*server, cwd=folder) as second:
        until(
            lambda: kubectl("get", "--raw", "/readyz").returncode == 0,
            "kube-apiserver",
            first,
            second,
        )
        run(*client, "create", "-f", CRDS / "istio.yaml", "-f", CRDS / "envoy-gateway.yaml")
        run(*client, "wait", "--for=condition=Established", "--timeout=60s", "crd", "--all")
        for namespace in ("agents", "remit", "envoy-gateway-system"):
            run(*client, "create", "namespace", namespace, "--save-config")
        yield kubectl


def apply(kubectl, text):
    """Sends the YAML as it was written, but for the documents that have no schema here."""

    def has_schema(part):
        document = yaml.safe_load(part)
        return document["kind"] not in UNCHECKED.get(document["apiVersion"], ())

    parts = list(filter(has_schema, text.split("\n---\n")))
    flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=name"]
    done = kubectl("apply", *flags, "-f", "-", text="\n---\n".join(parts))
    assert done.returncode != 0 or len(done.stdout.splitlines()) == len(parts)
    return done


@pytest.mark.parametrize(
    "example", ["istio-sidecar", "istio-gateway", "istio-waypoint", "envoy-gateway"]
)
def test_accepts_the_examples(kubectl, example):
    done = apply(kubectl, (ROOT / f"envoy/{example}.yaml").read_text())
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: " ".join(shape[:5]))
def test_accepts_each_shape_with_every_flag(kubectl, config, tmp_path, shape):
    coherence = {"cluster": "judge", "authority": "judge.example", "model": "m"}
    config = edited(config, tmp_path, dynamic={"coherence": coherence})
    done = apply(kubectl, run("remit", "render", "--config", config, *shape, *EVERY_FLAG))
    assert done.returncode == 0, done.stderr


def test_stores_the_config_unchanged(kubectl, config):
    plugin = only(render(config, "istio"), "WasmPlugin")
    stored = kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", text=json.dumps(plugin))
    assert json.loads(stored.stdout)["spec"] == plugin["spec"]


@pytest.mark.parametrize(
    ("example", "right", "wrong", "message"),
    [
        ("istio-sidecar", "FAIL_RELOAD", "FAIL_SOFTLY", "spec.failStrategy: Unsupported value"),
        ("istio-gateway", "useSourceIp", "useSourceIP", "unknown field"),
        ("envoy-gateway", "type: HTTP", "type: Image", "image field needs to be set"),
    ],
)
def test_refuses_a_broken_manifest(kubectl, example, right, wrong, message):
    done = apply(kubectl, (ROOT / f"envoy/{example}.yaml").read_text().replace(right, wrong))
    assert done.returncode != 0
    assert message in done.stderr
