//! Envoy's OpenTelemetry access log, which takes decision records to the console.

use std::path::Path;

use serde_json::{Value, json};

use crate::resource::{self, extension, with};
use crate::{Callout, Url};

/// Envoy's own name for the host or pod that it runs on.
pub const HOST_NAME: &str = "%HOSTNAME%";
/// The cluster of [`cluster`]. It is not the filter's, so records that pile up take no room from held calls.
pub const CLUSTER: &str = "remit-records";

/// How many batches may be under way. Envoy drops those beyond, which bounds its memory when the console hangs.
const MAX_BATCHES: u32 = 1024;

/// The attributes of one exchange. They are for the console alone, since they hold the filter's credential: Envoy
/// expands no variable in a logger's gRPC metadata, and Istio's providers have no such metadata at all.
pub fn attributes(proxy: &str) -> Value {
    json!({"credential": "%ENVIRONMENT(REMIT_FILTER_TOKEN)%", "decisions": resource::RECORDS, "proxy": proxy})
}

/// The access logger that sends to `console` through `cluster`, which must speak HTTP/2. `proxy` is a format.
pub fn logger(cluster: &str, console: &Url, proxy: &str) -> Value {
    let attributes = attributes(proxy);
    let attributes = attributes.as_object().into_iter().flatten();
    let attributes = attributes.map(|(key, format)| json!({"key": key, "value": {"string_value": format}}));
    // The policy alone retries only a failed connection. Its longest interval is also each try's timeout.
    let retry_on = json!([
        {"key": "x-envoy-retry-on", "value": "reset,gateway-error"},
        {"key": "x-envoy-retry-grpc-on", "value": "unavailable"},
    ]);
    let retries = json!({"num_retries": 8, "retry_back_off": {"base_interval": "0.5s", "max_interval": "10s"}});
    // Later versions deprecate `common_config`, and 1.36 has nothing else.
    let common = json!({
        "log_name": "remit",
        "buffer_flush_interval": "0.2s",
        "grpc_service": {
            "envoy_grpc": {"cluster_name": cluster, "authority": console.authority()},
            "initial_metadata": retry_on,
        },
        "grpc_stream_retry_policy": retries,
    });
    resource::if_records(extension(
        "envoy.access_loggers.open_telemetry",
        "access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig",
        json!({"common_config": common, "attributes": {"values": Value::from_iter(attributes)}}),
    ))
}

/// The cluster named [`CLUSTER`], which trusts the authorities in the PEM file `trusted_ca`.
pub fn cluster(console: &Url, trusted_ca: &Path) -> Value {
    let most = json!({"max_pending_requests": MAX_BATCHES, "max_requests": MAX_BATCHES, "max_retries": MAX_BATCHES});
    let http2 = json!({"explicit_http_config": {"http2_protocol_options": {}}});
    with(
        Callout { cluster: CLUSTER.into(), url: console.clone() }.resource(trusted_ca),
        json!({
            "circuit_breakers": {"thresholds": [most]},
            "typed_extension_protocol_options": resource::protocol_options(http2),
        }),
    )
}
