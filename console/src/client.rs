//! The HTTP client of the webhook and the CLI.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::WebUrl;

impl WebUrl {
    /// A client for this URL that trusts the system's roots and follows no redirect. Any status is an answer.
    pub fn client(&self, timeout: Duration) -> Agent {
        let mut config = Agent::config_builder().timeout_global(Some(timeout)).max_redirects(0).proxy(None);
        // A proxy would see all of a plain request, so only TLS goes through one.
        if self.is_tls() {
            let roots = rustls_native_certs::load_native_certs().certs;
            let roots = RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
            #[expect(deprecated, reason = "the provider with post-quantum key exchange is a large C build")]
            let provider = Arc::new(rustls::crypto::ring::default_provider());
            let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider);
            config = config.tls_config(tls.build()).proxy(Proxy::try_from_env());
        }
        config.http_status_as_error(false).build().into()
    }
}
