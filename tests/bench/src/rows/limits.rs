//! Input past each default limit: it must be refused by name, soon, and in bounded memory.

use anyhow::{Result, ensure};
use futures_util::future::select_all;
use remit_demo::provider::{Call, OpenAiChat};
use serde_json::json;

use crate::{
    client::Http2,
    figure::{Figure, Target},
    filters::Chain,
    lab::{Lab, Proxy},
    process,
    traffic::{Traffic, write_file},
};

const MIB: usize = 1 << 20;
const CPU_CAP_MS: f64 = 1000.0;

struct Case {
    input: &'static str,
    /// What the refusal must say.
    cause: &'static str,
    memory_cap_mib: f64,
    traffic: Traffic,
}

/// The VM's memory never shrinks, so the cases go from the smallest cap to the largest.
pub fn refusals(lab: &mut Lab) -> Result<Vec<Figure>> {
    let case = |input, cause, memory_cap_mib, traffic| Case { input, cause, memory_cap_mib, traffic };
    let arrays =
        Traffic { request: ["[".repeat(500_000), "]".repeat(500_000)].concat().into(), ..Traffic::mcp_write(200) };
    let command = ["echo $(".repeat(10_000), ")".repeat(10_000)].concat();
    let substitutions = Traffic::mcp(&Call::new("bash", json!({"command": command})));
    let mut upload = Traffic::mcp_write(31 * MIB).times(10);
    upload.request.truncate(30 * MIB);
    let cases = [
        case("JSON 500,000 deep", "nested more than 128 deep", 16.0, arrays),
        case("A command 10,000 deep", "shell_nesting", 16.0, substitutions),
        case("A streamed call of 16 MiB", "held_call_bytes", 64.0, streamed_call(16 * MIB)),
        case("A request of 64 MiB", "request_bytes", 128.0, Traffic::mcp_write(64 * MIB)),
        case("Ten unfinished requests of 30 MiB", "held_bytes", 512.0, upload),
    ];

    let proxy = lab.fresh_proxy(Chain::Remit)?;
    let pid = proxy.envoy.pid();
    let allowed = Traffic::mcp_write(200);
    let serves = || {
        lab.upstream.play(&allowed);
        proxy.exchange(&allowed)
    };
    serves()?;
    let idle = process::vm_memory(pid)?;
    let mut figures = Vec::new();
    for Case { input, cause, memory_cap_mib, traffic } in cases {
        lab.upstream.play(&traffic);
        let before = process::cpu(pid)?;
        let reply = first_reply(&proxy, &traffic)?;
        let (cpu, memory) = (process::cpu(pid)? - before, process::vm_memory(pid)? - idle);
        ensure!(
            reply.contains("[remit]") && reply.contains(cause),
            "{input} was not refused for {cause}: {reply:.800}"
        );
        serves()?;
        figures.extend([
            Figure::new(
                format!("{input}: CPU, ms"),
                cpu / 1000.0,
                Target::AtMost(CPU_CAP_MS),
                format!("refused: `{cause}`"),
            ),
            Figure::new(format!("{input}: memory, MiB"), memory / MIB as f64, Target::AtMost(memory_cap_mib), ""),
        ]);
    }
    Ok(figures)
}

/// Sends a round's requests all at once. If there are several, none of them ends.
fn first_reply(proxy: &Proxy, traffic: &Traffic) -> Result<String> {
    Http2::with(proxy.address(traffic)?, async |client| {
        let mut sent = Vec::new();
        for _ in 0..traffic.requests_per_round {
            sent.push(client.send(traffic, usize::MAX, traffic.requests_per_round == 1).await?);
        }
        let (reply, ..) = select_all(sent.iter_mut().map(|each| Box::pin(each.read()))).await;
        Ok(String::from_utf8_lossy(&reply?).into_owned())
    })
}

/// A Chat stream whose call has arguments of about `bytes`, in pieces of 1 KiB.
fn streamed_call(bytes: usize) -> Traffic {
    let short = Traffic::stream(&OpenAiChat, 1, write_file(100));
    let (start, end) = short.events.split_at(short.events.len() / 2);
    let delta = json!({"tool_calls": [{"index": 0, "function": {"arguments": "x".repeat(1024)}}]});
    let piece = format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta}]}));
    let reply = [start.concat(), piece.repeat(bytes / 1024).into_bytes(), end.concat()].concat();
    Traffic { reply: reply.into(), ..short }
}
