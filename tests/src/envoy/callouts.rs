//! Serves the scripted console to Envoy.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::TcpListener;

use crate::console::Console;

/// How often a waiting callout looks at the script again.
const GLANCE: Duration = Duration::from_millis(50);

/// The server ends with its runtime.
pub(super) async fn serve(console: Console) -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let console = console.clone();
            let service = service_fn(move |request| answer(console.clone(), request));
            tokio::spawn(async {
                auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(socket), service).await
            });
        }
    });
    Ok(address)
}

async fn answer(console: Console, request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let secret =
        head.headers.get("authorization").or(head.headers.get("x-api-key")).map_or(Ok(""), |it| it.to_str())?;
    let (body, start, mut waited) = (body.collect().await?.to_bytes(), Instant::now(), None);
    loop {
        if let Some((status, body)) = console.answer(head.uri.path(), secret, &body, waited)? {
            return Ok(Response::builder().status(status).body(body.into())?);
        }
        tokio::time::sleep(GLANCE).await;
        waited = Some(start.elapsed().as_secs());
    }
}
