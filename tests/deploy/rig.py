"""Programs and HTTP on loopback."""

import json
import os
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
BOT = "spiffe://cluster.local/ns/agents/sa/audit-bot"
READ = {"name": "read_file", "arguments": {"path": "package-lock.json"}}
WRITE = {"name": "write_file", "arguments": {"path": "package-lock.json", "content": "{}"}}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(config, *arguments):
    return list(yaml.safe_load_all(run("remit", "render", "--config", config, *arguments)))


def only(documents, kind, name=None):
    [found] = [
        it for it in documents if it["kind"] == kind and name in (None, it["metadata"]["name"])
    ]
    return found


def edited(config, folder, **members):
    """A copy of a config file, with these members replaced or, for None, removed."""
    merged = json.loads(config.read_text()) | members
    copy = folder / "edited.json"
    copy.write_text(json.dumps({key: it for key, it in merged.items() if it is not None}))
    return copy


@contextmanager
def serving(*command, **options):
    with subprocess.Popen([str(it) for it in command], stdin=subprocess.DEVNULL, **options) as it:
        try:
            yield it
        finally:
            it.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(probe, what, *processes):
    """The first true answer of `probe`, which may fail to connect. No `processes` may end."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        assert all(it.poll() is None for it in processes), f"{what} ended; see the captured stderr"
        try:
            if answer := probe():
                return answer
        except OSError:
            pass
        time.sleep(0.2)
    raise AssertionError(f"gave up waiting for {what}")


def fetch(url, body=None, tls=None, headers=None):
    """The status and the text of the reply."""
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=tls))
    headers = {"content-type": "application/json"} | (headers or {})
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    try:
        with opener.open(request, timeout=90) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as reply:
        return reply.status, reply.read().decode()


def turn(base_url, call, **options):
    """The one block that an agent gets when the scripted model makes `call`."""
    messages = [{"role": "user", "content": "Audit the dependencies."}]
    body = {"model": "scripted", "max_tokens": 9, "messages": messages, "script": {"calls": [call]}}
    status, text = fetch(f"{base_url}/v1/messages", body, **options)
    assert status == 200, text
    [block] = json.loads(text)["content"]
    return block


class Authority:
    """A certificate authority whose files are in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.certificate, self.key = self._make("authority")

    def issue(self, name, alternative_name):
        return self._make(
            name,
            *("-CA", self.certificate, "-CAkey", self.key),
            *("-addext", f"subjectAltName={alternative_name}"),
            *("-addext", "basicConstraints=CA:FALSE"),
        )

    def client(self, spiffe_id):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        context.load_cert_chain(*self.issue("client", f"URI:{spiffe_id}"))
        return context

    def _make(self, name, *more):
        files = [str(self.folder / f"{name}.{kind}") for kind in ("crt", "key")]
        run(
            *("openssl", "req", "-x509", "-noenc", "-subj", f"/CN={name}"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-out", files[0], "-keyout", files[1], *more),
        )
        return files


def module():
    return Path(os.environ["REMIT_WASM"])


def approve_next(folder):
    """Approves the call that the console of `folder` is next asked about, and gives its tool."""

    def pending():
        command = ["remit", "approvals", "--json"]
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        return json.loads(listed.stdout).get("requests")

    [request] = until(pending, "an asked call")
    run("remit", "approvals", "approve", request["id"], cwd=folder)
    return request["tool"]
