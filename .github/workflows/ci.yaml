name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --component clippy,rustfmt --target wasm32-unknown-unknown
      # `make conformance` is left out: its recordings and schemas are not in the repository.
      - run: make --keep-going test test-oldest-envoy lint REMIT_NO_SKIPS=1
        env:
          RUSTUP_TOOLCHAIN: "1.95"
