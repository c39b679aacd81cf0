"""The module's image, and the shell completions."""

import hashlib
import json
import tarfile

import pytest

from rig import module, only, render, run

IMAGE = "oci://registry.example/remit:1"


def test_skopeo_reads_the_image_that_render_pins(config, tmp_path):
    printed = run("remit", "module", "--oci", "--out", "image.tar", cwd=tmp_path).strip()
    skopeo = ["skopeo", "--insecure-policy"]
    seen = json.loads(run(*skopeo, "inspect", "oci-archive:image.tar", cwd=tmp_path))
    pinned = only(render(config, "istio", "--module", IMAGE), "WasmPlugin")["spec"]["sha256"]
    assert seen["Digest"] == f"sha256:{printed}" == f"sha256:{pinned}"

    # Copying checks every blob against its digest.
    run(*skopeo, "copy", "--preserve-digests", "oci-archive:image.tar", "dir:copy", cwd=tmp_path)
    [layer] = json.loads((tmp_path / "copy/manifest.json").read_text())["layers"]
    assert layer["mediaType"] == "application/vnd.oci.image.layer.v1.tar+gzip"
    with tarfile.open(tmp_path / "copy" / layer["digest"].removeprefix("sha256:"), "r:gz") as files:
        assert files.extractfile("plugin.wasm").read() == module().read_bytes()


def test_a_plain_url_is_pinned_by_the_files_digest(config):
    spec = only(render(config, "istio"), "WasmPlugin")["spec"]
    assert spec["sha256"] == hashlib.sha256(module().read_bytes()).hexdigest()


def test_bash_completes_a_subcommand():
    script = """
        source <(remit completions bash)
        COMP_WORDS=(remit render is) COMP_CWORD=2
        _remit remit is render
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "-c", script) == "istio\n"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_printing_leaves_a_script_as_it_is(shell):
    script = json.loads(run("remit", "completions", shell, "--json"))["script"]
    assert run("remit", "completions", shell) == script
