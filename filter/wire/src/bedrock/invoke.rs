//! InvokeModel. The body is the model's own, so its dialect is known by its shape.

use remit_json::{Kind, Value};

use super::{Converse, converse_stream};
use crate::{
    Dialect, Fault, Request,
    anthropic::Anthropic,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Framing},
    gate::Gate,
    hosted::Declarations,
    json::is_blank,
    judging::Judging,
    marker::Markers,
    openai_chat::OpenaiChat,
};

/// Members by which a reply or an event shows its dialect.
const SHAPES: &[(Dialect, &[&str])] = &[
    (Dialect::OpenaiChat, &["choices"]),
    (Dialect::BedrockConverse, &["output"]),
    (Dialect::BedrockConverse, &converse_stream::NAMES),
    (Dialect::Anthropic, &["type", "content", "content_block"]),
];

pub(crate) struct Invoke;

#[derive(Clone, Default)]
struct Events(Option<(Dialect, Box<dyn Stream>)>);

impl Provider for Invoke {
    fn framing(&self, first: u8, _: &Request) -> Framing {
        if super::is_event_stream(first) { Framing::WrappedEventStream } else { Framing::Whole }
    }

    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        shape(reply)?.and_then(Dialect::provider).map_or(Ok(None), |provider| provider.whole(reply, judging))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<Events>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        Anthropic.text_reply(text)
    }

    fn error(&self, _: u16, message: &str) -> String {
        super::error(message)
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        Anthropic.first_user_turn(request)
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        Converse.forces_call(request).or_else(|| OpenaiChat.forces_call(request))
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        match request.field("toolConfig")? {
            Some(_) => Converse.request(request, declarations),
            None => Anthropic.request(request, declarations),
        }
    }
}

impl Stream for Events {
    fn markers(&self) -> Option<Markers> {
        self.0.as_ref()?.1.markers()
    }

    fn call_markers(&self) -> Markers {
        &[b"tool", b"_call", b"partial_j"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(dialect) = event.json.map(shape).transpose()?.flatten() else { return gate.pass(event) };
        if self.0.is_none() {
            self.0 = dialect.provider().map(|provider| (dialect, provider.stream()));
        }
        match &mut self.0 {
            Some((first, stream)) if *first == dialect => stream.read(event, gate),
            _ => Err(Fault::Unclear("the stream changes its format").into()),
        }
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        self.0.as_mut().map_or(Ok(()), |(_, stream)| stream.finish(gate))
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        super::fail(message, gate);
    }
}

/// `None` for a model's own format that holds no call, such as an embedding.
fn shape(body: Value) -> Result<Option<Dialect>, Fault> {
    let mut found = None;
    for (dialect, keys) in SHAPES {
        for key in *keys {
            let value = body.field(key)?;
            if value.is_some() && found.is_none() {
                found = Some(*dialect);
            } else if found != Some(*dialect)
                && value.is_some_and(|value| matches!(value.kind(), Kind::Array | Kind::Object))
            {
                return Err(Fault::Unclear("the reply has the shapes of two models"));
            }
        }
    }
    if found.is_some() {
        return Ok(found);
    }
    let names_call = |key: &str| {
        let key = key.replace('_', "").to_lowercase();
        ["toolcall", "tooluse", "functioncall"].iter().any(|word| key.starts_with(word))
    };
    let mut members = body.descendants().filter(|value| value.kind() == Kind::Object).flat_map(Value::members);
    if members.any(|(key, value)| !is_blank(value) && names_call(&key)) {
        return Err(Fault::Unclear("this model's own format for calls is not supported; use the Converse API"));
    }
    Ok(None)
}
