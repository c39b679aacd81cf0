//! The flags that say what an envelope allows.

use anyhow::Result;
use jiff::{Span, SpanRelativeTo};
use remit_engine::approval::{Effect, Grant};

use crate::report::Usage;

#[derive(clap::Args)]
#[group(id = "terms")]
pub struct Terms {
    /// What the agent may do: read, write, delete, execute, network-egress, unknown
    #[arg(long, value_name = "ACTIONS", value_delimiter = ',', requires = "resource")]
    action: Vec<Effect>,

    /// To what: path:/repo/**, host:*.example.com, recipient:bob@example.com, 'command:git push*' or tool:create_issue
    #[arg(long, value_name = "PATTERN", requires = "action")]
    resource: Vec<String>,

    /// How long the envelope lasts: 30m, 8h, 7d [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    pub expires_in: Option<u32>,
}

impl Terms {
    /// Each action on each resource, if any are named.
    pub fn grant(&self) -> Result<Option<Grant>> {
        let rules = self.resource.iter().map(|pattern| (pattern.clone(), self.action.iter().copied().collect()));
        let grant = (!self.resource.is_empty()).then(|| Grant::new(rules)).transpose();
        Ok(grant.map_err(|error| Usage(format!("--resource: {error}")))?)
    }
}

fn seconds(typed: &str) -> Result<u32, &'static str> {
    let span = typed.trim().to_ascii_lowercase().parse::<Span>();
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())).ok();
    duration.and_then(|it| it.as_secs().try_into().ok()).ok_or("expected a duration with its unit: 30m, 8h or 7d")
}
