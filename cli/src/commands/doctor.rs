//! `remit doctor`

use anyhow::Result;
use remit_config::canary::Answer;
use remit_proxy::Url;
use serde_json::json;

use crate::canary::{self, Reply};
use crate::report::Report;

/// Prove that a URL is guarded, with a harmless request that only Remit refuses
///
/// Run it where the agent runs, with the agent's base URL or an MCP server's URL. Exits with 1 if
/// the request gets past, if Remit only observes, or if the caller has no descriptor that binds.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit doctor \"$ANTHROPIC_BASE_URL\"
  remit doctor http://tools.internal/mcp --json")]
pub struct Doctor {
    url: Url,
}

impl Doctor {
    pub fn run(self) -> Result<Report> {
        let reply = canary::send(&self.url)?;
        let (answer, fault) = match &reply {
            Reply::Remit(answer) => (Some(answer), fault(answer)),
            Reply::Other(status) => (None, Some(format!("NOT GUARDED: something other than Remit answered {status}"))),
        };
        let url = format!("{}{}", self.url.origin(), self.url.path());
        let mut report = Report::new(json!({"url": url, "ok": fault.is_none(), "fault": fault, "answer": answer}));
        report.refused = fault.is_some();
        report.line(format!("{url}: {}", fault.as_deref().unwrap_or("guarded")));
        if let Some(answer) = answer {
            report.field("module", &answer.remit);
            report.field("config", &answer.digest);
            report.field("caller", answer.identity.as_ref().map_or("(none)".into(), |it| format!("{} {}", it.0, it.1)));
            report.field("descriptor", &answer.descriptor);
            if answer.via.is_none() {
                report.warnings.push(
                    "this is no endpoint that Remit reads, nor one that it refuses as unknown. It checks the known \
                     LLM and MCP paths below it, and passes the rest; see `guarded_hosts` and `routes`"
                        .into(),
                );
            }
        }
        Ok(report)
    }
}

fn fault(answer: &Answer) -> Option<String> {
    match answer.descriptor.as_str() {
        _ if !answer.enforcing => Some("NOT ENFORCED: Remit is on the path, but its mode is `observe`".into()),
        "bound" | "off" => None,
        reason => Some(format!("Remit is on the path, but no descriptor binds this caller ({reason})")),
    }
}
