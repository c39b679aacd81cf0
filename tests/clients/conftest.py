"""One `remit-demo serve` for the whole run: Envoy, the module and the audit bot's descriptor."""

import json
import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def urls():
    """The base URLs of the `proxy`, and of the `upstream` behind it."""
    command = [os.environ["REMIT_DEMO"], "serve"]
    # Leaving the block closes the server's standard input, which ends it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        line = server.stdout.readline()
        assert line, "remit-demo did not start; its error is in the captured stderr"
        yield json.loads(line)


@pytest.fixture
def anyio_backend():
    return "asyncio"
