//! The agents' side. Each exchange has a connection of its own, HTTP/1.1 and HTTP/2 in turn.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http_body_util::{BodyExt, Full};
use hyper::HeaderMap;
use hyper::body::Bytes;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use remit_tests::{End, Seen};
use tokio::{net::TcpStream, task::JoinSet, time::timeout};

use crate::case::{Case, Mishap};
use crate::stage::World;
use crate::upstream::CASE_HEADER;

/// Beyond the upstream's own time and any wait for a human.
const PATIENCE: Duration = Duration::from_secs(90);

/// Plays a case and checks it.
pub async fn play(world: &World, case: &Case) -> Result<String> {
    let before = world.human.outages();
    let seen = see(world, case).await.with_context(|| format!("{case:?}"))?;
    let may_refuse = before % 2 == 1 || before != world.human.outages();
    let outcome = case.check(&seen, world.human.has_approved(case.number), may_refuse);
    outcome.with_context(|| format!("{case:?} got {} {:.1500}", seen.status(), seen.client_text()))
}

pub async fn see(world: &World, case: &Case) -> Result<Seen> {
    let (mut seen, leaves) = (Seen::default(), case.mishap == Mishap::ClientReset);
    // Some leave while a call is held, after the upstream has finished.
    let limit = if leaves { case.life.mul_f64(1.3 * case.random().f64()) } else { case.life + PATIENCE };
    match timeout(limit, converse(world, case, &mut seen)).await {
        Ok(ended) => ended?,
        Err(_) if leaves => {}
        Err(_) => bail!("the exchange hung"),
    }
    Ok(seen)
}

async fn converse(world: &World, case: &Case, seen: &mut Seen) -> Result<()> {
    let (request, body) = case.request();
    let has_trailers = case.mishap == Mishap::Trailers;
    let is_http2 = case.number % 2 == 1 || has_trailers;
    let path = request.headers.text(":path").context(":path")?;
    let mut message = hyper::Request::post(if is_http2 { format!("http://upstream.test{path}") } else { path.into() })
        .header("host", "upstream.test")
        .header(CASE_HEADER, serde_json::to_string(case)?);
    for (name, value) in request.headers.iter().filter(|(name, _)| !name.starts_with(':')) {
        message = message.header(name, value);
    }
    let trailers = has_trailers.then(|| Ok::<_, Infallible>(HeaderMap::from_iter([(hyper::header::ETAG, 1.into())])));
    let message = message.body(Full::new(Bytes::from(body)).with_trailers(std::future::ready(trailers)))?;

    let socket = TokioIo::new(TcpStream::connect(world.proxy).await?);
    // Dropping it breaks the connection.
    let mut connection = JoinSet::new();
    let reply = if is_http2 {
        let (mut sender, driver) = http2::handshake(TokioExecutor::new(), socket).await?;
        connection.spawn(driver);
        sender.send_request(message).await
    } else {
        let (mut sender, driver) = http1::handshake(socket).await?;
        connection.spawn(driver);
        sender.send_request(message).await
    };
    seen.client.end = End::Reset;
    let Ok(mut reply) = reply else { return Ok(()) };
    seen.client.headers.set(":status", reply.status().as_str());
    while let Some(frame) = reply.frame().await {
        let Ok(frame) = frame else { return Ok(()) };
        seen.client.body.extend(frame.data_ref().into_iter().flatten());
    }
    seen.client.end = End::Complete;
    Ok(())
}
