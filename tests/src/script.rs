//! What the client and the upstream will send.

use std::iter;
use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use memchr::memmem;
use remit_host_harness::Headers;

#[derive(Clone, Debug)]
pub struct Request {
    /// With `:method`, `:path` and `:authority`. The authority is only a header: all traffic stays on loopback.
    pub headers: Headers,
    pub body: Body,
    pub(crate) worker: usize,
    pub(crate) peer: Option<String>,
}

/// The upstream's answer, which it starts once it has the whole request.
#[derive(Clone, Debug)]
pub struct Reply {
    /// With `:status`.
    pub headers: Headers,
    pub body: Body,
}

/// A body as it goes over the wire.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) steps: Vec<Step>,
    pub(crate) ending: Ending,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Chunk(Vec<u8>),
    /// Nothing more is sent until that side has this text.
    Gate(Side, String),
    Pause(Duration),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Side {
    Client,
    Upstream,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Ending {
    /// The length is declared, and the last chunk ends the message.
    Sized,
    /// The length is not declared, and an empty chunk ends the message.
    #[default]
    Chunked,
    Trailers(Headers),
    Reset,
}

impl Request {
    pub fn new(method: &str, path: &str, body: Body) -> Self {
        let headers = [(":method", method), (":path", path), (":authority", "upstream.test")];
        Self { headers: Headers::from_iter(headers), body, worker: 0, peer: None }
    }

    pub fn json(path: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::new("POST", path, Body::sized(body)).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    pub fn map_body(self, change: impl FnOnce(Body) -> Body) -> Self {
        Self { body: change(self.body), ..self }
    }

    pub fn on_worker(self, worker: usize) -> Self {
        Self { worker, ..self }
    }

    /// Presents a valid client certificate for this SPIFFE id, to a proxy set up with mutual TLS.
    pub fn certified_as(self, spiffe_id: &str) -> Self {
        Self { peer: Some(spiffe_id.to_owned()), ..self }
    }
}

impl Reply {
    pub fn new(status: u16, body: Body) -> Self {
        Self { headers: Headers::from_iter([(":status", status.to_string())]), body }
    }

    pub fn json(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::new(status, Body::sized(body)).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    pub fn map_body(self, change: impl FnOnce(Body) -> Body) -> Self {
        Self { body: change(self.body), ..self }
    }
}

impl Body {
    /// One piece under a `content-length`.
    pub fn sized(bytes: impl Into<Vec<u8>>) -> Self {
        let chunk = Some(bytes.into()).filter(|bytes| !bytes.is_empty());
        Self { ending: Ending::Sized, ..Self::chunked(chunk) }
    }

    pub fn chunked(chunks: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        let steps = chunks.into_iter().map(|chunk| Step::Chunk(chunk.into())).collect();
        Self { steps, ending: Ending::Chunked }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.chunks().collect::<Vec<_>>().concat()
    }

    /// The same bytes in chunks of these sizes, in turn.
    pub fn split(self, sizes: &[usize]) -> Self {
        let bytes = self.bytes();
        let mut rest = bytes.as_slice();
        let chunks = sizes.iter().cycle().map_while(|size| rest.split_off(..rest.len().clamp(1, *size)));
        Self { ending: self.ending, ..Self::chunked(chunks) }
    }

    /// Stops after the chunk that holds `text` until the client has received that text.
    pub fn wait_until_client_has(mut self, text: &str) -> Self {
        self.steps.insert(self.after(text), Step::Gate(Side::Client, text.to_owned()));
        self
    }

    /// Stops a request after the chunk that holds `text` until the upstream has received that text.
    pub fn wait_until_upstream_has(mut self, text: &str) -> Self {
        self.steps.insert(self.after(text), Step::Gate(Side::Upstream, text.to_owned()));
        self
    }

    /// Pauses after each step. The harness moves its clock; on Envoy the time really passes.
    pub fn paced(self, pause: Duration) -> Self {
        Self { steps: self.steps.into_iter().flat_map(|step| [step, Step::Pause(pause)]).collect(), ..self }
    }

    /// Ends the message, properly as far as HTTP goes, right after `text`.
    pub fn cut_after(mut self, text: &str) -> Self {
        self.steps.truncate(self.after(text));
        if let Some(Step::Chunk(chunk)) = self.steps.last_mut()
            && let Some(end) = end_of(text, chunk)
        {
            chunk.truncate(end);
        }
        self
    }

    /// Ends with trailers. Envoy drops them on HTTP/1.1.
    pub fn then_trailers(self, name: &str, value: &str) -> Self {
        Self { ending: Ending::Trailers(Headers::from_iter([(name, value)])), ..self }
    }

    /// Breaks the connection where the message would have ended.
    pub fn then_reset(self) -> Self {
        Self { ending: Ending::Reset, ..self }
    }

    /// `headers`, with the `content-length` that this body calls for.
    pub(crate) fn framed(&self, headers: &Headers) -> Headers {
        let mut headers = headers.clone();
        if matches!(self.ending, Ending::Sized) {
            headers.set("content-length", self.chunks().map(<[u8]>::len).sum::<usize>().to_string());
        }
        headers
    }

    /// Whether the headers end the message.
    pub(crate) fn is_absent(&self) -> bool {
        self.steps.is_empty() && matches!(self.ending, Ending::Sized)
    }

    fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        self.steps.iter().filter_map(|step| match step {
            Step::Chunk(chunk) => Some(chunk.as_slice()),
            Step::Gate(..) | Step::Pause(_) => None,
        })
    }

    fn after(&self, text: &str) -> usize {
        let holds = |step: &Step| matches!(step, Step::Chunk(chunk) if contains(chunk, text));
        let at = iter::zip(1.., &self.steps).find_map(|(at, step)| holds(step).then_some(at));
        assert!(at.is_some(), "no chunk of the script holds {text:?}");
        at.unwrap_or_default()
    }
}

pub(crate) fn contains(bytes: &[u8], text: &str) -> bool {
    end_of(text, bytes).is_some()
}

/// Where `text` first ends, as it is or inside base64, which is how InvokeModel streams carry it.
fn end_of(text: &str, bytes: &[u8]) -> Option<usize> {
    // At each alignment, the digits that depend on no neighbouring byte.
    let encoded = (0..3).filter_map(|offset: usize| {
        let digits = BASE64_STANDARD_NO_PAD.encode(" ".repeat(offset) + text);
        digits.get((offset * 4).div_ceil(3)..(offset + text.len()) * 4 / 3).map(String::from)
    });
    let spellings = iter::once(text.to_owned()).chain(encoded);
    spellings.filter_map(|spelling| Some(memmem::find(bytes, spelling.as_bytes())? + spelling.len())).min()
}

/// The failure of a gate.
pub(crate) fn held_back(text: &str) -> anyhow::Error {
    anyhow::anyhow!("the proxy held back {text:?} while its sender waited for it to arrive")
}
