import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

GUARDED = '{"calls": ["read_file", "read_file"]}'
SUMMARY = "2 allowed, 2 refused"


def test_the_quick_start_works_as_printed(builds, user, toolchain):
    readme = (builds / "clone/README.md").read_text()
    commands = re.search(r"## Quick start\n.*?```sh\n(.*?)```", readme, re.DOTALL)[1]
    path = user["PATH"].split(":")[0] + ":" + toolchain["PATH"]
    screen = in_terminal(commands, builds / "clone", toolchain | user | {"PATH": path})
    assert GUARDED in screen
    assert SUMMARY in screen


def test_the_tarball_guards_without_the_checkout(builds, user, toolchain):
    subprocess.run(["make", "dist"], cwd=builds / "clone", env=os.environ | toolchain, check=True)
    (tarball,) = (builds / "clone/dist/release").glob("remit-*-*-*.tar.gz")
    unpack = ["tar", "--extract", "--strip-components=1", "--file", tarball]
    subprocess.run(unpack, cwd=Path(user["HOME"], ".local"), check=True)
    assert_guards(builds, user)
    encoder = subprocess.run(["remit-encoder"], env=user, capture_output=True)
    assert b"usage: remit-encoder" in encoder.stdout


def test_a_git_url_guards_without_the_checkout(builds, user, toolchain):
    install = ["cargo", "install", "--locked", "--git", (builds / "clone").as_uri(), "remit-cli"]
    root = ["--root", Path(user["HOME"], ".local")]
    subprocess.run(install + root, cwd=user["HOME"], env=os.environ | toolchain, check=True)
    assert_guards(builds, user)


def test_a_toolchain_without_wasm32_is_told_what_to_add(builds, tmp_path):
    script, rustc = tmp_path / "build-script", tmp_path / "rustc"
    source = builds / "clone/cli/build.rs"
    subprocess.run(["rustc", "--edition", "2024", source, "-o", script], check=True)
    rustc.write_text(f"#!/bin/sh\necho {tmp_path}/absent\n")
    rustc.chmod(0o755)
    cargo = {"RUSTC": str(rustc), "OUT_DIR": str(tmp_path)}
    done = subprocess.run([script], env=cargo | {"PROFILE": "release"}, capture_output=True)
    assert done.returncode == 1
    assert b"rustup target add wasm32-unknown-unknown" in done.stderr
    subprocess.run([script], env=cargo | {"PROFILE": "debug"}, check=True)


def assert_guards(builds, user):
    commands = """
        remit init --purpose 'Review this repository' --access-mode read_only -- claude
        remit run -- claude
    """
    away = builds.rename(builds.with_suffix(".away"))
    try:
        screen = in_terminal(commands, user["HOME"], user)
    finally:
        away.rename(builds)
    assert GUARDED in screen
    assert SUMMARY in screen


def in_terminal(commands, folder, environment):
    """Runs shell commands on a terminal, types a passphrase when asked, and returns the screen."""
    pid, terminal = pty.fork()
    if pid == 0:
        try:
            os.chdir(folder)
            os.execve("/bin/sh", ["sh", "-ec", commands], environment)
        finally:
            os._exit(127)
    screen = b""
    # Linux reports the end of a terminal as an error.
    with contextlib.suppress(OSError):
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if screen.endswith((b"passphrase: ", b"again: ")):
                os.write(terminal, b"correct horse\n")
    os.close(terminal)
    text = screen.decode(errors="replace")
    assert os.waitpid(pid, 0)[1] == 0, text
    return text
