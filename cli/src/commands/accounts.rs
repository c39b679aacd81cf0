//! `remit accounts`

use std::path::Path;

use anyhow::{Context, Result};
use remit_console::model::{Account, Role};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::console::{Remote, word};
use crate::report::Report;

/// Manage who can log in to the console
///
/// Give each person an account, so that the history says who decided. The admin token is the
/// built-in account `admin`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit accounts add on-call
  remit accounts add platform --admin
  remit accounts link")]
pub struct Accounts {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the accounts (the default)
    List,
    /// Add an account and print its token, which cannot be shown again
    Add {
        #[arg(value_parser = word)]
        name: String,

        /// Let it also grant envelopes, tighten thresholds and manage accounts
        #[arg(long)]
        admin: bool,
    },
    /// Remove an account and end its sessions
    Remove {
        #[arg(value_parser = word)]
        name: String,
    },
    /// Print a link that logs one browser in as you, within 15 minutes
    Link,
}

#[derive(Deserialize)]
struct Listed {
    accounts: Vec<Account>,
}

impl Accounts {
    pub fn run(self, config: &Path) -> Result<Report> {
        let console = self.remote.connect(config)?;
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let Listed { accounts } = console.get("/accounts")?;
                let mut report = Report::new(json!({"accounts": accounts}));
                accounts.iter().for_each(|it| report.line(format!("{:<8}  {}", it.role.name(), it.name)));
                if accounts.is_empty() {
                    report.hint("There is only the built-in admin.");
                }
                Ok(report)
            }
            Action::Add { name, admin } => {
                let account = Account { name, role: if admin { Role::Admin } else { Role::Approver } };
                let mut report = secret(console.post("/accounts", &account)?, "token")?;
                report.hint(format!("That is {}'s token, for the page or for REMIT_TOKEN.", account.name));
                Ok(report)
            }
            Action::Remove { name } => {
                let account: Account = console.delete(&format!("/accounts/{name}"))?;
                let mut report = Report::new(json!(account));
                report.line(format!("Removed {}", account.name));
                Ok(report)
            }
            Action::Link => secret(console.post("/login-links", &json!({}))?, "link"),
        }
    }
}

/// Prints one member of the answer, alone, for `$(...)`.
fn secret(answer: Value, member: &str) -> Result<Report> {
    let secret = answer.get(member).and_then(Value::as_str).with_context(|| format!("the console gave no {member}"))?;
    let mut report = Report::new(answer.clone());
    report.line(secret);
    Ok(report)
}
