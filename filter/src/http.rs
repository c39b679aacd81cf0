//! One HTTP stream's callbacks.
//!
//! No body is ever paused. Envoy's buffer can be as small as 32 KiB, and writing a paused body past it crashes the
//! proxy, so held bytes are swallowed into the VM and written into a later chunk.

use std::rc::Rc;

use proxy_wasm::{
    hostcalls,
    traits::{Context, HttpContext},
    types::{Action, BufferType, MapType},
};
use remit_engine::Mode;
use remit_wire::{Answer, Budget, Exchange, Flow, Head, HeaderEdit};

use crate::{docket::Docket, root::Plugin};

thread_local! {
    /// Old and new configs share a worker's VM, and so its budget.
    static BUDGET: Budget = Budget::default();
}

pub struct Stream {
    plugin: Rc<Plugin>,
    /// `None` for traffic that is not read.
    guarded: Option<Box<Guarded>>,
}

struct Guarded {
    exchange: Exchange,
    docket: Docket,
    mode: Mode,
    /// The proxy's own answer comes back through these callbacks, and is not to be read.
    answered: bool,
}

impl Stream {
    pub fn new(plugin: Rc<Plugin>) -> Self {
        Self { plugin, guarded: None }
    }

    fn with(&mut self, step: impl FnOnce(&mut Guarded) -> Action) -> Action {
        self.guarded.as_deref_mut().map_or(Action::Continue, step)
    }
}

impl Context for Stream {}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _: usize, _: bool) -> Action {
        let headers = self.get_http_request_headers_bytes();
        let head = Head(&headers);
        if crate::canary::refuse(&self.plugin, head) {
            return Action::Pause;
        }
        let Some(exchange) = BUDGET.with(|budget| Exchange::open(&self.plugin.settings, budget, head)) else {
            return Action::Continue;
        };
        crate::metrics::count_exchange();
        let docket = Docket::new(&self.plugin, exchange.via(), head);
        let mode = self.plugin.policy.mode();
        let guarded = self.guarded.insert(Box::new(Guarded { exchange, docket, mode, answered: false }));
        let edits = guarded.exchange.request_head(head, &mut guarded.docket);
        guarded.edit_head(MapType::HttpRequestHeaders, edits)
    }

    fn on_http_request_body(&mut self, size: usize, end: bool) -> Action {
        self.with(|guarded| {
            if !guarded.exchange.reads_request_body() {
                return Action::Continue;
            }
            let chunk = read(BufferType::HttpRequestBody, size);
            let flow = guarded.exchange.request_body(chunk, end, &mut guarded.docket);
            let answer = write(BufferType::HttpRequestBody, size, flow, guarded.mode);
            guarded.answer(answer)
        })
    }

    fn on_http_request_trailers(&mut self, _: usize) -> Action {
        self.with(|guarded| {
            let answer = guarded.exchange.request_trailers(&mut guarded.docket);
            guarded.answer(answer)
        })
    }

    fn on_http_response_headers(&mut self, _: usize, _: bool) -> Action {
        self.with(|guarded| {
            if guarded.answered || !guarded.exchange.reads_reply_head() {
                return Action::Continue;
            }
            let headers = hostcalls::get_map_bytes(MapType::HttpResponseHeaders).unwrap_or_default();
            let edits = guarded.exchange.reply_head(Head(&headers), &mut guarded.docket);
            guarded.edit_head(MapType::HttpResponseHeaders, edits)
        })
    }

    fn on_http_response_body(&mut self, size: usize, end: bool) -> Action {
        self.with(|guarded| {
            if guarded.exchange.reads_reply_body() {
                let chunk = read(BufferType::HttpResponseBody, size);
                let flow = guarded.exchange.reply_body(&chunk, end, &mut guarded.docket);
                write(BufferType::HttpResponseBody, size, flow, guarded.mode);
            }
            Action::Continue
        })
    }

    fn on_log(&mut self) {
        if let Some(mut guarded) = self.guarded.take() {
            guarded.exchange.abandon(&mut guarded.docket);
            guarded.docket.publish();
        }
    }
}

impl Guarded {
    fn edit_head(&mut self, map: MapType, edits: Result<Vec<HeaderEdit>, Answer>) -> Action {
        let edits = match edits {
            Ok(edits) => edits,
            Err(answer) => return self.answer(Some(answer)),
        };
        // Observing leaves bodies, and so what describes them, alone; it still asks for a reply that it can read.
        for (name, value) in edits.into_iter().filter(|edit| self.mode == Mode::Enforce || edit.0 == "accept-encoding")
        {
            let _ = hostcalls::set_map_value(map, name, value);
        }
        Action::Continue
    }

    fn answer(&mut self, answer: Option<Answer>) -> Action {
        if let Some(Answer { status, body }) = answer.filter(|_| self.mode == Mode::Enforce && !self.answered) {
            self.answered = true;
            let headers = vec![("content-type", "application/json")];
            let _ = hostcalls::send_http_response(status.into(), headers, Some(body.as_bytes()));
        }
        if self.answered { Action::Pause } else { Action::Continue }
    }
}

fn read(buffer: BufferType, size: usize) -> Vec<u8> {
    (size > 0).then(|| hostcalls::get_buffer(buffer, 0, size).ok()?).flatten().unwrap_or_default()
}

/// The SDK traps on any status but success, which closes the stream, so a failed write cannot leak the old bytes.
fn write(buffer: BufferType, size: usize, flow: Flow, mode: Mode) -> Option<Answer> {
    let (bytes, answer) = match flow {
        Flow::Replace(bytes) if mode == Mode::Enforce => (bytes, None),
        Flow::Answer(answer) if mode == Mode::Enforce => (Vec::new().into(), Some(answer)),
        _ => return None,
    };
    if size > 0 || !bytes.is_empty() {
        let _ = hostcalls::set_buffer(buffer, 0, size, &bytes);
    }
    answer
}
