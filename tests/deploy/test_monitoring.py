"""A real Prometheus scrapes real Envoy, and evaluates the alerts and the dashboard's queries."""

import json
from urllib.parse import urlencode

import pytest
import wasmtime
import yaml

from proxies import NODE, envoy, listener, wasm
from rig import READ, ROOT, WRITE, edited, fetch, free_port, module, run, serving, turn, until

MONITORING = ROOT / "envoy/monitoring"
KILL = {"name": "http_get", "arguments": {"url": "http://169.254.169.254/"}}


def test_promtool_passes_the_rules():
    run("promtool", "check", "rules", "--lint=all", "--lint-fatal", MONITORING / "rules.yaml")
    run("promtool", "test", "rules", ROOT / "tests/deploy/alerts.yaml")


@pytest.fixture(params=["with stats_tags", "without, as in Istio"])
def proxy(request, config, provider, tmp_path):
    """Its first listener has Remit, and its second a module of the same name that traps."""
    intent = json.loads(config.read_text())["intent_descriptor"]
    intent["descriptors"].append("not.a.descriptor")
    intent["on_intent_drift"] = {"deny": 0.7, "kill": 0.95}
    identity = {"source": "workload"}
    config = edited(config, tmp_path, console=None, intent_descriptor=intent, identity=identity)
    trap = tmp_path / "trap.wasm"
    trap.write_bytes(wasmtime.wat2wasm((ROOT / "tests/deploy/trap.wat").read_text()))
    listeners = [
        listener([wasm(module(), config.read_text())]),
        listener([wasm(trap, "{}", name="other.remit")]),
    ]
    listeners[1]["name"] = "trap"
    example = yaml.safe_load((ROOT / "envoy/envoy.yaml").read_text())
    stats = example["stats_config"] if "with " in request.param else {}
    with envoy(tmp_path, listeners, [provider], node=NODE, stats_config=stats) as proxy:
        yield proxy


@pytest.fixture
def query(proxy, tmp_path):
    port = free_port()
    target = {"targets": [f"127.0.0.1:{proxy.admin}"]}
    settings = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(MONITORING / "rules.yaml")],
        "scrape_configs": [
            {"job_name": "envoy", "metrics_path": "/stats/prometheus", "static_configs": [target]}
        ],
    }
    (tmp_path / "prometheus.yaml").write_text(json.dumps(settings))

    def query(expression):
        status, text = fetch(
            f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': expression})}"
        )
        assert status in (200, 503), text
        return json.loads(text)["data"]["result"] if status == 200 else []

    flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data"]
    with serving("prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}", cwd=tmp_path):
        yield query


def test_alerts_and_panels_follow_real_traffic(proxy, query):
    def alerts():
        return {it["metric"]["alertname"] for it in query("ALERTS")}

    quiet = {"RemitDescriptorExpiring", "RemitDescriptorUnbound", "RemitNoTraffic"}
    until(
        lambda: alerts() == quiet and query("remit:vm_reloads:total"), "the alerts of an idle proxy"
    )

    url = f"http://127.0.0.1:{proxy.ports[0]}"
    assert turn(url, READ)["type"] == "tool_use"
    assert turn(url, WRITE)["type"] == "text"
    assert turn(url, KILL)["type"] == "text"
    assert fetch(f"{url}/v1/unheard-of", {"a": 1}, headers={"host": "api.openai.com"})[0] != 200
    for _ in range(2):
        assert fetch(f"http://127.0.0.1:{proxy.ports[1]}")[0] == 503

    busy = {"RemitKill", "RemitRefusals", "RemitUnreadableTraffic", "RemitVmRestarts"}
    until(lambda: alerts() == quiet - {"RemitNoTraffic"} | busy, "the alerts of a busy proxy")
    assert [it["value"][1] for it in query("remit_exchanges")] == ["4"]
    denied = query('remit:decisions:total{verb="deny"} > 0')
    assert {it["metric"]["stage"] for it in denied} == {"drift", "wire"}

    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        [target] = panel["targets"]
        series = query(target["expr"].replace("$job", ".*").replace("$__range", "1h"))
        assert any(float(it["value"][1]) > 0 for it in series), panel["title"]
