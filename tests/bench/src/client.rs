//! An HTTP/2 client, for what needs control over chunks or many streams at once.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use axum::{body::Bytes, http::Request};
use h2::{
    RecvStream, SendStream,
    client::{ResponseFuture, SendRequest},
};
use tokio::{net::TcpStream, runtime::Builder, time::timeout};

use crate::traffic::Traffic;

const PATIENCE: Duration = Duration::from_secs(60);
const WINDOW: u32 = 1 << 30;

pub struct Http2(SendRequest<Bytes>);

impl Http2 {
    /// Does `work` on a connection of its own.
    pub fn with<T>(address: SocketAddr, work: impl AsyncFnOnce(Self) -> Result<T>) -> Result<T> {
        Builder::new_current_thread().enable_all().build()?.block_on(async {
            let socket = TcpStream::connect(address).await?;
            socket.set_nodelay(true)?;
            let mut builder = h2::client::Builder::new();
            builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
            let (sender, connection) = builder.handshake(socket).await?;
            tokio::spawn(connection);
            timeout(PATIENCE, work(Self(sender))).await.context("the proxy took too long")?
        })
    }

    /// Sends the request in frames of at most `chunk` bytes, with no Content-Length. `end` closes its stream.
    pub async fn send(&self, traffic: &Traffic, chunk: usize, end: bool) -> Result<Sent> {
        let head = Request::post(format!("http://bench{}", traffic.path));
        let head = traffic.headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
        let (reply, mut body) = self.0.clone().ready().await?.send_request(head.body(())?, false)?;
        let mut rest = traffic.request.clone();
        while !rest.is_empty() {
            let frame = rest.split_to(chunk.min(rest.len()));
            body.send_data(frame, end && rest.is_empty())?;
        }
        Ok(Sent { reply, _body: body })
    }
}

pub struct Sent {
    pub reply: ResponseFuture,
    _body: SendStream<Bytes>,
}

impl Sent {
    pub async fn read(&mut self) -> Result<Vec<u8>> {
        read_up_to(&mut (&mut self.reply).await?.into_body(), usize::MAX).await
    }
}

/// Reads until the body ends or `enough` bytes have come.
pub async fn read_up_to(body: &mut RecvStream, enough: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < enough
        && !body.is_end_stream()
        && let Some(chunk) = body.data().await
    {
        bytes.extend_from_slice(&chunk?);
    }
    Ok(bytes)
}
