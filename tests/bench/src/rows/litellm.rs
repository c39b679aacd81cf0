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
const PATIENCE: Duration = Duration::from_secs(300);

pub fn compare(lab: &mut Lab) -> Result<Vec<Figure>> {
    let (litellm, remit) = (LiteLlm::start(lab.upstream.address())?, lab.proxy(Chain::Remit)?);
    let client = http::client();
    let open = |traffic| Traffic { may_be_rewritten: true, headers: HEADERS, ..traffic };
    let through_litellm = |traffic: &Traffic| Ok(traffic.post(&client, litellm.address)?.read_to_string()?);

    let unlisted = open(Traffic::stream(&OpenAiChat, 1, Call::new("delete_file", json!({"path": "src/settings.py"}))));
    lab.upstream.play(&unlisted);
    let reply: Result<String> = through_litellm(&unlisted);
    ensure!(!reply?.contains("settings.py"), "LiteLLM's guardrail passed a tool that it does not list");

    let traffic = open(Traffic::chat(100)).paced(Pace::ByEvent).times(3);
    lab.upstream.play(&traffic);
    let theirs = || {
        let reply = through_litellm(&traffic)?;
        ensure!(reply.contains("read_file") && reply.contains("[DONE]"), "LiteLLM did not pass the call: {reply}");
        Ok(())
    };
    let ours = || remit.exchange(&traffic);
    let proxies: [(u32, &dyn Fn() -> Result<()>); 2] = [(litellm.child.id(), &theirs), (remit.envoy.pid(), &ours)];
    let costs = lab.rounds(proxies.map(|(pid, exchange)| {
        let traffic = &traffic;
        move || cpu_per_request(pid, traffic, exchange)
    }))?;
    let delays = lab.rounds([lab.upstream.address(), litellm.address, remit.address(&traffic)?].map(|address| {
        let (client, traffic) = (&client, &traffic);
        move || first_token_ms(client, address, traffic)
    }))?;
    let ([theirs, ours], [direct, their_delay, our_delay]) = (costs.as_slice(), delays.as_slice()) else {
        bail!("a measurement is missing");
    };
    Ok(vec![
        Figure::new(
            format!("{}: requests per CPU second, Envoy with Remit / LiteLLM", traffic.name),
            theirs.over(ours),
            Target::AtLeast(30.0),
            format!("{:.0} / {:.1}", 1e6 / ours.median(), 1e6 / theirs.median()),
        ),
        Figure::new("First token's delay, Envoy with Remit, ms", our_delay.less(direct), Target::AtMost(1.0), ""),
        Figure::new("First token's delay, LiteLLM, ms", their_delay.less(direct), Target::None, ""),
    ])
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
