import os

import pytest

from proxies import address, cluster
from rig import BOT, Authority, fetch, free_port, run, serving, until


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    """A config with a console, where BOT has a read-only descriptor for two days."""
    folder = tmp_path_factory.mktemp("config")
    options = {"cwd": folder, "env": os.environ | {"REMIT_PASSPHRASE": "only for this test"}}
    key = run("remit", "keygen", "--out", "key", **options)
    run("remit", "enable", "--pubkey", key.strip(), **options)
    run(
        *("remit", "issue", "--key", "key", "--purpose", "Audit dependencies"),
        *("--access-mode", "read_only", "--for-workload", BOT, "--valid-days", "2"),
        *("--egress-classes", "vuln-db"),
        **options,
    )
    run("remit", "serve", "--init", **options)
    return folder / "remit.json"


@pytest.fixture(scope="session")
def env(config):
    """Envoy's environment, as from a Secret that was made of the file, with its line feed."""
    return {"REMIT_FILTER_TOKEN": (config.parent / ".remit/filter-token").read_text()}


@pytest.fixture(scope="session")
def provider():
    """The cluster of the scripted provider."""
    port = free_port()
    with serving("remit-demo", "provider", f"127.0.0.1:{port}"):
        until(lambda: fetch(f"http://127.0.0.1:{port}"), "the provider")
        yield cluster("provider", address(port))


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)
