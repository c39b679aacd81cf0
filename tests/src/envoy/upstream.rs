//! The provider's or the MCP server's side.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::body::{Exchange, ID_HEADER, Outgoing, header_map, record};
use crate::End;

/// A loopback server for HTTP/1.1 and HTTP/2. It ends with its runtime.
pub(super) struct Upstream {
    pub address: SocketAddr,
    expected: watch::Sender<Option<Arc<Exchange>>>,
}

impl Upstream {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let (expected, current) = watch::channel(None);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serve(socket, current.clone()));
            }
        });
        Ok(Self { address, expected })
    }

    pub fn expect(&self, exchange: &Arc<Exchange>) {
        self.expected.send_replace(Some(Arc::clone(exchange)));
    }
}

async fn serve(socket: tokio::net::TcpStream, current: watch::Receiver<Option<Arc<Exchange>>>) -> Result<()> {
    socket.set_nodelay(true)?;
    let service = service_fn(move |request| answer(request, current.borrow().clone()));
    let builder = auto::Builder::new(TokioExecutor::new());
    builder.serve_connection(TokioIo::new(socket), service).await.map_err(anyhow::Error::from_boxed)
}

async fn answer(request: Request<Incoming>, exchange: Option<Arc<Exchange>>) -> Result<Response<Outgoing>> {
    let (head, body) = request.into_parts();
    let exchange = exchange.filter(|exchange| head.headers.get(ID_HEADER).is_some_and(|id| *id == exchange.id));
    let exchange = exchange.context("the request belongs to an exchange that is over")?;
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    let pseudo = [(":method", head.method.as_str()), (":path", path)];
    let end = record(&exchange.upstream, &pseudo, &head.headers, body).await;
    ensure!(end == End::Complete, "Envoy gave up the request");

    let reply = &exchange.reply;
    let mut response = Response::new(exchange.outgoing(&reply.body));
    *response.status_mut() = reply.headers.text(":status").context(":status")?.parse()?;
    *response.headers_mut() = header_map(&reply.body.framed(&reply.headers))?;
    Ok(response)
}
