//! The agent's side.

use std::net;
use std::sync::Arc;

use anyhow::{Context, Result};
use hyper::client::conn::{http1, http2};
use hyper::header::HOST;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::body::{Exchange, ID_HEADER, header_map, record};
use super::pki::SERVER_NAME;
use crate::{End, Protocol, Request};

/// Sends the request and records the reply in `exchange`.
pub(super) async fn send(
    socket: net::TcpStream,
    tls: Option<TlsConnector>,
    protocol: Protocol,
    request: &Request,
    exchange: &Arc<Exchange>,
) -> Result<()> {
    socket.set_nonblocking(true)?;
    socket.set_nodelay(true)?;
    let socket = TcpStream::from_std(socket)?;
    match tls {
        Some(tls) => converse(tls.connect(SERVER_NAME.try_into()?, socket).await?, protocol, request, exchange).await,
        None => converse(socket, protocol, request, exchange).await,
    }
}

async fn converse(
    socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    protocol: Protocol,
    request: &Request,
    exchange: &Arc<Exchange>,
) -> Result<()> {
    let pseudo = |name| request.headers.text(name).context(name);
    let (authority, path) = (pseudo(":authority")?, pseudo(":path")?);
    let mut message = hyper::Request::new(exchange.outgoing(&request.body));
    *message.method_mut() = pseudo(":method")?.parse()?;
    *message.headers_mut() = header_map(&request.body.framed(&request.headers))?;
    message.headers_mut().insert(ID_HEADER, exchange.id.parse()?);
    let reply = match protocol {
        Protocol::Http1 => {
            *message.uri_mut() = path.parse()?;
            message.headers_mut().insert(HOST, authority.parse()?);
            let (mut sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
            tokio::spawn(connection);
            sender.send_request(message).await
        }
        Protocol::Http2 => {
            *message.uri_mut() = format!("http://{authority}{path}").parse()?;
            let (mut sender, connection) = http2::handshake(TokioExecutor::new(), TokioIo::new(socket)).await?;
            tokio::spawn(connection);
            sender.send_request(message).await
        }
    };
    match reply.map(hyper::Response::into_parts) {
        Ok((head, body)) => {
            record(&exchange.client, &[(":status", head.status.as_str())], &head.headers, body).await;
        }
        Err(_reset) => exchange.client.send_modify(|client| client.end = End::Reset),
    }
    Ok(())
}
