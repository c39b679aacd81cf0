//! The server behind every proxy. It plays whichever traffic it was last given.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use remit_demo::upstream::Upstream;

use crate::traffic::{Pace, Traffic};

/// Long enough for Envoy to deal with an event before the next one comes.
const GAP: Duration = Duration::from_micros(100);

pub struct Player {
    server: Upstream,
    traffic: Arc<Mutex<Traffic>>,
}

impl Player {
    pub fn start() -> io::Result<Self> {
        let traffic = Arc::new(Mutex::new(Traffic::default()));
        let current = Arc::clone(&traffic);
        let handler = move |received: Bytes| async move {
            reply(current.lock().unwrap_or_else(PoisonError::into_inner).clone(), &received)
        };
        Ok(Self { server: Upstream::serve(Router::new().fallback(handler))?, traffic })
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    pub fn play(&self, traffic: &Traffic) {
        *self.traffic.lock().unwrap_or_else(PoisonError::into_inner) = traffic.clone();
    }
}

fn reply(traffic: Traffic, received: &Bytes) -> Response {
    let Traffic { request, reply, reply_type, events, pace, may_be_rewritten, .. } = traffic;
    if *received != request && !may_be_rewritten {
        return (StatusCode::BAD_REQUEST, "the request was changed").into_response();
    }
    let chunks = match pace {
        Pace::AtOnce | Pace::RequestByByte => stream::iter([reply]).boxed(),
        Pace::ReplyByByte => stream::iter((0..reply.len()).map(move |at| reply.slice(at..=at))).boxed(),
        Pace::Endless => stream::iter([reply]).chain(stream::pending()).boxed(),
        Pace::ByEvent => {
            let paced = async |event| {
                // Yielding flushes the event before. Tokio's timer cannot wait less than a millisecond.
                tokio::task::yield_now().await;
                thread::sleep(GAP);
                event
            };
            stream::iter(events.to_vec()).then(paced).boxed()
        }
    };
    ([(CONTENT_TYPE, reply_type)], Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
}
