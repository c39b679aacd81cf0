# Each target fetches what it lacks into .tools/.
.PHONY: build module cli encoder head install install-encoder dist test test-oldest-envoy test-install conformance examples peers fuzz soak lint demo bench

build: module cli

# PROFILE=draft builds a slower module sooner.
module:
	scripts/build-module $(PROFILE)

cli: module
	scripts/build-cli

# Only the licensing score needs it.
encoder:
	scripts/build-encoder

# Fits the shipped licensing head again.
head: module encoder
	scripts/build-head

PREFIX ?= /usr/local

install: build
	scripts/install "$(DESTDIR)$(PREFIX)"

install-encoder: build encoder
	scripts/install "$(DESTDIR)$(PREFIX)" remit-encoder

dist: build encoder
	scripts/dist

test: module
	scripts/with-envoy scripts/with-postgres cargo test --workspace --no-fail-fast
	scripts/with-envoy scripts/test-clients
	scripts/with-envoy scripts/test-typescript
	scripts/with-envoy scripts/test-browser
	scripts/with-envoy scripts/test-deploy

test-oldest-envoy: module
	scripts/with-oldest-envoy cargo test --workspace --test scenarios envoy::
	scripts/with-oldest-envoy scripts/test-browser approval
	scripts/with-oldest-envoy scripts/test-deploy -k test_records

# --workspace resolves the same features as `make test` does, so nothing is compiled again.
# Building the demo's tests builds remit-demo, which starts Envoy for the SDKs.
conformance: module encoder
	scripts/with-envoy cargo test --workspace --test conformance
	cargo test --workspace --test coding_conformance --test floor_conformance --test scope_conformance -- --nocapture --test-threads 1
	PATH="$$PWD/dist:$$PATH" cargo test --workspace --test licence_conformance --test triage_conformance -- --nocapture --test-threads 1
	cargo test --workspace --test demo --test cli --no-run
	scripts/with-envoy scripts/test-recordings
	scripts/with-envoy scripts/test-deploy kubernetes

examples:
	cargo build --package remit-cli
	scripts/examples envoy

# Two release builds of the last commit.
test-install: module
	cargo test --workspace --test demo --no-run
	scripts/with-envoy scripts/test-install

peers: module
	scripts/peers

# TARGETS="json shell" picks some.
fuzz:
	scripts/fuzz $(TARGETS)

# Each stream takes two descriptors in Envoy, and two in the test.
soak: module
	ulimit -n 8192 && SOAK_SECONDS=600 SOAK_STREAMS=2000 scripts/with-envoy cargo test --workspace --test soak no_abuse -- --nocapture

lint:
	scripts/lint

demo: build
	@scripts/with-envoy cargo run --quiet --package remit-demo

# ROWS="mcp turn" picks some, and ROUNDS=5 is quicker.
bench: module
	@scripts/with-envoy scripts/with-postgres scripts/bench $(ROWS)
