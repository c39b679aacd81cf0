//! The CPU that Remit adds to a request, beside other filters and from dialect to dialect.

use anyhow::{Result, bail};
use remit_demo::provider::{Anthropic, Converse, Dialect, Gemini, InvokeModel, Ollama, OpenAiChat, OpenAiResponses};

use crate::{
    figure::{Figure, Target},
    filters::Chain,
    lab::Lab,
    traffic::{Pace, Traffic, read_file},
};

const STREAM_CHAINS: [Chain; 3] = [Chain::Remit, Chain::SseToMetadata, Chain::Empty];

pub fn mcp(lab: &mut Lab) -> Result<Vec<Figure>> {
    let chains = [Chain::Remit, Chain::McpAndRbac, Chain::Empty, Chain::HollowJudge];
    let sizes = [(200, 300, 0.9), (6_000, 300, 0.5), (200_000, 50, 0.25)].into_iter();
    sizes
        .map(|(bytes, requests, most)| {
            beside(lab, &Traffic::mcp_write(bytes).times(requests), chains, Target::AtMost(most))
        })
        .collect()
}

pub fn stream(lab: &mut Lab) -> Result<Vec<Figure>> {
    Ok(vec![beside(lab, &Traffic::chat(1000).times(20), STREAM_CHAINS, Target::AtMost(0.05))?])
}

pub fn turn(lab: &mut Lab) -> Result<Vec<Figure>> {
    let chains = [Chain::Remit, Chain::JsonAndSseToMetadata, Chain::Empty];
    Ok(vec![beside(lab, &Traffic::turn(200_000).times(30), chains, Target::AtMost(0.5))?])
}

pub fn traced(lab: &mut Lab) -> Result<Vec<Figure>> {
    let traffic =
        [Traffic::mcp_write(200).times(300), Traffic::mcp_write(200_000).times(50), Traffic::turn(200_000).times(30)];
    traffic.iter().map(|traffic| beside(lab, traffic, [Chain::TracingRemit, Chain::Remit], Target::None)).collect()
}

pub fn http(lab: &mut Lab) -> Result<Vec<Figure>> {
    let chains = [Chain::Remit, Chain::Empty, Chain::HollowPass];
    Ok(vec![beside(lab, &Traffic::ordinary().times(500), chains, Target::AtMost(1.2))?])
}

pub fn dialects(lab: &mut Lab) -> Result<Vec<Figure>> {
    beside_chat(lab, 300_000, |traffic| traffic.times(30))
}

pub fn packets(lab: &mut Lab) -> Result<Vec<Figure>> {
    let chat = beside(lab, &Traffic::chat(1000).paced(Pace::ByEvent), STREAM_CHAINS, Target::None)?;
    Ok([chat].into_iter().chain(beside_chat(lab, 60_000, |traffic| traffic.paced(Pace::ByEvent))?).collect())
}

/// The first chain's cost over the second's. The others show what it is made of.
fn beside<const N: usize>(lab: &mut Lab, traffic: &Traffic, chains: [Chain; N], target: Target) -> Result<Figure> {
    let costs: Vec<_> =
        chains.map(Chain::name).into_iter().zip(lab.added(chains.map(|chain| (chain, traffic)))?).collect();
    let [(us, ours), (them, theirs), others @ ..] = costs.as_slice() else { bail!("there is nothing to compare") };
    let mut basis = vec![format!("{:.0} µs / {:.0} µs", ours.median(), theirs.median())];
    basis.extend(others.iter().map(|(name, cost)| format!("{name} {:.0} µs", cost.median())));
    Ok(Figure::new(format!("{}: {us} / {them}", traffic.name), ours.over(theirs), target, basis.join("; ")))
}

/// Each dialect's reply has about `bytes`, so that the fixed cost of a request weighs the same in all.
fn beside_chat(lab: &mut Lab, bytes: usize, send: impl Fn(Traffic) -> Traffic) -> Result<Vec<Figure>> {
    let sized = |dialect: &dyn Dialect| {
        let size = |words| Traffic::stream(dialect, words, read_file()).reply.len();
        send(Traffic::stream(dialect, 100 * (bytes - size(0)) / (size(101) - size(1)), read_file()))
    };
    let others: [(&str, &dyn Dialect); 6] = [
        ("Anthropic", &Anthropic),
        ("Responses", &OpenAiResponses::default()),
        ("Gemini", &Gemini),
        ("Bedrock Converse", &Converse),
        ("Bedrock InvokeModel", &InvokeModel),
        ("Ollama", &Ollama),
    ];
    let chat = sized(&OpenAiChat);
    let compare = |(name, dialect)| {
        let other = sized(dialect);
        let [ours, chats] = lab.added([(Chain::Remit, &other), (Chain::Remit, &chat)])?;
        let ratio = ours.over(&chats).times(chat.reply.len() as f64 / other.reply.len() as f64);
        let basis = format!("{:.0} µs / {:.0} µs for {}", ours.median(), chats.median(), chat.name);
        Ok(Figure::new(format!("{name}, {}: per byte / Chat", other.name), ratio, Target::AtMost(2.0), basis))
    };
    others.into_iter().map(compare).collect()
}
