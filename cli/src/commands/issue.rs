//! `remit issue`

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use remit_engine::Identity;
use remit_engine::descriptor::{self, AccessMode, Claims, Permit, Report as Standing, Status, UserTurns};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::json;

use super::show::describe;
use crate::config::{self, Document, Edit};
use crate::key::{self, IssuerKey, passphrase};
use crate::report::{Refusal, Report, Usage};
use crate::run::registry;
use crate::{agent, permit, time};

/// Sign a descriptor and add it to the config
///
/// The new config is read back from disk and loaded as the filter loads it. Unless the descriptor
/// binds, the old config stays. An omitted list leaves its axis unconstrained; the class `none`
/// allows nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit issue --key issuer.key --purpose 'Nightly dependency audit' --access-mode read_only \\
      --for-agent claude-code --for-exe /usr/local/bin/claude --valid-days 90 \\
      --tool-classes fs.read,http.get --egress-classes vuln-db --permit 'create_issue repo=acme/app'
  remit issue --key issuer.key --purpose 'Answer billing questions' --access-mode read_only \\
      --for-workload spiffe://cluster.local/ns/shop/sa/support --user-turns untrusted \\
      --permit 'refund amount>=0 amount<=100 currency=EUR|USD order~eu-*'")]
pub struct Issue {
    #[command(flatten)]
    request: Request,

    /// The issuer's private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    #[command(flatten)]
    passphrase: passphrase::Source,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Request {
    /// What the agent is for, in words
    #[arg(long, value_name = "TEXT")]
    purpose: String,

    /// Whether it may write, delete and execute: read_only or read_write
    #[arg(long, value_name = "MODE", value_parser = word::<AccessMode>)]
    access_mode: AccessMode,

    #[command(flatten)]
    pub agent: agent::Flags,

    /// The kinds of action it may take: fs.read, fs.write, fs.delete, exec, http.get, http.post
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tool_classes: Vec<String>,

    /// The classes of host it may contact, such as vuln-db or code-host
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    egress_classes: Vec<String>,

    /// The classes of file it may touch, such as dependency-manifest or source-code
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    data_classes: Vec<String>,

    /// Globs over the names of the only tools it may call
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tools: Vec<String>,

    /// A tool it may call within limits (NAME=VALUE, NAME=A|B, NAME~GLOB, NAME<=N, NAME>=N); repeatable
    #[arg(long = "permit", value_name = "'TOOL LIMIT...'", value_parser = permit::parse)]
    permits: Vec<Permit>,

    /// Set the `dynamic` claim
    #[arg(long)]
    dynamic: bool,

    /// Whose words the user messages are: trusted, or untrusted for an agent that talks to the public
    #[arg(long, value_name = "TRUST", value_parser = word::<UserTurns>)]
    user_turns: Option<UserTurns>,

    /// When it begins: 2030-01-31, 2030-01-31T09:00Z or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    start: Option<u64>,

    /// How long it lasts from its start
    #[arg(long, value_name = "DAYS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    valid_days: u16,
}

impl Issue {
    pub fn run(self, path: &Path) -> Result<Report> {
        let identity = self.request.agent.identity()?.ok_or_else(agent::missing)?;
        let claims = self.request.claims(&identity)?;
        // Before the lock, since this may wait at a prompt.
        let key = IssuerKey::read(&self.key, &self.passphrase)?;

        self.request.sign(path, Edit::begin(path)?, claims, &key)
    }
}

impl Request {
    /// Gives the claims their window, signs them, and commits the edit.
    pub fn sign(&self, path: &Path, edit: (Edit, Document), mut claims: Claims, key: &IssuerKey) -> Result<Report> {
        let ((edit, mut document), identity) = (edit, claims.agent.identity());
        check_trust(path, &document, key)?;
        let source = document.value(config::IDENTITY).is_none().then(|| agent::fitting_source(&identity));
        if let Some(source) = &source {
            document.set(config::IDENTITY, source.clone())?;
        }
        let mut others = config::standings(&config::load(path, document.text().as_bytes())?, time::now());
        others.retain(|it| it.identity.as_ref() == Some(&identity) && !matches!(it.status, Status::Rejected(_)));
        claims.nbf = self.start.unwrap_or_else(|| free_second(&others));
        claims.exp = claims.nbf + u64::from(self.valid_days) * time::DAY;

        let signed = descriptor::sign(&claims, &key.pair().sk);
        let mut descriptors = config::descriptors(&document)?;
        descriptors.push(signed.clone());
        document.set(config::DESCRIPTORS, json!(descriptors))?;
        let loaded = edit.commit(&document, |written| bind(path, written, &claims))?;

        let mut report = Report::new(json!({
            "config": path.to_string_lossy(),
            "descriptor": signed,
            "claims": claims,
            "identity": agent::to_json(&identity),
            "identity_source_added": source,
        }));
        report.line(format!("Added a descriptor to {}", path.display()));
        describe(&claims, &mut report);
        report.warnings = config::warnings(&loaded);
        report.warnings.extend(agent::mismatch(loaded.identity.as_ref(), &identity));
        for later in others.iter().filter_map(|other| other.nbf).filter(|&nbf| nbf > claims.nbf) {
            report.warnings.push(format!("a descriptor issued earlier takes over at {}", time::display(later)));
        }
        if let Some(source) = source {
            report.hint(format!("The config had no `identity`; it is now {source}"));
        }
        registry::await_live(path, loaded.digest, &mut report)?;
        Ok(report)
    }

    /// All but the window.
    pub fn claims(&self, identity: &Identity) -> Result<Claims> {
        Ok(Claims {
            v: Claims::VERSION,
            jti: hex::encode(key::random::<12>()?),
            agent: identity.into(),
            purpose: self.purpose.trim().into(),
            access_mode: self.access_mode,
            tool_classes: list("--tool-classes", &self.tool_classes)?,
            egress_classes: list("--egress-classes", &self.egress_classes)?,
            data_classes: list("--data-classes", &self.data_classes)?,
            tools: list("--tools", &self.tools)?,
            permits: self.permits.clone(),
            dynamic: self.dynamic,
            user_turns: self.user_turns,
            ..Claims::default()
        })
    }
}

fn check_trust(path: &Path, document: &Document, key: &IssuerKey) -> Result<()> {
    let trusted = config::trusted_keys(document);
    let problem = match trusted.first() {
        None => "trusts no key".into(),
        Some(other) if !trusted.contains(&key.pair().pk) => format!("trusts another key, {}", hex::encode(**other)),
        Some(_) if document.value(config::ENABLED) != Some(json!(true)) => "does not enable descriptors".into(),
        Some(_) => return Ok(()),
    };
    bail!(Refusal(format!(
        "the descriptor would not bind: {} {problem}. To trust this key: remit enable --pubkey {}{}",
        path.display(),
        key.public_hex(),
        if trusted.is_empty() { "" } else { " --keep" }
    )))
}

/// Two descriptors that begin together cancel out. Waiting, unlike dating this one ahead, makes it
/// the one in force by the time the command returns.
fn free_second(others: &[Standing]) -> u64 {
    loop {
        let now = time::now();
        if others.iter().all(|other| other.nbf != Some(now)) {
            return now;
        }
        thread::sleep(Duration::from_millis(20));
    }
}

fn bind(path: &Path, written: &[u8], claims: &Claims) -> Result<remit_config::Config> {
    let loaded = config::load(path, written)?;
    let mut standings = config::standings(&loaded, claims.nbf.max(time::now())).into_iter();
    let ours = standings.find(|standing| standing.jti.as_ref() == Some(&claims.jti));
    let cause = match ours.context("the descriptor is missing from the file as read back")?.status {
        Status::Bound => return Ok(loaded),
        Status::Unusable(fault) => fault.to_string(),
        Status::Expired => format!("it ended at {}", time::display(claims.exp)),
        Status::Tied => "another for this agent has the same --start".into(),
        status => status.to_string(),
    };
    bail!(Refusal(format!("the descriptor would not bind, so {} is unchanged: {cause}", path.display())))
}

/// An unset shell variable must not turn a limit into no limit.
fn list(flag: &str, typed: &[String]) -> Result<Vec<String>> {
    let items: Vec<_> = typed.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect();
    if items.is_empty() && !typed.is_empty() {
        bail!(Usage(format!("{flag} is empty; to leave it unconstrained, omit the flag")));
    }
    Ok(items)
}

/// A claim's word, in any letter case and with hyphens or underscores.
fn word<T: DeserializeOwned>(typed: &str) -> Result<T, value::Error> {
    T::deserialize(typed.trim().to_ascii_lowercase().replace('-', "_").into_deserializer())
}
