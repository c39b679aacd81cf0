//! Sending a scripted body and recording a received one, for the client and the upstream alike.

use std::io;
use std::sync::Arc;

use anyhow::Result;
use http_body_util::channel::{Channel, Sender};
use http_body_util::{BodyExt, Either, Empty};
use hyper::HeaderMap;
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderName, HeaderValue};
use remit_host_harness::{End, Headers, Message};
use tokio::sync::watch;

use crate::script::{Ending, Side, Step, contains, held_back};
use crate::{Body, Reply};

/// The header that tells one exchange from another, in the upstream and in the access log.
pub(super) const ID_HEADER: &str = "x-request-id";

pub(super) type Outgoing = Either<Empty<Bytes>, Channel<Bytes, io::Error>>;

/// One exchange in progress, and what each side has received.
pub(super) struct Exchange {
    pub id: String,
    pub reply: Reply,
    pub client: watch::Sender<Message>,
    pub upstream: watch::Sender<Message>,
    /// The text that a gate is waiting for.
    closed_gate: watch::Sender<Option<String>>,
}

impl Exchange {
    pub fn new(id: String, reply: Reply) -> Arc<Self> {
        let (client, upstream, closed_gate) = Default::default();
        Arc::new(Self { id, reply, client, upstream, closed_gate })
    }

    pub fn check_gates(&self) -> Result<()> {
        self.closed_gate.borrow().as_deref().map_or(Ok(()), |text| Err(held_back(text)))
    }

    pub fn outgoing(self: &Arc<Self>, body: &Body) -> Outgoing {
        if body.is_absent() {
            return Either::Left(Empty::new());
        }
        let (sender, channel) = Channel::new(1);
        // Sending fails once Envoy stops listening, which the receiving side shows.
        tokio::spawn(Arc::clone(self).play(body.clone(), sender));
        Either::Right(channel)
    }

    async fn play(self: Arc<Self>, body: Body, mut sender: Sender<Bytes, io::Error>) -> Result<()> {
        for step in body.steps {
            match step {
                Step::Chunk(chunk) => sender.send_data(chunk.into()).await?,
                Step::Pause(pause) => tokio::time::sleep(pause).await,
                Step::Gate(side, text) => {
                    let receiver = match side {
                        Side::Client => &self.client,
                        Side::Upstream => &self.upstream,
                    };
                    self.closed_gate.send_replace(Some(text.clone()));
                    receiver.subscribe().wait_for(|message| contains(&message.body, &text)).await?;
                    self.closed_gate.send_replace(None);
                }
            }
        }
        match body.ending {
            Ending::Sized | Ending::Chunked => {}
            Ending::Trailers(trailers) => sender.send_trailers(header_map(&trailers)?).await?,
            Ending::Reset => sender.abort(io::ErrorKind::ConnectionReset.into()),
        }
        Ok(())
    }
}

/// Copies a message into `into` as it arrives.
pub(super) async fn record(
    into: &watch::Sender<Message>,
    pseudo: &[(&str, &str)],
    headers: &HeaderMap,
    mut body: Incoming,
) -> End {
    let pseudo = pseudo.iter().map(|(name, value)| (*name, value.as_bytes()));
    let lines = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    into.send_modify(|message| message.headers = pseudo.chain(lines).collect());
    let end = loop {
        match body.frame().await {
            None => break End::Complete,
            Some(Err(_)) => break End::Reset,
            Some(Ok(frame)) => into.send_modify(|message| {
                message.body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
                message.trailers = frame.trailers_ref().into_iter().flatten().collect();
            }),
        }
    };
    into.send_modify(|message| message.end = end);
    end
}

/// The lines that are not pseudo-headers.
pub(super) fn header_map(headers: &Headers) -> Result<HeaderMap> {
    let lines = headers.iter().filter(|(name, _)| !name.starts_with(':'));
    lines.map(|(name, value)| Ok((HeaderName::try_from(name)?, HeaderValue::from_bytes(value)?))).collect()
}
