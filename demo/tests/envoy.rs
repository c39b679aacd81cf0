//! The launcher against real Envoy.
#![cfg(test)]

use std::net::TcpStream;

use remit_demo::{
    envoy::{Bootstrap, Listener, Protocol},
    http, mcp, policy,
    provider::Call,
    upstream::Upstream,
};
use serde_json::json;

/// Answers every request itself, so no upstream is needed.
fn teapot(name: &str) -> Listener {
    Listener::new(name, http::ANY_PORT).filter(json!({
        "name": "envoy.filters.http.fault",
        "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault",
            "abort": {"http_status": 418, "percentage": {"numerator": 100}},
        },
    }))
}

#[test]
fn serves_each_listener_logs_its_exchanges_and_ends_on_drop() {
    let tight =
        teapot("tight").upstream_protocol(Protocol::Http2).buffer_limit(32 << 10).http2_window(64 << 10).trailers();
    let envoy =
        Bootstrap::new([teapot("plain"), tight]).workers(2).node_metadata("NAMESPACE", "agents").start().unwrap();

    for name in ["plain", "tight"] {
        let url = format!("http://{}/{name}", envoy.address(name).unwrap());
        let request = http::client().get(url).header("x-request-id", name);
        assert_eq!(request.call().unwrap().status(), 418);
        let exchange = envoy.exchange(name).unwrap();
        assert_eq!(exchange.path, Some(format!("/{name}")));
        assert_eq!((exchange.status, exchange.records.len()), (418, 0));
    }
    assert_eq!(envoy.exchanges(2).unwrap().len(), 2);
    let stats = envoy.stats("http.tight.").unwrap();
    assert_eq!(stats["http.tight.downstream_rq_4xx"], 1);

    let address = envoy.address("plain").unwrap();
    drop(envoy);
    assert!(TcpStream::connect(address).is_err());
}

#[test]
fn reports_envoys_own_error() {
    let listener = Listener::new("agent", http::ANY_PORT).module("absent.wasm".as_ref(), "{}");
    let error = Bootstrap::new([listener]).start().unwrap_err().to_string();
    assert!(error.starts_with("Envoy ended"), "{error}");
    assert!(error.contains("absent.wasm"), "{error}");
}

#[test]
fn parts_of_the_modules_metric_names_become_labels() {
    let upstream = Upstream::start().unwrap();
    let intent = json!({"purpose": "Read", "access_mode": "read_only"});
    let config = policy::signed_config(intent).unwrap();
    let listener = Listener::new("agent", upstream.address()).module(&remit_demo::module(), &config);
    let envoy = Bootstrap::new([listener]).start().unwrap();

    let url = format!("http://{}{}", envoy.address("agent").unwrap(), mcp::PATH);
    let write = mcp::request(&Call::new("write_file", json!({"path": "a.txt"})));
    http::post(&http::client(), &url, &mcp::HEADERS).send(write).unwrap();
    envoy.exchanges(1).unwrap();

    let page = envoy.admin("/stats/prometheus?filter=remit").unwrap();
    for sample in [
        r#"remit_decisions{verb="deny",stage="drift"} 1"#,
        r#"remit_reasons{reason="write_under_read_only"} 1"#,
        "remit_descriptors_bound{} 1",
    ] {
        assert!(page.lines().any(|line| line == sample), "{sample} in {page}");
    }
}
