# shellcheck shell=bash
# Shared by the scripts here, which all run from the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/.tools

fail() {
    echo "error: $*" >&2
    exit 1
}

# locked COMMAND...: runs COMMAND while no other shell is setting up tools for this checkout.
locked() {
    mkdir -p "$tools"
    (
        # macOS has no flock command. The lock lasts until this subshell closes the file.
        python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
        "$@" >&2
    ) 9>"$tools/lock"
}

# once DIR COMMAND...: has COMMAND fill DIR, unless an earlier run finished doing so.
once() {
    [[ -e $1/.complete ]] || locked fill "$@"
}

# Another shell may have done the work during the wait, or been interrupted halfway through it.
fill() {
    [[ -e $1/.complete ]] && return
    rm -rf "$1"
    "${@:2}"
    touch "$1/.complete"
}

# use_python REQUIREMENTS: sets $venv to an environment with that file's packages.
use_python() {
    local digest
    digest=$(cksum <"$1")
    venv=$tools/python-${digest%% *}
    once "$venv" install_python "$1"
}

install_python() {
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: --requirement "$1" ||
        fail "pip could not install $1. The top of that file says what it needs."
}

# install_conda DIR PACKAGE...
install_conda() {
    command -v micromamba >/dev/null || fail "Missing: ${*:2}. Install that, or install micromamba to have it fetched."
    micromamba create --yes --quiet --root-prefix "$tools/mamba" --override-channels --channel conda-forge --prefix "$@"
}

# publish FILE NAME: replaces dist/NAME in one step, so that a reader never finds half a file.
publish() {
    mkdir -p dist
    cp "$1" "dist/.$2.$$"
    mv -f "dist/.$2.$$" "dist/$2"
}

target_dir() {
    cargo metadata --no-deps --format-version 1 |
        python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])'
}
