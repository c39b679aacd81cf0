"""A clone to build in, a scripted provider, and a user with an empty home."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]


@pytest.fixture(scope="session")
def builds():
    """Holds the `clone` and cargo's `target`, which is kept from one run to the next."""
    folder = Path(os.environ["REMIT_BUILDS"])
    shutil.rmtree(folder / "clone", ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, folder / "clone"], check=True)
    (folder / "clone/.tools").symlink_to(CHECKOUT / ".tools")
    return folder


@pytest.fixture(scope="session")
def provider():
    command = [os.environ["REMIT_DEMO"], "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())["upstream"]


@pytest.fixture
def user(tmp_path, provider):
    """An environment with Envoy and `claude` on the PATH, and no route off this machine."""
    programs = tmp_path / ".local/bin"
    programs.mkdir(parents=True)
    (programs / "envoy").symlink_to(os.environ["ENVOY"])
    (programs / "claude").write_text(f"#!{sys.executable}\n{(HERE / 'agent.py').read_text()}")
    (programs / "claude").chmod(0o755)
    return {
        "HOME": str(tmp_path),
        "PATH": f"{programs}:/usr/bin:/bin",
        "ANTHROPIC_BASE_URL": provider,
        "OPENAI_BASE_URL": f"{provider}/v1",
        "GOOGLE_GEMINI_BASE_URL": provider,
        "OLLAMA_HOST": provider,
    }


@pytest.fixture
def toolchain(builds):
    """What a build needs of this machine's environment."""
    wanted = ("CARGO_", "RUSTUP_", "RUSTC_", "PYENV_", "SSL_CERT_")
    return {
        "CARGO_HOME": str(Path.home() / ".cargo"),
        "RUSTUP_HOME": str(Path.home() / ".rustup"),
        **{name: value for name, value in os.environ.items() if name.startswith(wanted)},
        "CARGO_TARGET_DIR": str(builds / "target"),
        "PATH": os.environ["PATH"],
    }
