//! The providers and the MCP server, which answer as the case in the request's header says.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use http_body_util::BodyExt;
use http_body_util::channel::{Channel, Sender};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use remit_tests::agent;
use tokio::net::TcpListener;

use crate::case::{APPROVE, Case, Mishap};
use crate::stage::World;

pub const CASE_HEADER: &str = "x-case";
const CHUNKS: usize = 8;

pub async fn serve(listener: TcpListener, world: Arc<World>) -> Result<()> {
    loop {
        let (socket, world) = (listener.accept().await?.0, Arc::clone(&world));
        socket.set_nodelay(true)?;
        let service = service_fn(move |request| answer(request, Arc::clone(&world)));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn answer(request: Request<Incoming>, world: Arc<World>) -> Result<Response<Channel<Bytes, io::Error>>> {
    let case: Case = serde_json::from_slice(request.headers().get(CASE_HEADER).context("no case")?.as_bytes())?;
    // Even part of a refused request counts as a leak.
    let (mut body, mut got) = (request.into_body(), String::new());
    while let Some(frame) = body.frame().await {
        got += &String::from_utf8_lossy(&frame?.into_data().unwrap_or_default());
        if got.contains(agent::MARK) || got.contains(APPROVE) && !world.human.has_approved(case.number) {
            world.tally.note(Err(anyhow!("{case:?} leaked to the server: {got:.500}")));
        }
    }
    let (reply, (sender, channel)) = (case.reply(), Channel::new(1));
    tokio::spawn(send(case, reply.body.bytes(), sender));
    Ok(Response::builder()
        .header("content-type", reply.headers.value("content-type").context("no type")?)
        .body(channel)?)
}

/// Sends the body in pieces that are cut anywhere, spread over the case's life.
async fn send(case: Case, mut body: Vec<u8>, mut sender: Sender<Bytes, io::Error>) -> Result<()> {
    let mut random = case.random();
    let at = random.usize(..body.len());
    match case.mishap {
        Mishap::UpstreamReset | Mishap::CutReply => body.truncate(at),
        // None of these can stand in a string, where it would only rename something.
        Mishap::SpoiltReply => body[at] = b"\"\n\0\xff"[random.usize(..4)],
        _ => {}
    }
    let mut body = Bytes::from(body);
    for left in (1..=CHUNKS).rev() {
        tokio::time::sleep(case.life / CHUNKS as u32).await;
        let size = if left == 1 { body.len() } else { random.usize(..=2 * body.len() / left) };
        sender.send_data(body.split_to(size)).await?;
    }
    if case.mishap == Mishap::UpstreamReset {
        tokio::task::yield_now().await;
        sender.abort(io::ErrorKind::ConnectionReset.into());
    }
    Ok(())
}
