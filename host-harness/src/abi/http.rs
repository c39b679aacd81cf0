//! Host calls on headers, bodies, streams and callouts.

use std::time::Duration;

use super::memory::encode;
use super::{BAD_ARGUMENT, Call, NOT_FOUND, Outcome};
use crate::stream::{Flow, State};
use crate::vm::Deferred;
use crate::{Callout, Direction, End, Fault, Headers, Message};

const REQUEST_HEADERS: u32 = 0;
const REQUEST_TRAILERS: u32 = 1;
const RESPONSE_HEADERS: u32 = 2;
const RESPONSE_TRAILERS: u32 = 3;
const CALLOUT_HEADERS: u32 = 6;
const CALLOUT_TRAILERS: u32 = 7;

const CALLOUT_BODY: u32 = 4;
const VM_CONFIGURATION: u32 = 6;
const PLUGIN_CONFIGURATION: u32 = 7;

impl Call<'_> {
    pub(super) fn proxy_get_header_map_pairs(&mut self, map: u32, out: u32, out_size: u32) -> Outcome {
        let pairs = encode(self.readable_map(map).unwrap_or(&Headers::default()));
        self.give(&pairs, out, out_size)
    }

    pub(super) fn proxy_set_header_map_pairs(&mut self, map: u32, pairs: u32, size: u32) -> Outcome {
        *self.writable_map(map)? = self.read_headers(pairs, size)?;
        Ok(())
    }

    pub(super) fn proxy_get_header_map_value(
        &mut self,
        map: u32,
        name: u32,
        size: u32,
        out: u32,
        out_size: u32,
    ) -> Outcome {
        let name = self.read_text(name, size)?;
        let value = self.readable_map(map)?.value(&name).ok_or(NOT_FOUND)?.to_vec();
        self.give(&value, out, out_size)
    }

    pub(super) fn proxy_add_header_map_value(
        &mut self,
        map: u32,
        name: u32,
        size: u32,
        value: u32,
        value_size: u32,
    ) -> Outcome {
        let (name, value) = (self.read_text(name, size)?, self.read(value, value_size)?);
        self.writable_map(map)?.add(&name, value);
        Ok(())
    }

    pub(super) fn proxy_replace_header_map_value(
        &mut self,
        map: u32,
        name: u32,
        size: u32,
        value: u32,
        value_size: u32,
    ) -> Outcome {
        self.proxy_remove_header_map_value(map, name, size)?;
        self.proxy_add_header_map_value(map, name, size, value, value_size)
    }

    pub(super) fn proxy_remove_header_map_value(&mut self, map: u32, name: u32, size: u32) -> Outcome {
        let name = self.read_text(name, size)?;
        self.writable_map(map)?.remove(&name);
        Ok(())
    }

    pub(super) fn proxy_get_buffer_bytes(
        &mut self,
        buffer: u32,
        start: u32,
        size: u32,
        out: u32,
        out_size: u32,
    ) -> Outcome {
        let end = start.checked_add(size).ok_or(BAD_ARGUMENT)? as usize;
        let bytes = match buffer {
            CALLOUT_BODY => &self.host().callout_reply.as_ref().ok_or(NOT_FOUND)?.body,
            VM_CONFIGURATION => [].as_slice(),
            PLUGIN_CONFIGURATION => &self.host().root().config,
            body => self.flow(direction(body)?).ok().and_then(|flow| flow.body.as_deref()).unwrap_or_default(),
        };
        let bytes = bytes.get(start as usize..end.min(bytes.len())).unwrap_or_default().to_vec();
        self.give(&bytes, out, out_size)
    }

    pub(super) fn proxy_set_buffer_bytes(
        &mut self,
        buffer: u32,
        start: u32,
        size: u32,
        data: u32,
        data_size: u32,
    ) -> Outcome {
        let data = self.read(data, data_size)?;
        let limit = self.host().buffer_limit();
        let flow = self.flow(direction(buffer)?)?;
        let body = flow.body.as_mut().ok_or(BAD_ARGUMENT)?;
        match start as usize {
            0 => *body = [&data, body.get(size as usize..).unwrap_or_default()].concat(),
            start if start >= body.len() => body.extend(data),
            _ => return Err(BAD_ARGUMENT),
        }
        if matches!(flow.state, State::Buffering) && body.len() > limit {
            return Err(Fault::Overflow { size: body.len(), limit }.into());
        }
        Ok(())
    }

    pub(super) fn proxy_continue_stream(&mut self, kind: u32) -> Outcome {
        self.defer(Deferred::Resume(direction(kind)?))
    }

    pub(super) fn proxy_close_stream(&mut self, kind: u32) -> Outcome {
        direction(kind)?;
        self.defer(Deferred::Reset)
    }

    #[expect(clippy::too_many_arguments, reason = "the ABI fixes the signature")]
    pub(super) fn proxy_send_local_response(
        &mut self,
        status: u32,
        _details: u32,
        _details_size: u32,
        body: u32,
        body_size: u32,
        headers: u32,
        headers_size: u32,
        _grpc_status: u32,
    ) -> Outcome {
        let mut headers = self.read_headers(headers, headers_size)?;
        headers.set(":status", status.to_string());
        let body = self.read(body, body_size)?;
        self.defer(Deferred::Reply(Message { headers, body, ..Message::default() }))
    }

    #[expect(clippy::too_many_arguments, reason = "the ABI fixes the signature")]
    pub(super) fn proxy_http_call(
        &mut self,
        cluster: u32,
        cluster_size: u32,
        headers: u32,
        headers_size: u32,
        body: u32,
        body_size: u32,
        trailers: u32,
        trailers_size: u32,
        timeout: u32,
        out: u32,
    ) -> Outcome {
        let cluster = self.read_text(cluster, cluster_size)?;
        let request = Message {
            headers: self.read_headers(headers, headers_size)?,
            body: self.read(body, body_size)?,
            trailers: self.read_headers(trailers, trailers_size)?,
            end: End::Complete,
        };
        let host = self.host();
        let routable = [":method", ":path", ":authority"].iter().all(|name| request.headers.value(name).is_some());
        if !routable || !host.process.borrow().settings.clusters.contains(&cluster) {
            return Err(BAD_ARGUMENT);
        }
        host.last_token += 1;
        let token = host.last_token;
        let deadline = (timeout > 0).then(|| host.now() + Duration::from_millis(timeout.into()));
        let callout = Callout { cluster, request, worker: host.worker, root: host.root_id(), token, deadline };
        host.process.borrow_mut().callouts.push(callout);
        self.write(out, &token.to_le_bytes())
    }

    /// Envoy accepts these calls from a root context, and does nothing.
    fn defer(&mut self, action: Deferred) -> Outcome {
        let host = self.host();
        host.deferred.push_back((host.effective, action));
        Ok(())
    }

    fn flow(&mut self, direction: Direction) -> Outcome<&mut Flow> {
        Ok(self.host().stream().ok_or(BAD_ARGUMENT)?.flow(direction))
    }

    fn readable_map(&mut self, map: u32) -> Outcome<&Headers> {
        let logging = self.host().stream().is_some_and(|stream| stream.logging);
        Ok(match map {
            CALLOUT_HEADERS | CALLOUT_TRAILERS => {
                let reply = self.host().callout_reply.as_ref().filter(|reply| !reply.headers.is_empty());
                let reply = reply.ok_or(BAD_ARGUMENT)?;
                if map == CALLOUT_HEADERS { &reply.headers } else { &reply.trailers }
            }
            REQUEST_HEADERS | RESPONSE_HEADERS if logging => {
                let flow = self.flow(direction(map / 2)?)?;
                flow.headers.as_ref().unwrap_or(&flow.delivered.headers)
            }
            _ => self.writable_map(map)?,
        })
    }

    fn writable_map(&mut self, map: u32) -> Outcome<&mut Headers> {
        let stream = self.host().stream().ok_or(BAD_ARGUMENT)?;
        let headers = match map {
            REQUEST_HEADERS => &mut stream.request.headers,
            REQUEST_TRAILERS => &mut stream.request.trailers,
            RESPONSE_HEADERS => &mut stream.response.headers,
            RESPONSE_TRAILERS => &mut stream.response.trailers,
            _ => return Err(BAD_ARGUMENT),
        };
        headers.as_mut().ok_or(BAD_ARGUMENT)
    }
}

/// Body buffers and stream kinds are numbered alike.
fn direction(code: u32) -> Outcome<Direction> {
    match code {
        0 => Ok(Direction::Request),
        1 => Ok(Direction::Response),
        _ => Err(BAD_ARGUMENT),
    }
}
