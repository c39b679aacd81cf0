//! A small agent that talks through Envoy, shows what it receives and runs no tool.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, ensure};
use remit_demo::{
    approver::Approver,
    http, mcp,
    provider::{Anthropic, Call, Dialect, Script},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    screen::{self, Paragraph},
    stage::Stage,
};

pub struct Agent<'a> {
    stage: &'a Stage,
    client: ureq::Agent,
    messages: Vec<Value>,
    requests: usize,
}

/// What one exchange brought the agent, and what Remit recorded about it.
#[derive(Debug, Default)]
pub struct Outcome {
    pub text: String,
    /// The calls that reached whoever would run them: the agent, or the MCP server.
    pub calls: Vec<Call>,
    pub error: Option<String>,
    pub verbs: Vec<String>,
}

impl<'a> Agent<'a> {
    pub fn new(stage: &'a Stage) -> Self {
        Self { stage, client: http::client(), messages: Vec::new(), requests: 0 }
    }

    pub fn approver(&self) -> Result<Approver> {
        let console = self.stage.console.as_ref().context("there is no console")?;
        Ok(Approver::new(&console.url, &console.admin_token))
    }

    /// How many records Remit has made so far.
    pub fn records(&self) -> Result<usize> {
        Ok(self.stage.envoy.exchanges(self.requests)?.iter().map(|exchange| exchange.records.len()).sum())
    }

    /// Starts a new conversation.
    pub fn begin(&mut self, task: &str) {
        screen::line("user", task);
        self.messages = vec![json!({"role": "user", "content": task})];
    }

    /// Takes the conversation's next turn, streamed, with the model following `script`.
    pub fn turn(&mut self, script: &Script) -> Result<Outcome> {
        for call in &script.calls {
            screen::call("model tries", call);
        }
        let request = json!({
            "model": "scripted", "max_tokens": 1024, "stream": true,
            "messages": self.messages, "script": script,
        });
        let body = self.post(Anthropic.path(), &[http::JSON], request.to_string())?;

        let mut outcome = Outcome::default();
        let mut blocks = Vec::new();
        let mut open = None;
        let mut held = script.hold_end;
        for line in BufReader::new(body.into_reader()).lines() {
            let line = line.context("the stream broke off")?;
            let Some(data) = line.strip_prefix("data:") else { continue };
            match (serde_json::from_str(data)?, &mut open) {
                (Event::ContentBlockStart { content_block }, _) => open = Some(Open::new(content_block)),
                (Event::ContentBlockDelta { delta }, Some(block)) => {
                    block.push(&delta.text);
                    if std::mem::take(&mut held) {
                        self.stage.upstream.release();
                    }
                }
                (Event::ContentBlockStop, _) => {
                    blocks.push(open.take().context("no block is open")?.close(&mut outcome)?);
                }
                (Event::Error { error }, _) => {
                    open = None;
                    screen::line("agent gets", &format!("an API error: {}", error.message));
                    outcome.error = Some(error.message);
                }
                _ => {}
            }
        }
        self.answer(&blocks);
        self.with_records(outcome)
    }

    /// Sends one call to the MCP server.
    pub fn call_mcp(&mut self, call: &Call) -> Result<Outcome> {
        screen::call("agent sends", call);
        let before = self.server_calls()?.len();
        let reply = self.post(mcp::PATH, &mcp::HEADERS, mcp::request(call))?;
        let reply: Value = serde_json::from_reader(reply.into_reader())?;
        let field = |pointer| reply.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let outcome = Outcome {
            text: field("/result/content/0/text").unwrap_or_default(),
            error: field("/error/message"),
            calls: self.server_calls()?.split_off(before),
            verbs: Vec::new(),
        };
        screen::line("agent gets", outcome.error.as_ref().unwrap_or(&outcome.text));
        screen::line("server gets", if outcome.calls.is_empty() { "nothing" } else { "the call" });
        self.with_records(outcome)
    }

    fn post(&mut self, path: &str, headers: &[(&str, &str)], body: String) -> Result<ureq::Body> {
        self.requests += 1;
        let url = format!("{}{path}", self.stage.proxy_url);
        let request = http::post(&self.client, &url, headers);
        let (head, mut body) = request.header("x-request-id", self.requests).send(body)?.into_parts();
        ensure!(head.status == 200, "HTTP {}: {}", head.status, body.read_to_string()?);
        Ok(body)
    }

    /// Adds the reply to the conversation, with a result for each of its calls.
    fn answer(&mut self, blocks: &[Value]) {
        let ids = blocks.iter().filter_map(|block| block.get("id"));
        let mut results: Vec<_> =
            ids.map(|id| json!({"type": "tool_result", "tool_use_id": id, "content": "(not run)"})).collect();
        if results.is_empty() {
            results.push(json!({"type": "text", "text": "Go on."}));
        }
        self.messages.push(json!({"role": "assistant", "content": blocks}));
        self.messages.push(json!({"role": "user", "content": results}));
    }

    fn server_calls(&self) -> Result<Vec<Call>> {
        let url = format!("{}{}", self.stage.upstream_url, mcp::CALLS_PATH);
        Ok(serde_json::from_reader(self.client.get(url).call()?.into_body().into_reader())?)
    }

    fn with_records(&self, mut outcome: Outcome) -> Result<Outcome> {
        for record in self.stage.envoy.exchange(&self.requests.to_string())?.records {
            let verb = record.get("verb").and_then(Value::as_str).context("a record has no verb")?;
            let details = SHOWN_FIELDS.iter().filter_map(|&field| Some(format!("  {field}={}", record.get(field)?)));
            screen::line("record", &format!("{}{}", verb.to_uppercase(), String::from_iter(details)));
            outcome.verbs.push(verb.to_owned());
        }
        Ok(outcome)
    }
}

/// The parts of a record that are shown within a scene.
const SHOWN_FIELDS: [&str; 5] = ["score", "reasons", "approval", "session_total", "elevated"];

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    ContentBlockStart {
        content_block: Block,
    },
    ContentBlockDelta {
        delta: Delta,
    },
    ContentBlockStop,
    Error {
        error: ApiError,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text,
    ToolUse { id: String, name: String },
}

#[derive(Deserialize)]
struct Delta {
    #[serde(alias = "partial_json")]
    text: String,
}

#[derive(Deserialize)]
struct ApiError {
    message: String,
}

/// A content block that is still arriving.
struct Open {
    block: Block,
    received: String,
    paragraph: Paragraph,
}

impl Open {
    fn new(block: Block) -> Self {
        let mut paragraph = Paragraph::new("agent gets");
        if let Block::ToolUse { name, .. } = &block {
            paragraph.push(&format!("the call {name} "));
        }
        Self { block, received: String::new(), paragraph }
    }

    fn push(&mut self, delta: &str) {
        self.paragraph.push(delta);
        self.received.push_str(delta);
    }

    /// Notes the block in `outcome` and gives it back as the next request repeats it.
    fn close(self, outcome: &mut Outcome) -> Result<Value> {
        Ok(match self.block {
            Block::Text => {
                outcome.text.push_str(&self.received);
                json!({"type": "text", "text": self.received})
            }
            Block::ToolUse { id, name } => {
                let input: Value = serde_json::from_str(&self.received)?;
                outcome.calls.push(Call::new(&name, input.clone()));
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }
        })
    }
}
