//! `remit suggest`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use remit_config::Config;
use remit_engine::Identity;
use remit_engine::identity::Source;
use serde_json::json;

use crate::config::{self, Document};
use crate::draft::{Draft, Survey};
use crate::recording::{self, Entry, Place, Turn};
use crate::report::{Report, Usage};
use crate::{agent, input};

/// Draft the tightest `remit issue` command under which recorded calls would pass
///
/// Reads what `remit replay` reads, and decision records: bare, in the proxy's log or in an access
/// log. Prints a shell script to review, and signs nothing. Calls that the floor refuses or that
/// look dangerous are listed and not provided for.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit suggest session.jsonl --purpose 'Fix failing tests' > issue.sh
  remit suggest --for-workload spiffe://cluster.local/ns/shop/sa/support < access.log")]
pub struct Suggest {
    /// The recordings or logs, or - for standard input [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    agent: agent::Flags,

    /// What the agent is for, in words [default: the draft takes it from $PURPOSE]
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,

    /// The private key that the draft names; it is not read
    #[arg(long, value_name = "FILE", default_value = "issuer.key")]
    key: String,
}

impl Suggest {
    pub fn run(self, path: &Path) -> Result<Report> {
        let (mut config, only) = load(path)?;
        // What is left judges by the floor alone.
        let classes = config.policy.intent.take().map(|intent| intent.classes).unwrap_or_default();
        let named = self.agent.identity()?;
        let mut survey = Survey::new(&config, &classes);
        let mut agents = BTreeMap::new();
        let mut of_others = 0;
        let gaps = recording::read(&self.files, |file, entry| match entry {
            Entry::Conversation(conversation) => {
                for turn in &conversation.turns {
                    if let Turn::Call(proposal) = turn {
                        survey.add_call(&proposal.call, Place { file: file.into(), line: proposal.line });
                    }
                }
            }
            Entry::Record(record) if named.is_some() && record.identity().is_some() && record.identity() != named => {
                of_others += 1;
            }
            Entry::Record(record) => {
                agents.extend(record.identity().map(|identity| (agent::display(&identity), identity)));
                survey.add_record(&record, Place { file: file.into(), line: record.line });
            }
        })?;
        if agents.len() > 1 {
            let agents = Vec::from_iter(agents.into_keys()).join(", ");
            bail!(Usage(format!("the records are of several agents ({agents}); {}", agent::missing())));
        }
        if survey.calls == 0 {
            let first = gaps.bad_lines.first().map(|bad| format!("; {}: {}", bad.place, bad.cause));
            let whose = if of_others > 0 { " by this agent" } else { "" };
            bail!("there is no call{whose} to draft from{}", first.unwrap_or_default());
        }

        let identity = named.or(agents.into_values().next()).or(only);
        let draft = survey.draft();
        let command = self.command(path, identity.as_ref(), &draft)?;
        let mut report = Report::new(json!({
            "command": command.join(" "),
            "identity": identity.as_ref().map(agent::to_json),
            "draft": draft,
            "bad_lines": gaps.bad_lines,
        }));
        draft.describe(&mut report);
        if !gaps.bad_lines.is_empty() {
            report.line(format!("# Lines that could not be read, and are not provided for: {}", gaps.bad_lines.len()));
        }
        for (row, words) in command.iter().enumerate() {
            let (indent, more) = (if row == 0 { "" } else { "  " }, if row + 1 < command.len() { " \\" } else { "" });
            report.line(format!("{indent}{words}{more}"));
        }
        if of_others > 0 {
            report.warnings.push(format!("records of other agents, which were passed over: {of_others}"));
        }
        gaps.add_to(&mut report);
        Ok(report)
    }

    /// One flag a row. What only a person can say is a variable that stops the shell while it is unset.
    fn command(&self, config: &Path, identity: Option<&Identity>, draft: &Draft) -> Result<Vec<String>> {
        let mut rows = vec!["remit issue".into(), flag("config", &config.to_string_lossy())?, flag("key", &self.key)?];
        rows.push(match &self.purpose {
            Some(purpose) => flag("purpose", &Vec::from_iter(purpose.split_whitespace()).join(" "))?,
            None => r#"--purpose "${PURPOSE:?say what the agent is for}""#.into(),
        });
        match identity {
            Some(it) if Identity::peer(it.subject()).as_ref() == Some(it) => {
                rows.push(flag("for-workload", it.subject())?)
            }
            Some(it) => rows.extend([flag("for-agent", it.agent_type())?, flag("for-exe", it.subject())?]),
            None => {
                rows.push(r#"--for-agent "${AGENT:?name its kind}" --for-exe "${EXE:?name its executable}""#.into())
            }
        }
        for (name, value) in draft.flags() {
            rows.push(flag(name, &value)?);
        }
        Ok(rows)
    }
}

fn flag(name: &str, value: &str) -> Result<String> {
    let quoted = shlex::try_quote(value).with_context(|| format!("cannot quote the value of --{name}"))?;
    Ok(format!("--{name}{}{quoted}", if value.starts_with('-') { '=' } else { ' ' }))
}

/// The config as it will be once descriptors are enabled, since a draft often comes first; and its static identity.
fn load(path: &Path) -> Result<(Config, Option<Identity>)> {
    let text =
        if path.try_exists()? || path != Path::new(config::DEFAULT) { input::read(path)? } else { String::new() };
    let mut document = Document::parse(text).with_context(|| format!("cannot read the config {}", path.display()))?;
    document.set(config::ENABLED, json!(true))?;
    let config = config::load_with_any_identity(path, &document)?;
    let only = match &config.identity {
        Some(Source::Static(only)) => Some(only.clone()),
        _ => None,
    };
    Ok((config, only))
}
