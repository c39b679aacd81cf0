# shellcheck shell=bash
# Shared by the scripts here, which all run from the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/.tools
typescript=$PWD/tests/clients/typescript

fail() {
    echo "error: $*" >&2
    exit 1
}

# skip WHY: says that some tests did not run, which is an error where $REMIT_NO_SKIPS is set, as in CI.
skip() {
    [[ -z ${REMIT_NO_SKIPS:-} ]] || fail "$*"
    echo "skipped: $*" >&2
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

# use_node: puts Node on the PATH, and installs the locked packages in $typescript.
use_node() {
    local digest
    if ! node -e 'process.exit(Number(parseInt(process.versions.node) < 20))' 2>/dev/null || ! command -v npm >/dev/null; then
        once "$tools/node" install_conda "$tools/node" nodejs=22
        PATH=$tools/node/bin:$PATH
    fi
    digest=$(cksum <"$typescript/package-lock.json")
    # `npm ci` empties node_modules, and with it the mark of any other lock file.
    once "$typescript/node_modules/.lock-${digest%% *}" install_node_modules
}

install_node_modules() {
    (cd "$typescript" && npm ci --no-audit --no-fund --loglevel error)
    mkdir "$typescript/node_modules/.lock-${digest%% *}"
}

# use_conda PROGRAM PACKAGE...: puts PROGRAM on the PATH, from these packages unless it is there already.
use_conda() {
    command -v "$1" >/dev/null && return
    once "$tools/$1" install_conda "$tools/$1" "${@:2}"
    PATH=$PATH:$tools/$1/bin
}

# use_prometheus: puts prometheus and promtool on the PATH. They come from Debian, as conda-forge has no promtool.
use_prometheus() {
    command -v prometheus >/dev/null && command -v promtool >/dev/null && return
    once "$tools/prometheus" install_prometheus
    PATH=$PATH:$tools/prometheus/usr/bin
}

# With package lists of its own, apt needs no root. Later releases give promtool a package to itself.
install_prometheus() {
    command -v apt-get >/dev/null || fail "Missing: prometheus and promtool. Put both on the PATH."
    mkdir -p "$tools/prometheus/lists/partial"
    (
        cd "$tools/prometheus"
        apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
        "${apt[@]}" update
        "${apt[@]}" download '?or(?exact-name(prometheus),?exact-name(promtool))'
        for package in ./*.deb; do dpkg-deb --extract "$package" .; done
        rm -r lists ./*.deb
    )
}

# as_client COMMAND...: runs COMMAND where no real key, base URL or proxy setting can reach an SDK.
as_client() {
    env -i PATH="$PATH" ENVOY="$ENVOY" REMIT_WASM="$REMIT_WASM" REMIT_DEMO="$(target_dir)/debug/remit-demo" \
        AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_EC2_METADATA_DISABLED=true "$@"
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
