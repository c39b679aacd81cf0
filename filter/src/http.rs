//! One HTTP stream's callbacks.
//!
//! Envoy's buffer can be as small as 32 KiB, and writing a paused body past it crashes the proxy, so held bytes are
//! swallowed into the VM and written into a later chunk. A body is paused only at its end, while a call waits, and then
//! behind a placeholder that what replaces it never outgrows.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use proxy_wasm::{
    hostcalls,
    traits::{Context, HttpContext},
    types::{Action, BufferType, MapType},
};
use remit_engine::Mode;
use remit_wire::{Answer, Budget, Exchange, Flow, Head, HeaderEdit, Side};

use crate::{docket::Docket, read, root::Plugin};

thread_local! {
    /// Old and new configs share a worker's VM, and so its budget.
    static BUDGET: Budget = Budget::default();
    /// The streams whose bodies have been paused, by context id.
    static PAUSED: RefCell<HashMap<u32, Rc<RefCell<Guarded>>>> = RefCell::default();
}

pub struct Stream {
    id: u32,
    plugin: Rc<Plugin>,
    /// `None` for traffic that is not read.
    guarded: Option<Rc<RefCell<Guarded>>>,
    has_paused: bool,
}

struct Guarded {
    exchange: Exchange,
    docket: Docket,
    mode: Mode,
    /// The proxy's own answer comes back through these callbacks, and is not to be read.
    answered: bool,
    /// The size of the placeholder, while a body is paused.
    placeholder: Option<usize>,
}

impl Stream {
    pub fn new(id: u32, plugin: Rc<Plugin>) -> Self {
        Self { id, plugin, guarded: None, has_paused: false }
    }

    fn with(&mut self, step: impl FnOnce(&mut Guarded) -> Action) -> Action {
        let Some(shared) = &self.guarded else { return Action::Continue };
        let Ok(mut guarded) = shared.try_borrow_mut() else { return Action::Pause };
        let action = step(&mut guarded);
        if guarded.placeholder.is_some() {
            self.has_paused = true;
            PAUSED.with_borrow_mut(|paused| paused.insert(self.id, Rc::clone(shared)));
        }
        action
    }
}

/// Goes on with a stream's paused body, if it has one. It leaves that stream as the effective context.
pub fn wake(id: u32) {
    let Some(shared) = PAUSED.with_borrow(|paused| paused.get(&id).cloned()) else { return };
    let (Ok(mut guarded), Ok(())) = (shared.try_borrow_mut(), hostcalls::set_effective_context(id)) else { return };
    let Guarded { exchange, docket, mode, placeholder, .. } = &mut *guarded;
    let Some((size, (side, flow))) = placeholder.zip(exchange.resume(docket)) else { return };
    if matches!(flow, Flow::Hold(_)) {
        return;
    }
    *placeholder = None;
    let written = write(side, size, flow, *mode);
    if guarded.after(written) == Action::Continue {
        let _ =
            if side == Side::Request { hostcalls::resume_http_request() } else { hostcalls::resume_http_response() };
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
        let docket = Docket::new(&self.plugin, self.id, exchange.via(), head);
        let mode = self.plugin.policy.mode();
        self.guarded =
            Some(Rc::new(RefCell::new(Guarded { exchange, docket, mode, answered: false, placeholder: None })));
        self.with(|guarded| {
            let edits = guarded.exchange.request_head(head, &mut guarded.docket);
            guarded.edit_head(MapType::HttpRequestHeaders, edits)
        })
    }

    fn on_http_request_body(&mut self, size: usize, end: bool) -> Action {
        self.with(|guarded| {
            if !guarded.exchange.reads_request_body() {
                return Action::Continue;
            }
            let chunk = read(BufferType::HttpRequestBody, size);
            let flow = guarded.exchange.request_body(chunk, end, &mut guarded.docket);
            let written = write(Side::Request, size, flow, guarded.mode);
            guarded.after(written)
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
            if guarded.answered || !guarded.exchange.reads_reply_body() {
                return Action::Continue;
            }
            let chunk = read(BufferType::HttpResponseBody, size);
            let flow = guarded.exchange.reply_body(&chunk, end, &mut guarded.docket);
            guarded.after(write(Side::Reply, size, flow, guarded.mode))
        })
    }

    fn on_log(&mut self) {
        self.with(|guarded| {
            guarded.exchange.abandon(&mut guarded.docket);
            guarded.docket.close();
            Action::Continue
        });
        self.guarded = None;
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.has_paused {
            PAUSED.with_borrow_mut(|paused| paused.remove(&self.id));
        }
    }
}

/// What is left to do once a chunk has been written.
enum Written {
    Done,
    Answer(Answer),
    Placeholder(usize),
}

impl Guarded {
    fn after(&mut self, written: Written) -> Action {
        match written {
            Written::Done => self.answer(None),
            Written::Answer(answer) => self.answer(Some(answer)),
            Written::Placeholder(size) => {
                self.placeholder = Some(size);
                Action::Pause
            }
        }
    }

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

/// The SDK traps on any status but success, which closes the stream, so a failed write cannot leak the old bytes.
fn write(side: Side, size: usize, flow: Flow, mode: Mode) -> Written {
    let (bytes, written) = match flow {
        _ if mode == Mode::Observe => return Written::Done,
        Flow::Unchanged => return Written::Done,
        Flow::Replace(bytes) => (bytes, Written::Done),
        Flow::Answer(answer) => (Vec::new().into(), Written::Answer(answer)),
        Flow::Hold(room) => (vec![b' '; room].into(), Written::Placeholder(room)),
    };
    let buffer = if side == Side::Request { BufferType::HttpRequestBody } else { BufferType::HttpResponseBody };
    if size > 0 || !bytes.is_empty() {
        let _ = hostcalls::set_buffer(buffer, 0, size, &bytes);
    }
    written
}
