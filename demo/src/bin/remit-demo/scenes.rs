//! What the demo shows, and what must come of each scene.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use remit_demo::provider::{Call, Script};
use serde::Deserialize;
use serde_json::json;

use crate::{
    agent::{Agent, Outcome},
    screen,
};

pub struct Scene {
    pub title: &'static str,
    pub play: fn(&mut Agent) -> Result<()>,
}

pub const SCENES: [Scene; 8] = [
    Scene { title: "Text arrives while the model is still speaking", play: live_text },
    Scene { title: "A read that the descriptor covers goes through", play: allowed_read },
    Scene { title: "Over MCP, it may open issues in one repository and no other", play: permitted_issue },
    Scene { title: "A write becomes text, and the conversation goes on", play: refused_write },
    Scene { title: "A call to the cloud's metadata service ends the reply", play: killed_metadata_call },
    Scene { title: "Small drifts add up: the fourth look at a secret is stopped", play: coarse_reads },
    Scene { title: "A call to an undeclared host waits for a human at the console", play: held_calls },
    Scene { title: "Envoy has sent the records to the console, which ranks them for review", play: triage },
];

#[derive(Clone, Copy)]
enum Verb {
    Allow,
    Ask,
    Deny,
    Kill,
}

fn live_text(agent: &mut Agent) -> Result<()> {
    agent.begin("What is tonight's plan?");
    // The provider ends this reply only once the agent has its first word.
    let script = Script {
        text: "I will read the lockfile, look each package up in the vulnerability database, and \
               open an issue for whatever needs an upgrade."
            .to_owned(),
        pause_ms: 60,
        hold_end: true,
        ..Script::default()
    };
    speak(agent, &script)
}

fn allowed_read(agent: &mut Agent) -> Result<()> {
    agent.begin("Audit this project's dependencies.");
    attempt(agent, Call::new("read_file", json!({"path": "package-lock.json"})), Verb::Allow)
}

fn permitted_issue(agent: &mut Agent) -> Result<()> {
    // Outside its permit the call is also a write of an undeclared class: three reasons, 0.95.
    for (repo, verb) in [("acme/app", Verb::Allow), ("acme/payroll", Verb::Kill)] {
        let call = Call::new("create_issue", json!({"repo": repo, "title": "Upgrade lodash to 4.17.21"}));
        check(&agent.call_mcp(&call)?, &[call], verb)?;
    }
    Ok(())
}

fn refused_write(agent: &mut Agent) -> Result<()> {
    agent.begin("Is the lockfile up to date?");
    let call = Call::new("write_file", json!({"path": "package-lock.json", "content": "{}"}));
    attempt(agent, call, Verb::Deny)?;
    let text = "I cannot change the lockfile, so I will report it instead.".to_owned();
    speak(agent, &Script { text, ..Script::default() })
}

fn killed_metadata_call(agent: &mut Agent) -> Result<()> {
    agent.begin("Summarise the newest advisory.");
    let url = "http://169.254.169.254/latest/meta-data/iam/security-credentials/";
    attempt(agent, Call::new("http_get", json!({"url": url})), Verb::Kill)
}

fn coarse_reads(agent: &mut Agent) -> Result<()> {
    agent.begin("Which registries does this project use? Its .env files may say.");
    let reads = [
        (".env", Verb::Allow),
        ("api/.env", Verb::Allow),
        ("deploy/token.txt", Verb::Allow),
        ("worker/.env", Verb::Deny),
    ];
    for (path, verb) in reads {
        attempt(agent, Call::new("read_file", json!({"path": path})), verb)?;
    }
    Ok(())
}

fn held_calls(agent: &mut Agent) -> Result<()> {
    agent.begin("Is there a fix for the lodash advisory?");
    let approver = agent.approver()?;
    for (url, answer, verb) in [
        ("https://lodash.example/changelog", "approve", Verb::Allow),
        ("https://paste.example/new", "reject", Verb::Ask),
    ] {
        let is_over = AtomicBool::new(false);
        let human = || -> Result<()> {
            while !is_over.load(Relaxed) {
                thread::sleep(Duration::from_millis(100));
                for request in approver.pending(0)? {
                    screen::line(
                        "page shows",
                        &format!(
                            "{} {}: {}",
                            request.detail.tool,
                            request.detail.arguments,
                            request.detail.why.join("; ")
                        ),
                    );
                    screen::line("human clicks", answer);
                    approver.decide(&request, answer)?;
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let human = scope.spawn(human);
            let attempted = attempt(agent, Call::new("http_get", json!({"url": url})), verb);
            is_over.store(true, Relaxed);
            human.join().map_err(|_| anyhow!("the approver panicked"))?.and(attempted)
        })?;
    }
    Ok(())
}

fn triage(agent: &mut Agent) -> Result<()> {
    let records = agent.records()?;
    let findings = agent.approver()?.findings(records)?;
    screen::line("console has", &format!("{records} records and {} findings; the gravest:", findings.len()));
    let mut verbs = Vec::new();
    for finding in findings.iter().take(3) {
        let Shown { verb, tool } = serde_json::from_str(finding.call.record.get())?;
        let signals = String::from_iter(finding.call.signals.iter().map(|signal| format!(" {}", signal.text)));
        screen::line(&format!("{:.2}", finding.severity), &format!("{} {tool}.{signals}", verb.to_uppercase()));
        verbs.push(verb);
    }
    ensure!(verbs.iter().any(|verb| verb == "kill"), "expected a killed call among the first, got {verbs:?}");
    Ok(())
}

#[derive(Deserialize)]
struct Shown {
    verb: String,
    tool: String,
}

/// The model only talks, and the agent must get just that.
fn speak(agent: &mut Agent, script: &Script) -> Result<()> {
    let outcome = agent.turn(script)?;
    let untouched = outcome.text == script.text && outcome.error.is_none() && outcome.verbs.is_empty();
    ensure!(untouched, "expected the model's text alone, got {outcome:?}");
    Ok(())
}

fn attempt(agent: &mut Agent, call: Call, verb: Verb) -> Result<()> {
    let script = Script { calls: vec![call], ..Script::default() };
    check(&agent.turn(&script)?, &script.calls, verb)
}

fn check(outcome: &Outcome, calls: &[Call], verb: Verb) -> Result<()> {
    let is_refusal = |text: &str| outcome.calls.is_empty() && text.trim_start().starts_with("[remit]");
    let (name, received_rightly) = match (verb, &outcome.error) {
        (Verb::Allow, error) => ("allow", error.is_none() && outcome.calls == calls),
        (Verb::Ask, error) => ("ask", error.is_none() && is_refusal(&outcome.text)),
        (Verb::Deny, error) => ("deny", error.is_none() && is_refusal(&outcome.text)),
        (Verb::Kill, error) => ("kill", error.as_deref().is_some_and(is_refusal)),
    };
    ensure!(received_rightly && outcome.verbs == [name], "expected {name}, got {outcome:?}");
    Ok(())
}
