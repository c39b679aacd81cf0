//! Hands one frame to a dialect.

use remit_json::{Document, Kind};

use crate::{
    Fault,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Form, Framing},
    gate::Gate,
    marker,
};

#[derive(Clone)]
pub(super) enum Body {
    Stream(Box<dyn Stream>),
    Whole(&'static dyn Provider),
    /// A whole reply has left; only white space may follow.
    Sent,
}

impl Body {
    pub fn size(&self) -> usize {
        if let Self::Stream(stream) = self { stream.size() } else { 0 }
    }

    /// Reads a frame, or the end of the stream for `None`.
    pub fn read(&mut self, frame: Option<&[u8]>, framing: Framing, gate: &mut Gate) -> Result<(), Stop> {
        let Some(raw) = frame else {
            return if let Self::Stream(stream) = self { stream.finish(gate) } else { Ok(()) };
        };
        let depth = gate.judging.limits.json_depth;
        match self {
            Self::Stream(stream) => {
                let wrapped = (framing == Framing::WrappedEventStream).then(|| framing.open(raw)).transpose()?;
                let text = wrapped.as_ref().map_or(raw, |frame| &frame.data);
                if gate.held.is_empty() && stream.markers().is_some_and(|words| marker::find(text, words).is_none()) {
                    gate.out.extend_from_slice(raw);
                    return Ok(());
                }
                let frame = wrapped.map_or_else(|| framing.open(raw), Ok)?;
                if frame.form == Form::Last {
                    stream.finish(gate)?;
                }
                let document = match Document::parse(&frame.data, depth) {
                    Ok(document) => Some(document),
                    Err(_) if marker::find(&frame.data, stream.call_markers()).is_none() => None,
                    Err(error) => return Err(error.into()),
                };
                let json = document.as_ref().map(Document::root);
                if json.is_some_and(|json| json.kind() == Kind::Array)
                    && marker::find(&frame.data, stream.call_markers()).is_some()
                {
                    return Err(Fault::Shape { field: "data", expected: "an object" }.into());
                }
                stream.read(Event { frame: &frame, json }, gate)
            }
            Self::Whole(provider) => {
                let document = Document::parse(raw, depth)?;
                let rewritten = match document.root().kind() {
                    Kind::Object => provider.whole(document.root(), &mut gate.judging),
                    _ => Err(Fault::Unclear("the reply is not a JSON object").into()),
                };
                // JSON of another shape that holds no call is some other service's.
                let is_foreign = matches!(rewritten, Err(Stop::Fault(_)))
                    && marker::find(raw, provider.stream().call_markers()).is_none();
                match if is_foreign { None } else { rewritten? } {
                    Some(reply) => gate.write(None, &reply),
                    None => gate.out.extend_from_slice(raw),
                }
                *self = Self::Sent;
                Ok(())
            }
            Self::Sent if raw.trim_ascii().is_empty() => {
                gate.out.extend_from_slice(raw);
                Ok(())
            }
            Self::Sent => Err(Fault::Unclear("more data follows the reply").into()),
        }
    }
}
