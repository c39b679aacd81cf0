//! Envoy's filter manager for one worker: which callback runs when, and what its answer does to the stream.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;
use std::time::Duration;

use crate::process::Process;
use crate::stream::{Flow, State, Stream};
use crate::vm::{Deferred, Root, Vm};
use crate::{Callout, Direction, End, Fault, Frame, Headers, Message, Plugin, Properties};

const CONTINUE: u32 = 0;

/// Headers that Envoy also offers as properties, for the whole life of the stream.
const HEADER_PROPERTIES: [(&str, [&str; 2]); 3] =
    [(":authority", ["request", "host"]), (":method", ["request", "method"]), (":path", ["request", "path"])];

pub(crate) struct Worker {
    vm: Vm,
    /// The parent of new streams.
    root: u32,
    last_context: u32,
}

impl Worker {
    pub fn start(plugin: &Plugin, process: &Rc<RefCell<Process>>, index: usize) -> Result<Self, Fault> {
        let mut vm = Vm::new(plugin, process, index)?;
        if vm.call::<(), ()>("_initialize", 0, ())?.is_none() {
            vm.call::<(), ()>("_start", 0, ())?;
        }
        Ok(Self { vm, root: 0, last_context: 0 })
    }

    pub fn configure(&mut self, config: &[u8]) -> Result<(), Fault> {
        let logged = self.vm.host().process.borrow().log.len();
        self.last_context += 1;
        let root = self.last_context;
        self.vm.host_mut().roots.insert(root, Root { config: config.to_vec(), ..Root::default() });
        self.vm.call::<_, ()>("proxy_on_context_create", root, (root, 0))?;
        for (callback, size) in [("proxy_on_vm_start", 0), ("proxy_on_configure", config.len())] {
            if self.vm.call(callback, root, (root, size as u32))? == Some(0) {
                let log = &self.vm.host().process.borrow().log;
                let lines: Vec<_> = log.iter().skip(logged).map(|line| line.text.as_str()).collect();
                return Err(Fault::Rejected(lines.join("\n")));
            }
        }
        self.root = root;
        Ok(())
    }

    pub fn open(&mut self, properties: Properties) -> Result<u32, Fault> {
        self.last_context += 1;
        let (id, root) = (self.last_context, self.root);
        self.vm.host_mut().streams.insert(id, Stream { root, properties, ..Stream::default() });
        self.vm.call::<_, ()>("proxy_on_context_create", id, (id, root))?;
        Ok(id)
    }

    pub fn receive(&mut self, id: u32, direction: Direction, frame: Frame) -> Result<(), Fault> {
        if self.stream(id)?.replied_locally {
            return Ok(());
        }
        if self.vm.host().failed {
            return self.reply(id, status_only("503"));
        }
        self.filter(id, direction, frame)
    }

    pub fn close(&mut self, id: u32) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
        self.stream(id)?.logging = true;
        self.vm.call::<_, ()>("proxy_on_log", id, id)?;
        let filter_state = self.stream(id)?.filter_state.clone();
        self.vm.call::<_, u32>("proxy_on_done", id, id)?;
        self.vm.call::<_, ()>("proxy_on_delete", id, id)?;
        self.vm.host_mut().streams.remove(&id);
        self.run_deferred()?;
        Ok(filter_state)
    }

    pub fn answer(&mut self, callout: &Callout, reply: Message) -> Result<(), Fault> {
        let Callout { root, token, .. } = *callout;
        let sizes = [reply.headers.iter().len(), reply.body.len(), reply.trailers.iter().len()];
        let [headers, body, trailers] = sizes.map(|size| size as u32);
        self.vm.host_mut().callout_reply = Some(reply);
        self.vm.call::<_, ()>("proxy_on_http_call_response", root, (root, token, headers, body, trailers))?;
        self.vm.host_mut().callout_reply = None;
        self.run_deferred()
    }

    pub fn next_tick(&self) -> Option<Duration> {
        self.vm.host().roots.values().filter_map(|root| root.next_tick).min()
    }

    pub fn tick(&mut self, now: Duration) -> Result<(), Fault> {
        let mut due = Vec::new();
        for (id, root) in &mut self.vm.host_mut().roots {
            if root.next_tick == Some(now) {
                root.next_tick = Some(now + root.tick_period);
                due.push(*id);
            }
        }
        due.into_iter().try_for_each(|root| {
            self.vm.call::<_, ()>("proxy_on_tick", root, root)?;
            self.run_deferred()
        })
    }

    pub fn flow(&mut self, id: u32, direction: Direction) -> Result<&mut Flow, Fault> {
        Ok(self.stream(id)?.flow(direction))
    }

    fn stream(&mut self, id: u32) -> Result<&mut Stream, Fault> {
        self.vm.host_mut().streams.get_mut(&id).ok_or(Fault::Unknown("stream"))
    }

    fn filter(&mut self, id: u32, direction: Direction, frame: Frame) -> Result<(), Fault> {
        let flow = self.flow(id, direction)?;
        match (frame, flow.is_open(), &mut flow.state) {
            (Frame::Reset, ..) => self.stream(id)?.reset(),
            (_, false, _) => {}
            (frame, _, State::Stopped(waiting)) => waiting.push(frame),
            (Frame::Headers { headers, end }, ..) => self.on_headers(id, direction, headers, end)?,
            (Frame::Data { bytes, end }, ..) => self.on_data(id, direction, bytes, end)?,
            (Frame::Trailers(trailers), ..) => self.on_trailers(id, direction, trailers)?,
        }
        self.run_deferred()
    }

    fn on_headers(&mut self, id: u32, direction: Direction, headers: Headers, end: bool) -> Result<(), Fault> {
        let stream = self.stream(id)?;
        for (name, path) in HEADER_PROPERTIES {
            if let Some(value) = headers.value(name) {
                stream.properties.set(&path, value);
            }
        }
        let count = headers.iter().len() as u32;
        let flow = stream.flow(direction);
        (flow.headers, flow.ended) = (Some(headers), end);
        let callback = match direction {
            Direction::Request => "proxy_on_request_headers",
            Direction::Response => "proxy_on_response_headers",
        };
        let action = self.vm.call(callback, id, (id, count, u32::from(end)))?;
        self.settle(id, direction, action, State::Stopped(Vec::new()))
    }

    fn on_data(&mut self, id: u32, direction: Direction, bytes: Vec<u8>, end: bool) -> Result<(), Fault> {
        let flow = self.flow(id, direction)?;
        let resumed = matches!(flow.state, State::Resumed) && !bytes.is_empty();
        flow.body.get_or_insert_default().extend(bytes);
        flow.ended = end;
        let size = flow.body_size() as u32;
        let callback = match direction {
            Direction::Request => "proxy_on_request_body",
            Direction::Response => "proxy_on_response_body",
        };
        if !self.overflows(id, direction)? {
            let action = self.vm.call(callback, id, (id, size, u32::from(end)))?;
            if resumed && self.continues(id, action) {
                return Err(Fault::LostChunk);
            }
            self.settle(id, direction, action, State::Buffering)?;
        }
        if self.overflows(id, direction)? {
            let status = if direction == Direction::Request { "413" } else { "500" };
            self.vm.host_mut().deferred.push_back((id, Deferred::Reply(status_only(status))));
        }
        Ok(())
    }

    fn on_trailers(&mut self, id: u32, direction: Direction, trailers: Headers) -> Result<(), Fault> {
        let count = trailers.iter().len() as u32;
        let flow = self.flow(id, direction)?;
        (flow.trailers, flow.ended) = (Some(trailers), true);
        let callback = match direction {
            Direction::Request => "proxy_on_request_trailers",
            Direction::Response => "proxy_on_response_trailers",
        };
        let action = self.vm.call(callback, id, (id, count))?;
        self.settle(id, direction, action, State::Buffering)
    }

    fn overflows(&mut self, id: u32, direction: Direction) -> Result<bool, Fault> {
        let limit = self.vm.host().buffer_limit();
        let flow = self.flow(id, direction)?;
        Ok(matches!(flow.state, State::Buffering) && flow.body_size() > limit)
    }

    /// A local reply or a reset stops the frame, whatever the callback returned.
    fn continues(&self, id: u32, action: Option<u32>) -> bool {
        let stops = |(stream, action): &(u32, Deferred)| *stream == id && !matches!(action, Deferred::Resume(_));
        action.unwrap_or(CONTINUE) == CONTINUE && !self.vm.host().deferred.iter().any(stops)
    }

    fn settle(&mut self, id: u32, direction: Direction, action: Option<u32>, paused: State) -> Result<(), Fault> {
        if self.continues(id, action) {
            return self.flow(id, direction)?.release(direction);
        }
        self.flow(id, direction)?.state = paused;
        Ok(())
    }

    fn run_deferred(&mut self) -> Result<(), Fault> {
        while let Some((id, action)) = self.vm.host_mut().deferred.pop_front() {
            match action {
                _ if self.stream(id).is_err() => {}
                Deferred::Resume(direction) => self.resume(id, direction)?,
                Deferred::Reset => self.stream(id)?.reset(),
                Deferred::Reply(reply) => self.reply(id, reply)?,
            }
        }
        Ok(())
    }

    fn resume(&mut self, id: u32, direction: Direction) -> Result<(), Fault> {
        let flow = self.flow(id, direction)?;
        match mem::take(&mut flow.state) {
            _ if !flow.is_open() => {}
            State::Stopped(waiting) => {
                flow.release(direction)?;
                waiting.into_iter().try_for_each(|frame| self.filter(id, direction, frame))?;
            }
            State::Buffering => {
                flow.release(direction)?;
                flow.state = State::Resumed;
            }
            unpaused => flow.state = unpaused,
        }
        Ok(())
    }

    fn reply(&mut self, id: u32, mut reply: Message) -> Result<(), Fault> {
        let stream = self.stream(id)?;
        if mem::replace(&mut stream.replied_locally, true) {
            return Ok(());
        }
        stream.request.reset();
        if !stream.response.delivered.headers.is_empty() {
            stream.response.reset();
            return Ok(());
        }
        let end = reply.body.is_empty();
        reply.headers.set("content-length", reply.body.len().to_string());
        if !end && reply.headers.value("content-type").is_none() {
            reply.headers.add("content-type", "text/plain");
        }
        // A reply that replaces one already in the filter chain goes straight to the client.
        if mem::take(&mut stream.response).headers.is_some() {
            stream.response.delivered = Message { end: End::Complete, ..reply };
            return Ok(());
        }
        self.filter(id, Direction::Response, Frame::Headers { headers: reply.headers, end })?;
        if end {
            return Ok(());
        }
        self.filter(id, Direction::Response, Frame::Data { bytes: reply.body, end: true })
    }
}

fn status_only(status: &str) -> Message {
    Message { headers: Headers::from_iter([(":status", status)]), ..Message::default() }
}
