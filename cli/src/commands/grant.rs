//! `remit grant`

use std::path::Path;

use anyhow::Result;
use remit_console::model::{Envelope, NewEnvelope};
use remit_engine::descriptor::Agent;
use serde_json::json;

use crate::console::{Remote, Terms, print};
use crate::report::{Report, Usage};
use crate::{agent, config, time};

/// Grant an envelope: leave for an agent to do some things for a while without asking
///
/// An envelope lifts only an ask, never a deny or a kill. It also approves the pending requests
/// that it covers. `remit approvals envelopes` lists them, and `remit approvals revoke` ends one.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit grant --action read,write --resource 'path:/repo/**' --expires-in 8h
  remit grant --for-workload spiffe://cluster.local/ns/agents/sa/support --action write --resource tool:refund")]
pub struct Grant {
    #[command(flatten)]
    terms: Terms,

    #[command(flatten)]
    agent: agent::Flags,

    /// Only when the agent acts for this end user [default: any]
    #[arg(long, value_name = "NAME")]
    end_user: Option<String>,

    #[command(flatten)]
    remote: Remote,
}

impl Grant {
    pub fn run(self, path: &Path) -> Result<Report> {
        let grant = self.terms.grant()?.ok_or(Usage("say what to allow with --action and --resource".into()))?;
        let identity = match self.agent.identity()? {
            None if path.exists() => self.agent.caller(&config::load(path, &config::read(path)?)?, time::now())?,
            named => named,
        };
        let identity = identity.ok_or_else(agent::missing)?;
        let agent = Agent::from(&identity);
        let end_user = self.end_user.map(|name| name.trim().to_owned());
        let new = NewEnvelope { agent, end_user, grant, seconds: self.terms.expires_in };
        let envelope: Envelope = self.remote.connect(path)?.post("/envelopes", &new)?;

        let mut report = Report::new(json!(envelope));
        print::envelope(&envelope, envelope.granted_at, &mut report);
        report.hint(format!("To end it sooner: remit approvals revoke {}", envelope.id));
        Ok(report)
    }
}
