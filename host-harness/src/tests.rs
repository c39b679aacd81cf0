//! The harness against small guests, one rule of Envoy's at a time.

mod bodies;
mod replies;
mod runtime;

use std::time::Duration;

use crate::Direction::{Request, Response};
use crate::{Direction, Fault, Frame, Headers, Message, Plugin, Properties, Proxy, Settings, StreamId};

const LIMIT: usize = 8;
const SECOND: Duration = Duration::from_secs(1);

/// The name and parameter count of each callback that a guest may give a body, and whether it answers.
const CALLBACKS: [(&str, usize, bool); 9] = [
    ("configure", 2, true),
    ("request_headers", 3, true),
    ("request_body", 3, true),
    ("request_trailers", 2, true),
    ("response_headers", 3, true),
    ("response_body", 3, true),
    ("http_call_response", 5, false),
    ("tick", 1, false),
    ("log", 1, false),
];

/// Starts a guest made of `guest.wat` and these callback bodies. Its root context is 1 and its first stream 2.
fn try_start(callbacks: &[(&str, &str)]) -> Result<Proxy, Fault> {
    let mut text = format!("(module {}", include_str!("tests/guest.wat"));
    for (name, body) in callbacks {
        let (_, count, answers) = CALLBACKS.iter().find(|(known, ..)| known == name).unwrap();
        let (params, result) = ("i32 ".repeat(*count), if *answers { "(result i32)" } else { "" });
        text += &format!("(func (export \"proxy_on_{name}\") (param {params}) {result} {body})");
    }
    let mut settings = Settings { workers: 2, buffer_limit: LIMIT, now: SECOND, ..Settings::default() };
    settings.clusters.push("abc".into());
    settings.properties.set(&["a"], "node");
    Proxy::start(&compile(&(text + ")"))?, settings, b"config")
}

fn start(callbacks: &[(&str, &str)]) -> Proxy {
    try_start(callbacks).unwrap()
}

fn compile(text: &str) -> Result<Plugin, Fault> {
    Plugin::compile(&wat::parse_str(text).unwrap(), tempfile::tempdir().unwrap().path())
}

/// One stream through a guest.
struct Exchange {
    proxy: Proxy,
    stream: StreamId,
}

impl Exchange {
    /// The request's headers have been sent.
    fn begin(callbacks: &[(&str, &str)]) -> Self {
        let mut proxy = start(callbacks);
        let stream = request(&mut proxy, 0).unwrap();
        Self { proxy, stream }
    }

    fn send(&mut self, direction: Direction, frame: Frame) -> Result<(), Fault> {
        self.proxy.send(self.stream, direction, frame)
    }

    fn data(&mut self, direction: Direction, text: &str, end: bool) -> Result<(), Fault> {
        self.send(direction, Frame::Data { bytes: text.into(), end })
    }

    fn respond(&mut self, lines: &[(&str, &str)]) {
        let headers = lines.iter().copied().chain([(":status", "200")]).collect();
        self.send(Response, Frame::Headers { headers, end: false }).unwrap();
    }

    fn upstream(&mut self) -> &Message {
        self.proxy.delivered(self.stream, Request).unwrap()
    }

    fn client(&mut self) -> &Message {
        self.proxy.delivered(self.stream, Response).unwrap()
    }
}

fn request(proxy: &mut Proxy, worker: usize) -> Result<StreamId, Fault> {
    let stream = proxy.open(worker, Properties::default())?;
    let headers = Headers::from_iter([(":path", "/"), ("a", "first"), ("a", "second")]);
    proxy.send(stream, Request, Frame::Headers { headers, end: false })?;
    Ok(stream)
}

fn log(proxy: &Proxy) -> Vec<String> {
    proxy.log().into_iter().map(|line| line.text).collect()
}
