# The remit command, for running the console. The stage `demo` adds what envoy/compose needs.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package remit-cli --package remit-demo

FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -r /var/lib/apt/lists \
    && install --directory --owner 65534 /work
COPY --from=build /source/target/release/remit /usr/local/bin/
WORKDIR /work
ENV REMIT_STATE=/work/.remit

FROM base AS demo
RUN apt-get update && apt-get install --yes --no-install-recommends curl jq && rm -r /var/lib/apt/lists
COPY --from=build /source/target/release/remit-demo /source/envoy/compose/demo-* /usr/local/bin/
USER 65534

FROM rust:1.95-bookworm AS encoder
COPY console/encoder /source
RUN cargo build --locked --release --manifest-path /source/Cargo.toml

FROM base
COPY --from=encoder /source/target/release/remit-encoder /usr/local/bin/
ENV HF_HOME=/work/huggingface
USER 65534
ENTRYPOINT ["remit"]
