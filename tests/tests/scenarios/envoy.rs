//! The stories on real Envoy. One test plays many, so that they can share proxies, which are slow to start.

use anyhow::Result;
use remit_tests::{Host, Protocol, Story};

use crate::{
    approvals, config, declarations, descriptors, dynamic, encodings, floor, hosts, identity, long_calls, mcp,
    mcp_transports, next_turn, passthrough, records, routes, scope, sessions, tool_error, unreadable, verbs,
};

const ON_BOTH_PROTOCOLS: &[&[(&str, Story)]] = &[
    approvals::STORIES,
    declarations::STORIES,
    encodings::STORIES,
    hosts::STORIES,
    long_calls::STORIES,
    mcp::STORIES,
    mcp_transports::STORIES,
    next_turn::STORIES,
    passthrough::STORIES,
    routes::STORIES,
    sessions::STORIES,
    tool_error::STORIES,
    unreadable::STORIES,
    verbs::STORIES,
];

#[test]
fn http1() -> Result<()> {
    Host::envoy(Protocol::Http1).play(&ON_BOTH_PROTOCOLS.concat())
}

#[test]
fn http2() -> Result<()> {
    Host::envoy(Protocol::Http2).play(&ON_BOTH_PROTOCOLS.concat())
}

/// These start many proxies and turn on no framing, so one protocol is enough.
#[test]
fn setups() -> Result<()> {
    Host::envoy(Protocol::Http1).play(
        &[
            config::STORIES,
            descriptors::STORIES,
            dynamic::STORIES,
            floor::STORIES,
            identity::STORIES,
            records::STORIES,
            scope::STORIES,
        ]
        .concat(),
    )
}
