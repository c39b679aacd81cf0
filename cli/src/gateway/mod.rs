//! The Envoy that `remit run` starts and `remit render envoy` describes.

mod plugin;
mod upstreams;

pub use self::plugin::Plugin;
pub use self::upstreams::{Flags, Upstream};

/// Where systems keep their certificate authorities. The first is Debian's, Ubuntu's and that of Envoy's image.
pub const CA_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
