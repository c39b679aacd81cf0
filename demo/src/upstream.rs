//! The scripted provider and the MCP server on one port, which is on loopback unless it is chosen.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{Router, extract::DefaultBodyLimit, serve::ListenerExt};
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
    sync::Notify,
};

use crate::{http::ANY_PORT, mcp, provider};

/// Serves HTTP/1.1 and HTTP/2 from a thread of its own until dropped.
pub struct Upstream {
    address: SocketAddr,
    release: Arc<Notify>,
    _runtime: Runtime,
}

impl Upstream {
    pub fn start() -> io::Result<Self> {
        Self::start_at(ANY_PORT)
    }

    pub fn start_at(address: SocketAddr) -> io::Result<Self> {
        let release = Arc::default();
        let router = provider::router(&release).merge(mcp::router());
        Ok(Self { release, ..Self::bind(router, address)? })
    }

    /// Serves these routes instead.
    pub fn serve(router: Router) -> io::Result<Self> {
        Self::bind(router, ANY_PORT)
    }

    fn bind(router: Router, address: SocketAddr) -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind(address))?;
        let address = listener.local_addr()?;
        // Without this, small events wait for the previous one's acknowledgement.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let router = router.layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(listener, router).into_future());
        Ok(Self { address, release: Arc::default(), _runtime: runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Lets one stream that was scripted with `hold_end` finish.
    pub fn release(&self) {
        self.release.notify_one();
    }
}
