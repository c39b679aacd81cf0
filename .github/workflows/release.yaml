name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: check
    # The binary runs on this glibc or a later one.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: release
          create-args: skopeo
      - run: rustup toolchain install 1.95 --target wasm32-unknown-unknown
      - run: make dist
      - name: Check that the tag is the version
        run: test "$(dist/remit --version)" = "remit ${GITHUB_REF_NAME#v}"
      - name: Push the module's image to this repository's packages
        env:
          TOKEN: ${{ github.token }}
        run: |
          skopeo() { micromamba run --name release skopeo --insecure-policy "$@"; }
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          version=${GITHUB_REF_NAME#v}
          skopeo copy --preserve-digests "oci-archive:dist/release/remit-$version-oci.tar" \
            "docker://ghcr.io/${GITHUB_REPOSITORY,,}:$version"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/release/*
