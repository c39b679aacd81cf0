//! Envoy with Remit beside LiteLLM's proxy with its `tool_permission` guardrail.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    net::{SocketAddr, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use remit_demo::{
    http,
    provider::{Call, OpenAiChat},
};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    figure::{Figure, Target},
    filters::Chain,
    lab::{Lab, cpu_per_request},
    traffic::{Pace, Traffic},
};

const HEADERS: &[(&str, &str)] = &[http::JSON, ("authorization", "Bearer sk-bench-dummy-key")];
/// What it would otherwise fetch.
const LOCAL: [&str; 5] =
    ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"];
/// Only a call's own events have this key.
const PASSED_CALL: &str = r#""arguments""#;
const PATIENCE: Duration = Duration::from_secs(300);

pub fn compare(lab: &mut Lab) -> Result<Vec<Figure>> {
    let litellm = LiteLlm::start(lab.upstream.address())?;
    let (remit, plain) = (lab.proxy(Chain::Remit)?, lab.proxy(Chain::Plain)?);
    let client = http::client();
    let open = |traffic| Traffic { may_be_rewritten: true, headers: HEADERS, ..traffic };
    let through_litellm = |traffic: &Traffic| anyhow::Ok(traffic.post(&client, litellm.address)?.read_to_string()?);

    let unlisted = open(Traffic::stream(&OpenAiChat, 1, Call::new("delete_file", json!({"path": "src/settings.py"}))));
    lab.upstream.play(&unlisted);
    ensure!(!through_litellm(&unlisted)?.contains(PASSED_CALL), "LiteLLM's guardrail passed an unlisted tool");

    let throughput = |traffic: &Traffic, how: &str| {
        lab.upstream.play(traffic);
        let theirs = || {
            let reply = through_litellm(traffic)?;
            ensure!(reply.contains(PASSED_CALL) && reply.contains("[DONE]"), "LiteLLM did not pass the call: {reply}");
            Ok(())
        };
        let proxies: [(u32, &dyn Fn() -> Result<()>); 3] = [
            (litellm.child.id(), &theirs),
            (remit.envoy.pid(), &|| remit.exchange(traffic)),
            (plain.envoy.pid(), &|| plain.exchange(traffic)),
        ];
        let costs = lab.rounds(proxies.map(|(pid, exchange)| move || cpu_per_request(pid, traffic, exchange)))?;
        let [theirs, ours, bare] = costs.as_slice() else { bail!("a measurement is missing") };
        let [their_rate, our_rate, bare_rate] = [theirs, ours, bare].map(|cost| 1e6 / cost.median());
        Ok(Figure::new(
            format!("{}, {how}: requests per CPU second, Envoy with Remit / LiteLLM", traffic.name),
            theirs.over(ours),
            Target::AtLeast(30.0),
            format!("{our_rate:.0} / {their_rate:.1}; plain Envoy {bare_rate:.0}"),
        ))
    };
    let whole = open(Traffic::chat(100)).times(3);
    let paced = whole.clone().paced(Pace::ByEvent);
    let rates = [throughput(&whole, "at once")?, throughput(&paced, "an event a packet")?];

    let delays = lab.rounds([lab.upstream.address(), litellm.address, remit.address(&paced)?].map(|address| {
        let (client, paced) = (&client, &paced);
        move || first_token_ms(client, address, paced)
    }))?;
    let [direct, theirs, ours] = delays.as_slice() else { bail!("a measurement is missing") };
    let delays = [
        Figure::new("First token's delay, Envoy with Remit, ms", ours.less(direct), Target::AtMost(1.0), ""),
        Figure::new("First token's delay, LiteLLM, ms", theirs.less(direct), Target::None, ""),
    ];
    Ok(rates.into_iter().chain(delays).collect())
}

/// The time from sending the request until the reply's first word has come.
fn first_token_ms(client: &ureq::Agent, address: SocketAddr, traffic: &Traffic) -> Result<f64> {
    let start = Instant::now();
    let mut first = None;
    for line in BufReader::new(traffic.post(client, address)?.into_reader()).lines() {
        if line?.contains(r#""The "#) {
            first.get_or_insert_with(|| start.elapsed());
        }
    }
    Ok(first.context("the reply has no text")?.as_secs_f64() * 1000.0)
}

/// One process on loopback, with an empty environment and home, its own copy of the cost map, and no telemetry.
struct LiteLlm {
    child: Child,
    address: SocketAddr,
    folder: TempDir,
}

impl LiteLlm {
    fn start(upstream: SocketAddr) -> Result<Self> {
        let program = env::var_os("LITELLM").context("$LITELLM is not set; `make bench` installs it")?;
        let folder = TempDir::with_prefix("remit-litellm-")?;
        let config = json!({
            "model_list": [{"model_name": "scripted", "litellm_params": {
                "model": "openai/scripted", "api_base": format!("http://{upstream}/v1"), "api_key": "dummy",
            }}],
            "general_settings": {"master_key": "sk-bench-dummy-key"},
            "litellm_settings": {"telemetry": false},
            "guardrails": [{"guardrail_name": "tools", "litellm_params": {
                "guardrail": "tool_permission", "mode": "post_call", "default_on": true, "default_action": "deny",
                "rules": [{"id": "read", "tool_name": "read_file", "decision": "allow"}],
            }}],
        });
        fs::write(folder.path().join("config.yaml"), config.to_string())?;
        let address = TcpListener::bind(http::ANY_PORT)?.local_addr()?;
        let child = Command::new(program)
            .args(["--config", "config.yaml", "--telemetry", "False"])
            .args(["--host", &address.ip().to_string(), "--port", &address.port().to_string()])
            .current_dir(&folder)
            .env_clear()
            .env("HOME", folder.path())
            // In any other mode it reads `.env` files.
            .env("LITELLM_MODE", "PRODUCTION")
            .envs(LOCAL.map(|name| (format!("LITELLM_LOCAL_{name}"), "True")))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(folder.path().join("log"))?)
            .spawn()?;
        let mut litellm = Self { child, address, folder };
        let start = Instant::now();
        while TcpStream::connect(address).is_err() {
            if start.elapsed() > PATIENCE || litellm.child.try_wait()?.is_some() {
                bail!("LiteLLM did not start:\n{}", fs::read_to_string(litellm.folder.path().join("log"))?);
            }
            thread::sleep(Duration::from_millis(200));
        }
        Ok(litellm)
    }
}

impl Drop for LiteLlm {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
    }
}
