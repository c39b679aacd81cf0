# Each target fetches what it lacks into .tools/.
.PHONY: build module cli test conformance lint demo bench

build: module cli

module:
	scripts/build-module

cli:
	scripts/build-cli

test: module
	scripts/with-envoy cargo test --workspace
	scripts/with-envoy scripts/test-clients

# --workspace resolves the same features as `make test` does, so nothing is compiled again.
conformance: module
	scripts/with-envoy cargo test --workspace --test conformance

lint:
	scripts/lint

demo: build
	@scripts/with-envoy cargo run --quiet --package remit-demo

bench: module
	@scripts/with-envoy cargo run --release --package remit-bench
