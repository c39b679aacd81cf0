"""`remit-demo serve`, once for the whole run: Envoy, the module and the audit bot's descriptor."""

import json
import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def urls():
    """The base URLs of the `proxy`, and of the `upstream` behind it."""
    yield from serve({})


@pytest.fixture(scope="session")
def tool_error_proxy():
    for urls in serve({"refusal": "tool_error"}):
        yield urls["proxy"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def serve(config):
    changes = {"config": config}
    command = [os.environ["REMIT_DEMO"], "serve", json.dumps(changes)]
    # Leaving the block closes the server's standard input, which ends it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        line = server.stdout.readline()
        assert line, "remit-demo did not start; its error is in the captured stderr"
        yield json.loads(line)
