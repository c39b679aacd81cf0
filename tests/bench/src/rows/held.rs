//! How soon a held call is released once it is approved, with many others held.

use std::{collections::HashMap, thread, time::Instant};

use anyhow::{Context, Result, anyhow, ensure};
use remit_console::{Console, Options};
use remit_demo::{
    approver::{self, Approver},
    envoy::{Bootstrap, Listener},
    http, policy,
    provider::{Call, Dialect, OpenAiChat, Script},
    upstream::Upstream,
};
use serde_json::{Value, json};

use crate::{
    figure::{Figure, Target},
    lab::Lab,
};

const CALLS: usize = 1000;
const TARGET_MS: f64 = 100.0;
const STACK_BYTES: usize = 256 << 10;

pub fn release(_: &mut Lab) -> Result<Vec<Figure>> {
    let (folder, upstream) = (tempfile::tempdir()?, Upstream::start()?);
    let console = Console::start(Options { listen: http::ANY_PORT, ..Options::new(folder.path().join("remit.json")) })?;
    let claims = json!({"purpose": "Look things up", "access_mode": "read_only", "egress_classes": ["vuln-db"]});
    let mut config: serde_json::Map<String, Value> = serde_json::from_str(&policy::signed_config(claims)?)?;
    config.insert("console".into(), approver::section(console.cosigner));
    let listener = Listener::new("held", upstream.address()).console(console.address, &console.filter_token);
    let envoy = Bootstrap::new([listener.module(&remit_demo::module(), &json!(config).to_string())]).start()?;
    let url = format!("http://{}{}", envoy.address("held")?, OpenAiChat.path());

    let call = |number| Call::new("http_get", json!({"url": format!("https://elsewhere.example/{number}")}));
    let hold = |number| -> Result<Instant> {
        let script = Script { calls: vec![call(number)], ..Script::default() };
        let messages = json!([{"role": "user", "content": format!("Look up item {number}.")}]);
        let request = json!({"model": "scripted", "stream": true, "messages": messages, "script": script});
        let reply =
            http::post(&http::client(), &url, &[http::JSON]).send(request.to_string())?.body_mut().read_to_string()?;
        ensure!(reply.contains("tool_calls") && !reply.contains("[remit]"), "call {number} was not released: {reply}");
        Ok(Instant::now())
    };
    let mut delays = thread::scope(|scope| -> Result<Vec<f64>> {
        let mut agents = HashMap::new();
        for number in 0..CALLS {
            let agent = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || hold(number))?;
            agents.insert(call(number).arguments.to_string(), agent);
        }
        let approver = Approver::new(&console.url, &console.admin_token);
        let mut approved = Vec::new();
        for request in approver.pending(CALLS)? {
            approved.push((Instant::now(), agents.remove(&request.detail.arguments).context("an unknown request")?));
            approver.decide(&request, "approve")?;
        }
        let delays = approved.into_iter().map(|(at, agent)| {
            Ok(agent.join().map_err(|_| anyhow!("a client panicked"))??.duration_since(at).as_secs_f64() * 1e3)
        });
        delays.collect()
    })?;
    delays.sort_by(f64::total_cmp);
    let rank = |share: usize| delays.get(CALLS * share / 100 - 1).copied().context("a call is missing");
    Ok(vec![Figure::new(
        format!("From approval to release with {CALLS} calls held, 99th percentile, ms"),
        rank(99)?,
        Target::AtMost(TARGET_MS),
        format!("median {:.1} ms, slowest {:.1} ms", rank(50)?, rank(100)?),
    )])
}
