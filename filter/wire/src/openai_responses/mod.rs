//! OpenAI Responses. A call is an item of `output`.

mod history;
mod item;
mod pending;
mod snapshot;
mod stream;
mod writer;

use remit_json::Value;
use serde_json::json;

use self::snapshot::Ledger;
use crate::{
    Fault, Head,
    carry::Keeping,
    dialect::{Provider, Stream},
    fault::Stop,
    hosted::{Declarations, Sorted},
    json::{Fields, edit},
    judging::Judging,
    openai_chat::OpenaiChat,
    request::first_user_text,
    turns::Layout,
};

pub(crate) struct OpenaiResponses;

impl Provider for OpenaiResponses {
    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        // A stored conversation is a list under `data`, or one item alone.
        let list = match (reply.field("data")?, reply.field("output")?) {
            (Some(_), Some(_)) => return Err(Fault::Unclear("the reply has both `data` and `output`").into()),
            (Some(_), None) => "data",
            (None, _) => "output",
        };
        let Some(item) = item::Item::read(reply)?.filter(|_| matches!(reply.field(list), Ok(None))) else {
            return Ledger::default().reconcile(reply, list, judging);
        };
        let rulings = judging.rule(&[item.call()])?;
        let refusal = rulings.iter().find(|_| rulings.cleared().is_none());
        Ok(refusal.map(|outcome| item.replacement(outcome, 0).into_owned()))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<stream::Events>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        let id = format!("msg{}0", item::MARK);
        json!({
            "id": "resp_remit", "object": "response", "created_at": 0, "model": "remit", "status": "completed",
            "output": [{"id": id, "type": "message", "status": "completed", "role": "assistant", "content": content}],
            "parallel_tool_calls": false, "tool_choice": "auto", "tools": [],
        })
        .to_string()
    }

    fn error(&self, status: u16, message: &str) -> String {
        OpenaiChat.error(status, message)
    }

    fn layout(&self) -> &'static Layout {
        &Layout { wrapper: None, system: &["instructions"], turns: &["input", "items"] }
    }

    fn keeping<'a>(&self, request: Value<'a>) -> Option<Keeping<'a>> {
        history::keeping(request).ok()
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        // Where the provider keeps the history, the request's own first turn is not the conversation's.
        if request.field("previous_response_id").ok()?.is_some() {
            return None;
        }
        if let Some(conversation) = history::conversation(request).ok()? {
            return Some(conversation.into_owned());
        }
        let input = request.field("input").ok()??;
        input.as_str().map(String::from).or_else(|| first_user_text(input, "content"))
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        OpenaiChat.forces_call(request)
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        let tools = Sorted::new(request.list("tools")?, |tool| declarations.admit_typed(tool))?;
        let mut changes = tools.tool_changes(request)?;
        if declarations.may_lengthen {
            changes.extend(history::mend(request, declarations.judging.judge)?.map(|input| ("input", Some(input))));
        }
        Ok(edit(request, &changes))
    }

    fn may_lengthen_request(&self, _: Head) -> bool {
        true
    }
}
