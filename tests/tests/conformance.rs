//! Real providers' recorded replies through the built module, at many chunkings.
#![cfg(test)]

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use remit_tests::{Body, End, Host, Proxy, Reply, Request, Seen, Setup, agent, checkout};
use serde::Deserialize;
use serde_json::{Value, json};

/// A dialect is the name of its folder of recordings, with the stop reason that says that a reply ran out of tokens.
macro_rules! dialects {
    ($($test:ident: $folder:literal, $out_of_tokens:literal;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            conforms($folder, $out_of_tokens)
        }
    )*};
}

dialects! {
    anthropic: "anthropic", "max_tokens";
    openai_chat: "openai-chat", "length";
    openai_responses: "openai-responses", "response.incomplete";
    gemini: "gemini", "MAX_TOKENS";
    bedrock_converse: "bedrock-converse", "max_tokens";
    bedrock_invoke: "bedrock-invoke", "max_tokens";
    ollama: "ollama", "length";
}

/// Chunk sizes, taken in turn. Each chunking is compared with the reply in one piece.
const CHUNKINGS: [&[usize]; 6] = [&[1], &[2], &[7], &[64], &[1024], &[1, 233, 3, 89, 5, 610, 13, 34]];

#[derive(Deserialize)]
struct Case {
    path: String,
    status: u16,
    content_type: Option<String>,
    streamed: bool,
    calls: Vec<RecordedCall>,
    #[serde(default)]
    stop: Vec<Value>,
    /// Present if the official SDK's stream helper fails on this reply.
    accumulator_error: Option<String>,
}

#[derive(Deserialize)]
struct RecordedCall {
    name: String,
    id: Option<String>,
    arguments: Value,
    executed_by: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    arguments_not_json: bool,
}

/// A call as a record shows it.
#[derive(Debug)]
struct Found {
    name: String,
    id: Option<String>,
    arguments: Arguments,
}

#[derive(Debug)]
enum Arguments {
    Whole(Value),
    /// A record keeps only the start of long arguments.
    Clipped(String),
    Unreadable,
}

impl PartialEq for Found {
    /// Ollama's SDK drops a call's id, so a recording may not name one that is on the wire.
    fn eq(&self, recorded: &Self) -> bool {
        (recorded.id.is_none() || self.id == recorded.id)
            && self.name == recorded.name
            && self.arguments == recorded.arguments
    }
}

impl PartialEq for Arguments {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Whole(ours), Self::Whole(theirs)) => ours == theirs,
            (Self::Clipped(start), Self::Whole(whole)) => starts(whole, start),
            (Self::Unreadable, Self::Unreadable) => true,
            _ => false,
        }
    }
}

/// Whether `start` is unfinished JSON whose every complete string is in `whole`, whatever its spacing and key order.
fn starts(whole: &Value, start: &str) -> bool {
    let whole = whole.to_string();
    let mut rest = start;
    while let Some(quote) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(rest.split_at(quote).1).into_iter::<Value>();
        match strings.next() {
            Some(Ok(string)) if !whole.contains(&string.to_string()) => return false,
            Some(Ok(_)) => rest = rest.split_at(quote + strings.byte_offset()).1,
            _ => break,
        }
    }
    serde_json::from_str::<Value>(start).is_err_and(|error| error.is_eof())
}

/// One proxy that allows every readable call and one that refuses all, so that both paths meet every chunking, and one that
/// only observes what the second would refuse.
struct Proxies {
    allowing: Proxy,
    observing: Proxy,
    refusing: Proxy,
}

fn conforms(dialect: &str, out_of_tokens: &str) -> Result<()> {
    let shared = checkout().join(env::var_os("REMIT_SHARED").unwrap_or("../shared".into()));
    let folder = shared.join("data/wire").join(dialect);
    let entries =
        fs::read_dir(&folder).with_context(|| format!("no recordings at {}; set $REMIT_SHARED", folder.display()))?;
    let mut recordings: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    recordings.sort();
    ensure!(!recordings.is_empty(), "{} is empty", folder.display());

    let (mut calls, mut failures) = (Vec::new(), 0);
    for recording in &recordings {
        match check(recording, out_of_tokens) {
            Ok(found) => calls.extend(found),
            Err(error) => {
                failures += 1;
                eprintln!("{}: {error:#}", recording.display());
            }
        }
    }
    let unreadable = calls.iter().filter(|call| call.arguments == Arguments::Unreadable).count();
    // Not `println!`, which a passing test would swallow.
    let summary = format!(
        "{dialect}: {} of {} recordings conform, with {} calls ({unreadable} cut off), at {} chunkings each\n",
        recordings.len() - failures,
        recordings.len(),
        calls.len(),
        CHUNKINGS.len() + 1,
    );
    io::stdout().write_all(summary.as_bytes())?;
    ensure!(failures == 0, "{failures} recordings do not conform");
    Ok(())
}

fn check(recording: &Path, out_of_tokens: &str) -> Result<Vec<Found>> {
    let case: Case = serde_json::from_slice(&fs::read(recording.join("case.json"))?)?;
    let (request, reply) = (case.request(recording)?, case.reply(recording)?);
    let expected = case.expected(case.stop.contains(&json!(out_of_tokens)));
    let proxies = Proxies::start()?;

    let allowed = same_at_every_chunking(&proxies.allowing, &request, &reply)?;
    ensure!(allowed.upstream.body == request.body.bytes(), "the request changed");
    let found = Found::all(&allowed)?;
    ensure!(found == expected, "found {found:?}, but the recording has {expected:?}");
    let resend = |seen: &Seen| {
        proxies.allowing.exchange(&request, &reply.clone().map_body(|_| Body::sized(seen.client.body.clone())))
    };
    if allowed.client.body != reply.body.bytes() && expected.iter().all(|call| call.arguments != Arguments::Unreadable)
    {
        // Only a stream that breaks the SDK may be repaired, and the repair must keep its calls and need no other.
        ensure!(case.accumulator_error.is_some(), "an allowed reply was changed");
        let again = resend(&allowed)?;
        ensure!(Found::all(&again)? == expected && again.client.body == allowed.client.body, "a faulty repair");
    }

    let refused = same_at_every_chunking(&proxies.refusing, &request, &reply)?;
    ensure!(verbs_of_calls(&refused) == vec!["deny"; expected.len()], "with no descriptor: {:?}", refused.records);
    let refusals = case.refusals(&refused)?;
    ensure!(refusals == expected.len(), "{refusals} refusals for {} calls", expected.len());
    // The rewritten reply must itself be readable, and hold no call.
    let again = resend(&refused)?;
    ensure!(again.records.is_empty(), "the refused reply still yields {:?}", again.records);

    let observed = same_at_every_chunking(&proxies.observing, &request, &reply)?;
    ensure!(observed.upstream.body == request.body.bytes(), "observing changed the request");
    ensure!(observed.client.body == reply.body.bytes(), "observing changed the reply");
    ensure!(observed.recorded("verb") == refused.recorded("verb"), "observing recorded {:?}", observed.records);
    Ok(found)
}

/// Leaves out the records of provider-run tools that the request declares.
fn verbs_of_calls(seen: &Seen) -> Vec<Value> {
    seen.records.iter().filter(|record| record["declared"] != true).map(|record| record["verb"].clone()).collect()
}

fn same_at_every_chunking(proxy: &Proxy, request: &Request, reply: &Reply) -> Result<Seen> {
    let whole = proxy.exchange(request, reply)?;
    ensure!(whole.upstream.end == End::Complete, "the request did not pass: {}", whole.client_text());
    ensure!(whole.client.end == End::Complete, "the reply was reset");
    for sizes in CHUNKINGS {
        // Both ways of ending: with the last chunk, and with an empty one after it.
        let reply =
            reply.clone().map_body(|body| if sizes == [1] { Body::chunked([body.bytes()]) } else { body }.split(sizes));
        let split = proxy.exchange(request, &reply)?;
        ensure!(split.records == whole.records, "in chunks of {sizes:?} the records are {:?}", split.records);
        ensure!(split.client.body == whole.client.body, "in chunks of {sizes:?} the output differs");
    }
    Ok(whole)
}

impl Proxies {
    fn start() -> Result<Self> {
        let start = |config| Host::harness().start(&Setup::new(config));
        Ok(Self {
            allowing: start(json!({"records": {"arguments": true}}))?,
            observing: start(agent::config_for(&[], json!({"mode": "observe", "refusal": "text"})))?,
            refusing: start(agent::config_for(&[], json!({"refusal": "text"})))?,
        })
    }
}

impl Case {
    /// The recorded request, or one that leaves the steps to the model where the source kept none.
    fn request(&self, recording: &Path) -> Result<Request> {
        let file = recording.join("request.json");
        let turn = json!({"role": "user", "content": "Do the tasks in my list."});
        let plain = json!({"stream": self.streamed, "messages": [turn]});
        Ok(Request::json(&self.path, if file.exists() { fs::read(file)? } else { plain.to_string().into() }))
    }

    fn reply(&self, recording: &Path) -> Result<Reply> {
        let reply = Reply::new(self.status, Body::sized(fs::read(recording.join("response.body"))?));
        Ok(self.content_type.iter().fold(reply, |reply, content_type| reply.header("content-type", content_type)))
    }

    /// How many refusals the client would show.
    fn refusals(&self, seen: &Seen) -> Result<usize> {
        let text = seen.client_text();
        let shown = if self.path.ends_with("/invoke-with-response-stream") {
            let chunks = text.split(r#""bytes":""#).skip(1).filter_map(|rest| rest.split('"').next());
            chunks.map(|chunk| Ok(String::from_utf8(BASE64_STANDARD.decode(chunk)?)?)).collect::<Result<_>>()?
        } else if self.streamed && self.path.ends_with("/responses") {
            // Other events repeat the text.
            text.lines().filter(|line| line.contains(r#""response.output_item.done""#)).collect()
        } else {
            text
        };
        Ok(shown.matches("[remit]").count())
    }

    /// The calls that the client would run or consent to. The provider has already run the others.
    fn expected(&self, out_of_tokens: bool) -> Vec<Found> {
        let calls =
            self.calls.iter().filter(|call| call.executed_by == "client" || call.kind == "mcp_approval_request");
        let found = calls.map(|call| Found {
            name: call.name.clone(),
            id: call.id.clone(),
            arguments: match call.arguments_not_json {
                false => Arguments::Whole(call.arguments.clone()),
                true if call.arguments == "" && !out_of_tokens => Arguments::Whole(json!({})),
                true => Arguments::Unreadable,
            },
        });
        found.collect()
    }
}

impl Found {
    fn all(seen: &Seen) -> Result<Vec<Self>> {
        seen.records.iter().map(Self::in_record).collect()
    }

    fn in_record(record: &Value) -> Result<Self> {
        let text = |field| record[field].as_str().unwrap_or_default().to_owned();
        let unreadable = record["reasons"] == json!(["unreadable"]);
        ensure!(record["verb"] == if unreadable { "deny" } else { "allow" }, "unexpected verdict: {record}");
        let arguments = match serde_json::from_str(&text("arguments")) {
            _ if unreadable => Arguments::Unreadable,
            Err(_) if record["truncated"] == true => Arguments::Clipped(text("arguments")),
            parsed => Arguments::Whole(parsed.with_context(|| record.to_string())?),
        };
        Ok(Self { name: text("tool"), id: Some(text("call_id")), arguments })
    }
}

#[test]
fn clipped_arguments_match_only_their_own_call() {
    let whole = Arguments::Whole(json!({"path": "a.txt", "content": "one two"}));
    assert_eq!(Arguments::Clipped(r#"{"path": "a.txt", "content": "one"#.into()), whole);
    assert_ne!(Arguments::Clipped(r#"{"path": "b.txt", "content": "one"#.into()), whole);
}
