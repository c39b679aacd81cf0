//! What Envoy keeps for one HTTP exchange.

use std::collections::BTreeMap;

use crate::{Direction, End, Fault, Frame, Headers, Message, Properties};

#[derive(Default)]
pub(crate) struct Stream {
    pub root: u32,
    pub properties: Properties,
    pub filter_state: BTreeMap<String, Vec<u8>>,
    /// Once set, neither peer is heard any more.
    pub replied_locally: bool,
    /// In `proxy_on_log`, where headers that have left can be read again.
    pub logging: bool,
    pub request: Flow,
    pub response: Flow,
}

impl Stream {
    pub fn flow(&mut self, direction: Direction) -> &mut Flow {
        match direction {
            Direction::Request => &mut self.request,
            Direction::Response => &mut self.response,
        }
    }

    pub fn reset(&mut self) {
        self.request.reset();
        self.response.reset();
    }
}

/// One direction of a stream. The module can reach a part only while it is `Some`: from its arrival to its release.
#[derive(Default)]
pub(crate) struct Flow {
    pub headers: Option<Headers>,
    pub body: Option<Vec<u8>>,
    pub trailers: Option<Headers>,
    pub state: State,
    /// The last frame has been shown to the module.
    pub ended: bool,
    pub delivered: Message,
}

#[derive(Default)]
pub(crate) enum State {
    #[default]
    Flowing,
    /// Paused at the headers: later frames wait here, unseen by the module.
    Stopped(Vec<Frame>),
    /// Paused at the body or the trailers: the body lies in Envoy's own, limited buffer.
    Buffering,
    /// Resumed from `Buffering` before the end, with no frame since.
    Resumed,
}

impl Flow {
    /// Sends on all that is held.
    pub fn release(&mut self, direction: Direction) -> Result<(), Fault> {
        self.state = State::Flowing;
        let delivered = &mut self.delivered;
        if let Some(headers) = self.headers.take() {
            delivered.headers = headers;
        }
        delivered.body.extend(self.body.take().unwrap_or_default());
        delivered.trailers = self.trailers.take().unwrap_or_default();
        if !self.ended {
            return Ok(());
        }
        delivered.end = End::Complete;
        let actual = delivered.body.len();
        match delivered.headers.text("content-length") {
            Some(declared) if declared.parse() != Ok(actual) => {
                Err(Fault::ContentLength { direction, declared: declared.to_owned(), actual })
            }
            _ => Ok(()),
        }
    }

    pub fn reset(&mut self) {
        if self.is_open() {
            self.delivered.end = End::Reset;
        }
    }

    pub fn is_open(&self) -> bool {
        self.delivered.end == End::Open
    }

    pub fn body_size(&self) -> usize {
        self.body.as_ref().map_or(0, Vec::len)
    }
}
